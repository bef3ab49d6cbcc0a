"""`lsmr`, `lsqr` and `svds`. The oracles are dense LAPACK, and SciPy for the iterates."""

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from hypothesis import given, strategies
from problems import dtypes, flags, grid, line, noise, seeds, untidy

import trivet

methods = pytest.mark.parametrize("name", ["lsmr", "lsqr"])
sides = strategies.integers(1, 70)
norm = np.linalg.norm


def with_values(rng, shape, values, dtype=np.float64):
    u, v = (np.linalg.qr(noise(rng, (side, len(values)), np.result_type(dtype, float)))[0] for side in shape)
    return ((u * values) @ v.conj().T).astype(dtype)


def run(name, a, b, tol, limit=2000, damp=0.0, **options):
    """x, istop, the iterations, |r|, |A^H r|, |A| and |x|."""
    found = getattr(trivet, name)(a, b, damp, tol, tol, 0, limit, **options)
    return [found[i] for i in ((0, 1, 2, 3, 4, 5, 7) if name == "lsmr" else (0, 1, 2, 4, 7, 5, 8))]


@methods
@given(seeds, dtypes, sides, sides, flags, flags, flags)
def test_x_is_the_nearest_minimiser_and_the_verdict_is_true(
    lib, name, seed, dtype, rows, cols, low_rank, damped, guess
):
    rng = np.random.default_rng(seed)
    a = with_values(rng, (rows, cols), rng.uniform(0.1, 1, -(-min(rows, cols) // (1 + low_rank))), dtype)
    b, x0, damp = noise(rng, rows, dtype), noise(rng, cols, dtype) * guess, 0.3 * damped
    tol = 100 * float(np.finfo(dtype).eps)
    start = {"x0": lib.dense(x0)} if guess else {}
    x, stop, _, *norms = run(name, lib.sparse(untidy(rng, a)), lib.dense(b), tol, damp=damp, **start, **lib.options)
    x = lib.host(x)
    assert x.dtype == dtype
    a, b = np.r_[a, damp * np.eye(cols)], np.r_[b, damp * x0].astype(complex)
    wanted = x0 + np.linalg.lstsq(a, b - a @ x0, rcond=1e-4)[0]
    assert norm(x - wanted) <= 1000 * tol * (norm(wanted) + norm(b))
    r, terms = b - a @ x, norm(b) + norm(a) * norm(x)
    rounding = 4 * np.finfo(dtype).eps * terms
    assert stop in (1, 2, 5)
    if stop == 1:
        assert norm(r) <= tol * terms + rounding
    else:
        assert norm(a.conj().T @ r) <= norm(a) * (tol * norm(r) + rounding * (1 if stop == 2 else 4))
    np.testing.assert_allclose(norms[:2], [norm(r), norm(a.conj().T @ r)], atol=rounding * max(1, norm(a)), rtol=tol)
    assert norms[2] <= norm(a) * (1 + tol)
    assert norms[3] == pytest.approx(norm(x), rel=tol)


@methods
@pytest.mark.parametrize("damp", [0, 0.5])
def test_an_early_stop_gives_scipy_s_iterate(device, name, damp):
    rng = np.random.default_rng(0)
    a, b = noise(rng, (60, 25)), noise(rng, 60)
    for tol, limit in (0, 7), (1e-3, 100):
        ours = getattr(trivet, name)(a, b, damp, tol, tol, 1e8, limit, device=device)
        theirs = getattr(scipy.sparse.linalg, name)(a, b, damp, tol, tol, 1e8, limit)
        assert ours[1:3] == theirs[1:3]
        np.testing.assert_allclose(ours[0], theirs[0], rtol=1e-8)
        # With damping, SciPy only estimates |b - A x|, and its lsmr leaves the damping out of |A|.
        same = slice(3, 7) if damp == 0 else slice(3, 5) if name == "lsmr" else slice(4, 8)
        np.testing.assert_allclose(ours[same], theirs[same], rtol=1e-7)


def test_lsqr_estimates_the_variances(device):
    rng = np.random.default_rng(0)
    a, b = noise(rng, (30, 6)), noise(rng, 30)
    found = trivet.lsqr(a, b, 0.5, 0, 0, iter_lim=6, calc_var=True, device=device)
    np.testing.assert_allclose(found[9], np.linalg.inv(a.T @ a + 0.25 * np.eye(6)).diagonal())


@methods
def test_a_recurrence_that_runs_ahead_of_x_is_not_believed(device, name):
    rng = np.random.default_rng(0)
    a = with_values(rng, (80, 40), np.linspace(0.1, 1, 40), np.float32)
    assert run(name, a, a @ noise(rng, 40, np.float32), 1e-12, device=device)[1] == 4
    assert run(name, a, noise(rng, 80, np.float32), 1e-12, device=device)[1] == 5


@methods
@pytest.mark.parametrize(("of_a", "of_b", "dtype"), [(1e170, 1e160, float), (1e-170, 1e-100, float), (1e25, 1e20, "f")])
def test_extreme_scales(device, name, of_a, of_b, dtype):
    rng = np.random.default_rng(0)
    a, b = noise(rng, (30, 10)), noise(rng, 30)
    x, stop, *_ = run(name, (of_a * a).astype(dtype), (of_b * b).astype(dtype), 1e-6, device=device)
    assert stop == 2
    np.testing.assert_allclose(x * (of_a / of_b), np.linalg.lstsq(a, b)[0], atol=1e-5)


@methods
def test_operators_and_degenerate_problems(device, name):
    rng = np.random.default_rng(0)
    a, b = noise(rng, (9, 20), complex), noise(rng, 9)
    x = run(name, scipy.sparse.linalg.aslinearoperator(a), b, 1e-12, device=device)[0]
    np.testing.assert_allclose(x, np.linalg.pinv(a) @ b)
    for matrix, right in (a, 0 * b), (0 * a, b), (a[:0], b[:0]), (a[:, :0], b):
        x, stop, iterations, *_ = run(name, matrix, right, 1e-8, device=device)
        assert (list(x), stop, iterations) == ([0] * matrix.shape[1], 0, 0)
    assert getattr(trivet, name)(line(200), np.ones(200), conlim=10, device=device)[1] == 3


@methods
def test_bad_problems(name):
    a, b = np.ones((3, 2)), np.ones(3)
    for matrix, right, options, words in [
        (a, b[:2], {}, "needs 3 rows"),
        (a, b, {"x0": b}, "needs 2 rows"),
        (a * np.nan, b, {}, "A holds NaN"),
        (a, b * np.inf, {}, "b holds NaN"),
        (a, b, {"damp": np.nan}, "damping"),
        (a, b, {"atol": np.nan}, "tolerance"),
        (lambda x: x, b, {}, "no shape"),
    ]:
        with pytest.raises(ValueError, match=words):
            getattr(trivet, name)(matrix, right, **options)


def assert_triplets(a, u, s, vh, wanted, floor):
    np.testing.assert_allclose(s, wanted, atol=floor, rtol=0)
    for side in u, vh.conj().T:
        np.testing.assert_allclose(side.conj().T @ side, np.eye(len(s)), atol=100 * np.finfo(s.dtype).eps)
    assert norm(a @ vh.conj().T - u * s, axis=0).max() <= floor
    assert norm(u.conj().T @ a - s[:, None] * vh, axis=1).max() <= floor


@given(seeds, dtypes, sides, sides, flags)
def test_svds_finds_every_copy(lib, seed, dtype, rows, cols, largest):
    rng = np.random.default_rng(seed)
    values = np.sort(rng.choice(np.linspace(0 if largest else 0.5, 1, 25), min(rows, cols)))
    a, k = with_values(rng, (rows, cols), values, dtype), int(rng.integers(1, min(rows, cols, 9) + 1))
    found = trivet.svds(lib.sparse(untidy(rng, a)), k, which="LM" if largest else "SM", **lib.options)
    assert_triplets(a, *map(lib.host, found), values[-k:] if largest else values[:k], 200 * np.finfo(dtype).eps)


@pytest.mark.parametrize("seed", range(12))
def test_svds_finds_one_copy_among_close_values(device, seed):
    """The first Krylov space holds one vector of the repeated value, and several of the values that follow."""
    rng = np.random.default_rng(seed)
    values = np.sort(rng.random(600) ** rng.integers(1, 9))
    values[0] = values[-1 - seed % 5]
    found = trivet.svds(scipy.sparse.diags_array(values), 6, tol=1e-4, return_singular_vectors=False, device=device)
    np.testing.assert_allclose(found, np.sort(values)[-6:], rtol=1e-10)


@pytest.mark.parametrize("scale", [1, 1e-170, 1e170])
def test_values_that_squares_would_hide(device, scale):
    values = np.r_[1e-12 * np.linspace(0, 1, 96), 1e-11, 1e-9, 1e-3, 1]
    a = with_values(np.random.default_rng(0), (150, 100), values)
    u, s, vh = trivet.svds(a * scale, 4, device=device)
    assert_triplets(a, u, s / scale, vh, values[-4:], 200 * np.finfo(float).eps)


def test_svds_of_an_operator_and_of_zeros(device):
    a = grid(12)[:100]
    wanted = np.linalg.svd(a.toarray(), compute_uv=False)[4::-1]
    assert_triplets(a, *trivet.svds(scipy.sparse.linalg.aslinearoperator(a), 5, device=device), wanted, 1e-12)
    np.testing.assert_allclose(trivet.svds(a, 5, return_singular_vectors=False, rng=1, device=device), wanted)
    assert_triplets(0 * a, *trivet.svds(0 * a, 3, device=device), np.zeros(3), 0)


def test_svds_says_what_went_wrong():
    with pytest.raises(scipy.sparse.linalg.ArpackNoConvergence):
        trivet.svds(line(2000), 3, maxiter=1)
    for a, options, words in [
        (line(5), {"k": 6}, "5 singular values"),
        (line(9), {"which": "LA"}, "which"),
        (line(9), {"v0": np.ones(8)}, "9 rows"),
        (line(9) * np.nan, {}, "NaN"),
    ]:
        with pytest.raises(ValueError, match=words):
            trivet.svds(a, **options)


@pytest.mark.parametrize("width", [1, 2, 5])
def test_a_tall_matrix_with_runs_of_columns(device, width):
    """Large enough for several threads. The last column is reached from both sides of a pair."""
    rng = np.random.default_rng(0)
    a = np.repeat(rng.random((6001, 21)) < 0.3, width, 1)[:, 1:] * noise(rng, (6001, 21 * width - 1))
    b = noise(rng, 6001)
    np.testing.assert_allclose(run("lsmr", a, b, 1e-13, device=device)[0], np.linalg.lstsq(a, b)[0], atol=1e-12)
    assert_triplets(a, *trivet.svds(a, 3, device=device), np.linalg.svd(a, compute_uv=False)[2::-1], 1e-11)
