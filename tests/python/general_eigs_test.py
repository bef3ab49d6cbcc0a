"""`eigs`. The oracles are spectra that are known, and dense LAPACK."""

import numpy as np
import pytest
import scipy.linalg
import scipy.optimize
import scipy.sparse
import scipy.sparse.linalg
from hypothesis import given, strategies
from problems import diagonal, dominant, dtypes, flags, noise, seeds, untidy

import trivet

norm = np.linalg.norm


def assert_pairs(a, m, w, v, wanted, atol, tol=1e-8):
    """The values may come in any order, and the copies of one need independent vectors."""
    distances = abs(w[:, None] - wanted)
    assert distances[scipy.optimize.linear_sum_assignment(distances)].max() <= atol
    mv = v if m is None else m @ v
    floor = 100 * np.finfo(w.dtype).eps * abs(a).sum(1).max()
    assert (norm(a @ v - mv * w, axis=0) <= tol * abs(w) * norm(mv, axis=0) + floor).all()
    np.testing.assert_allclose(norm(v, axis=0), 1, rtol=1e-5)
    assert np.linalg.svd(v, compute_uv=False).min() > 1e-4


def convection(n, wind):
    """Most eigenvalues are double."""
    one = scipy.sparse.diags_array([-1 - wind, 2, -1 + wind], offsets=[-1, 0, 1], shape=(n, n))
    along = 2 - 2 * np.sqrt(1 - wind**2) * np.cos(np.arange(1, n + 1) * np.pi / (n + 1))
    return scipy.sparse.kronsum(one, one, "csr"), np.sort(along + along[:, None], None)


def queues(n):
    up, one = scipy.sparse.eye_array(n, k=1), scipy.sparse.eye_array(n)
    rates = 0.9 * scipy.sparse.kron(up, one) + scipy.sparse.kron(up.T, up) + 1.1 * scipy.sparse.kron(one, up.T)
    return scipy.sparse.csr_array(rates - diagonal(rates.sum(1)))


@given(seeds, dtypes, strategies.integers(1, 90), strategies.sampled_from(["LM", "SM", "LR", "SR", "LI"]), flags, flags)
def test_eigs_selects_as_scipy_documents(lib, seed, dtype, n, which, with_mass, shifted):
    rng = np.random.default_rng(seed)
    a, m = noise(rng, (n, n), dtype), dominant(rng, n, dtype) if with_mass else None
    every = scipy.linalg.eigvals(a.astype(complex), None if m is None else m.astype(complex))
    sigma = 0.1 * abs(every).max() if shifted and which != "SM" else None
    k = int(rng.integers(1, min(n, 6) + 1))

    def merits(w):
        theta = w if sigma is None else 1 / (w - sigma)
        imaginary = theta.imag if a.dtype.kind == "c" else abs(theta.imag)
        return {"M": abs(theta), "R": theta.real, "I": imaginary}[which[1]] * (1 if which[0] == "L" else -1)

    given_m = None if m is None else lib.sparse(untidy(rng, m))
    w, v = map(lib.host, trivet.eigs(lib.sparse(untidy(rng, a)), k, given_m, sigma, which, **lib.options))
    assert w.dtype == v.dtype == np.result_type(dtype, np.complex64)
    tol = 1e-4 if np.finfo(dtype).bits == 32 else 1e-8
    assert_pairs(a, m, w, v, every, 10 * tol * abs(every).max(), tol)
    np.testing.assert_allclose(merits(w), -np.sort(-merits(every))[:k], atol=30 * tol * abs(merits(every)).max() + tol)


@pytest.mark.parametrize("options", [{"sigma": 0}, {"which": "SR"}, {"which": "SM", "tol": 1e-8}])
def test_every_copy_of_a_double_eigenvalue(device, options):
    a, every = convection(30, 0.05)
    assert_pairs(a, None, *trivet.eigs(a, 8, device=device, **options), every[:8], 1e-8)


