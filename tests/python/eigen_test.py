import numpy as np
import pytest
import scipy.linalg
import scipy.sparse.linalg
from hypothesis import given, strategies
from problems import assert_close, dtypes, flags, laplacian, noise, scattered, seeds, untidy

import trivet


@given(seeds, dtypes, strategies.sampled_from(["LM", "LA", "SA"]), strategies.integers(1, 8))
def test_eigsh_agrees_with_a_dense_solver(lib, seed, dtype, which, k):
    rng = np.random.default_rng(seed)
    n = rng.integers(k, 70)
    dense = scattered(rng, (n, n), dtype) + np.diag(noise(rng, n, dtype))
    dense += dense.conj().T
    every = np.linalg.eigvalsh(dense.astype(complex))
    wanted = np.sort(every[np.argsort({"LM": -abs(every), "LA": -every, "SA": every}[which])[:k]])
    w, v = map(lib.host, trivet.eigsh(lib.sparse(untidy(rng, dense)), k, which=which, **lib.options))
    assert (w.dtype, v.dtype) == (np.finfo(dtype).dtype, dtype)
    bound = 100 * np.finfo(dtype).eps * abs(every).max()
    assert abs(w - wanted).max() <= bound
    assert np.linalg.norm(dense.astype(complex) @ v - v * w, axis=0).max() <= 1.1 * bound
    assert_close(v.conj().T @ v, np.eye(k), dtype)


@pytest.mark.parametrize("which", ["LM", "LA", "SA"])
def test_eigenvalues_come_in_scipy_s_order(lib, which):
    a = scipy.sparse.diags_array([-9.0, -7, -3, -1, 0.5, 2, 4, 8, 10, 11], format="csr")
    wanted = scipy.sparse.linalg.eigsh(a, which=which, return_eigenvectors=False)
    assert_close(lib.host(trivet.eigsh(lib.sparse(a), which=which, return_eigenvectors=False, **lib.options)), wanted)


def test_eigsh_takes_operators_and_finds_every_copy():
    a = laplacian(7, 7, 7)
    wanted = np.linalg.eigvalsh(a.toarray())[-10:]
    assert_close(trivet.eigsh(scipy.sparse.linalg.aslinearoperator(a), 10, ncv=30, rng=1)[0], wanted)
    assert_close(trivet.eigsh(lambda x: a @ x, 10, v0=np.ones(343))[0], wanted)


def test_eigsh_hands_over_what_converged(lib):
    a = laplacian(3000).tolil()
    a[0, 0] = 100
    with pytest.raises(scipy.sparse.linalg.ArpackNoConvergence, match="1 of 3") as caught:
        trivet.eigsh(lib.sparse(a.tocsr()), 3, maxiter=1, tol=1e-10, **lib.options)
    w, v = lib.host(caught.value.eigenvalues), lib.host(caught.value.eigenvectors)
    assert v.shape == (3000, 1)
    assert np.linalg.norm(a @ v - v * w) <= 1e-8


def test_eigsh_refuses_bad_problems():
    with pytest.raises(ValueError, match="not symmetric"):
        trivet.eigsh(scipy.sparse.tril(laplacian(9)))
    for k in 0, 10:
        with pytest.raises(ValueError, match=f"k is {k}"):
            trivet.eigsh(laplacian(9), k)


@given(seeds, flags, strategies.integers(1, 80), strategies.sampled_from("avi"))
def test_tridiagonal_eigenpairs_agree_with_scipy(lib, seed, single, n, select):
    rng, dtype = np.random.default_rng(seed), np.float32 if single else np.float64
    d, e = noise(rng, n, dtype), noise(rng, n - 1, dtype)
    ends = {"a": None, "v": np.sort(rng.uniform(-3, 3, 2)), "i": np.sort(rng.integers(0, n, 2))}[select]
    wanted = scipy.linalg.eigvalsh_tridiagonal(d.astype(float), e.astype(float), select, ends)
    t = np.diag(d.astype(float)) + np.diag(e, 1) + np.diag(e, -1)
    eps, norm = np.finfo(dtype).eps, abs(t).sum(0).max()
    w, v = map(lib.host, trivet.eigh_tridiagonal(lib.dense(d), lib.dense(e), False, select, ends, **lib.options))
    alone = lib.host(trivet.eigvalsh_tridiagonal(lib.dense(d), lib.dense(e), select, ends, **lib.options))
    assert w.dtype == v.dtype == alone.dtype == dtype
    assert w.shape == alone.shape == wanted.shape
    assert max(abs(w - wanted).max(initial=0), abs(alone - wanted).max(initial=0)) <= 20 * eps * norm
    assert np.linalg.norm(t @ v - v * w, axis=0).max(initial=0) <= 2 * n * eps * norm
    assert abs(v.T.astype(float) @ v - np.eye(len(w))).max(initial=0) <= 2 * n * eps


def test_a_batch_of_tridiagonal_matrices_is_broadcast(lib):
    rng = np.random.default_rng(5)
    d, e = rng.standard_normal((2, 1, 6)), rng.standard_normal((3, 5))
    w, v = trivet.eigh_tridiagonal(lib.dense(d), lib.dense(e), select="i", select_range=(1, 4), **lib.options)
    w, v = lib.host(w), lib.host(v)
    assert (w.shape, v.shape) == ((2, 3, 4), (2, 3, 6, 4))
    for i, j in np.ndindex(2, 3):
        t = np.diag(d[i, 0]) + np.diag(e[j], 1) + np.diag(e[j], -1)
        np.testing.assert_allclose(w[i, j], np.linalg.eigvalsh(t)[1:5], atol=1e-13)
        np.testing.assert_allclose(v[i, j].T @ t @ v[i, j], np.diag(w[i, j]), atol=1e-13)


@pytest.mark.parametrize(
    ("arguments", "kind", "named"),
    [
        ({"d": [[2, 2, 2], [9, 9, 9]], "select": "v", "select_range": (0, 3)}, ValueError, "select by index"),
        ({"d": np.ones((0, 3))}, ValueError, "batch"),
        ({"lapack_driver": "sterf"}, ValueError, "lapack_driver"),
        ({"select": "x"}, ValueError, "select"),
        ({"select": "i", "select_range": (0, 3)}, ValueError, "from 0 to 2"),
        ({"select": "i", "select_range": (0.0, 1.0)}, ValueError, "integers"),
        ({"select": "v", "select_range": (1, 0)}, ValueError, "lower first"),
        ({"select": "v"}, ValueError, "two numbers"),
        ({"select_range": (0, 1)}, ValueError, "needs select"),
        ({"e": [1, 1, 1]}, ValueError, "one fewer"),
        ({"e": [1j, 1]}, TypeError, "real"),
        ({"d": [1, np.nan, 1], "check_finite": False}, ValueError, "entry 1"),
    ],
)
def test_bad_tridiagonal_problems_are_named(arguments, kind, named):
    with pytest.raises(kind, match=named):
        trivet.eigh_tridiagonal(**{"d": [2, 2, 2], "e": [1, 1]} | arguments)