def test_many_copies(device):
    block = np.triu(noise(np.random.default_rng(0), (30, 30)), 1) / 10 + np.diag(np.arange(1.0, 31))
    a = scipy.sparse.block_diag(5 * [block], "csr")
    assert_pairs(a, None, *trivet.eigs(a, 7, device=device), np.repeat([30, 29], [5, 2]), 1e-8)
    assert_pairs(a, None, *trivet.eigs(a, 7, sigma=1, device=device), np.repeat([1, 2], [5, 2]), 1e-8)
    for value in 0, 7:
        a = value * scipy.sparse.eye_array(60, format="csr")
        assert_pairs(a, None, *trivet.eigs(a, 3, device=device), np.full(3, value), 1e-13)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("sigma", [0, 1e-13])
def test_a_markov_chain_with_the_shift_on_its_zero(device, sigma, dtype):
    q = queues(20).T
    every, tol = np.linalg.eigvals(q.toarray()), 1e-4 if dtype is np.float32 else 1e-8
    w, v = trivet.eigs(q.astype(dtype), 6, sigma=sigma, device=device)
    assert_pairs(q, None, w, v, every[np.argsort(abs(every))[:7]], tol, tol)
    assert (v[:, 0] / v[:, 0].sum()).real.min() > -tol


def test_a_flow_with_a_singular_mass_and_a_complex_shift(device):
    rng = np.random.default_rng(0)
    f = convection(8, 0.1)[0] + scipy.sparse.diags_array([-1.0, 1.0], offsets=[-9, 9], shape=(64, 64))
    b = scipy.sparse.csr_array(noise(rng, (10, 64)))
    a, m = scipy.sparse.block_array([[f, b.T], [b, None]]).tocsr(), diagonal(np.repeat([1.0, 0], [64, 10]))
    free = scipy.linalg.null_space(b.toarray())
    every, sigma = np.linalg.eigvals(free.T @ f @ free), 2 + 1j
    for part, theta in [
        (None, 1 / (every - sigma)),
        ("r", 1 / (every - sigma) + 1 / (every - np.conj(sigma))),
        ("i", 1 / (every - sigma) - 1 / (every - np.conj(sigma))),
    ]:
        w, v = trivet.eigs(a, 4, m, sigma, OPpart=part, device=device)
        assert_pairs(a, m, w, v, every[abs(theta) >= np.sort(abs(theta))[-4] * (1 - 1e-9)], 1e-8)


def test_operators_and_given_inverses(device):
    a, every = convection(8, 0.2)
    as_operator, m = scipy.sparse.linalg.aslinearoperator, diagonal(np.full(64, 2.0))
    for given_a, options, wanted in [
        (as_operator(a), {}, every[-3:]),
        (as_operator(a), {"sigma": 0}, every[:3]),
        (as_operator(a), {"sigma": 0, "OPinv": scipy.sparse.linalg.splu(a.tocsc())}, every[:3]),
        (a, {"M": as_operator(m)}, every[-3:] / 2),
        (a, {"M": m, "Minv": m / 4}, every[-3:] / 2),
    ]:
        assert_pairs(a, options.get("M"), *trivet.eigs(given_a, 3, device=device, **options), wanted, 1e-8)


def test_a_wrong_inverse_or_too_few_restarts_do_not_pass():
    a, _ = convection(40, 0.1)
    for options in {"maxiter": 1}, {"sigma": 0, "OPinv": diagonal(np.arange(1600.0) ** 4)}:
        with pytest.raises(scipy.sparse.linalg.ArpackNoConvergence):
            trivet.eigs(a, 3, **options)


def test_bad_problems():
    a, hollow = convection(3, 0.1)[0], diagonal(np.arange(9.0))
    for matrix, options, words in [
        (a[:8], {}, "square"),
        (a, {"k": 10}, "9 eigenvalues"),
        (a, {"which": "LA"}, "which"),
        (a * np.nan, {}, "A holds NaN"),
        (a, {"M": hollow}, "M is singular"),
        (hollow, {"M": hollow, "sigma": 2}, "pencil is singular"),
        (a, {"sigma": 1, "OPpart": "i"}, "sigma is real"),
        (a, {"sigma": np.inf}, "not finite"),
    ]:
        with pytest.raises(ValueError, match=words):
            trivet.eigs(matrix, **options)
