"""Exact and threshold factors."""

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from hypothesis import given, strategies
from problems import assert_close, dominant, dtypes, grid, line, noise, residual, scattered, seeds, untidy

import trivet

orderings = strategies.sampled_from([None, "NATURAL", "COLAMD", "MMD_AT_PLUS_A", "METIS_AT_PLUS_A"])


def shuffled(rng, n, dtype):
    return dominant(rng, n, dtype)[rng.permutation(n)]


@given(seeds, dtypes, orderings)
def test_factors_solve_and_multiply_back(lib, seed, dtype, ordering):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 30)
    a, b = shuffled(rng, n, dtype), noise(rng, (n, 3), dtype)
    f = trivet.splu(lib.sparse(untidy(rng, a)), ordering, diag_pivot_thresh=1, **lib.options)
    for trans, matrix in {"N": a, "T": a.T, "H": a.conj().T}.items():
        assert_close(lib.host(f.solve(lib.dense(b), trans)), np.linalg.solve(matrix, b), dtype, 300)
    assert_close((f.L @ f.U).toarray()[f.perm_r][:, f.perm_c], a, dtype)
    assert (f.L.diagonal() == 1).all()
    assert scipy.sparse.triu(f.L, 1).nnz == scipy.sparse.tril(f.U, -1).nnz == 0
    assert ordering != "NATURAL" or (f.perm_c == np.arange(n)).all()


@given(seeds, dtypes)
def test_spsolve_and_factorized(lib, seed, dtype):
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 30)
    a, b = shuffled(rng, n, dtype), noise(rng, (n, 2), dtype)
    stored, wanted = lib.sparse(untidy(rng, a)), np.linalg.solve(a, b)
    assert_close(lib.host(trivet.spsolve(stored, lib.dense(b), **lib.options)), wanted, dtype, 300)
    assert_close(lib.host(trivet.factorized(stored, **lib.options)(lib.dense(b[:, 0]))), wanted[:, 0], dtype, 3000)


def test_a_sparse_right_side_gives_a_sparse_solution():
    x = trivet.spsolve(line(5), scipy.sparse.eye_array(5, format="csc"))
    assert_close(x.toarray(), np.linalg.inv(line(5).toarray()))


@given(seeds)
def test_any_pattern_is_factored_or_called_singular(seed):
    rng = np.random.default_rng(seed)
    a = np.round(3 * scattered(rng, (n := rng.integers(1, 25), n), np.float64))
    regular = np.linalg.matrix_rank(a) == n
    result = trivet.solve(scipy.sparse.csr_array(a), rng.standard_normal(n))
    assert result.converged == regular
    assert any("singular" in note for note in result.notes) != regular
    assert np.isfinite(result.x).all()
    if scipy.sparse.csgraph.structural_rank(scipy.sparse.csr_array(a)) == n:
        assert trivet.spilu(scipy.sparse.csr_array(a), drop_tol=0.5, fill_factor=1).nnz >= n
    else:
        with pytest.raises(RuntimeError, match="exactly singular"):
            trivet.spilu(scipy.sparse.csr_array(a), drop_tol=0.5, fill_factor=1)


def test_singular_matrices_are_reported_as_scipy_does():
    a = scipy.sparse.csc_array([[1.0, 2, 0], [0, 0, 0], [1, 0, 1]])
    with pytest.raises(RuntimeError, match="row 1 is zero"):
        trivet.splu(a)
    with pytest.warns(scipy.sparse.linalg.MatrixRankWarning, match="A is singular"):
        assert np.isnan(trivet.spsolve(a, np.ones(3))).all()


def test_threshold_factors_keep_to_their_fill_and_precondition(device):
    a = grid(60)
    b = a @ np.arange(3600.0)
    f = trivet.spilu(a, drop_tol=1e-3, fill_factor=5, device=device)
    assert a.nnz < f.nnz < min(6 * a.nnz, trivet.splu(a).nnz)
    for result in (
        trivet.solve(a, b, M=f, method="gmres", device=device),
        trivet.solve(a, b, precond="ilut", device=device),
    ):
        assert result.iterations < 40
        assert residual(a, result.x, b) < 1.01e-8


def test_update_takes_values_that_need_other_pivots(device):
    a = scipy.sparse.csr_array([[2.0, 1.0], [1.0, 2.0]])
    f = trivet.splu(a, device=device)
    f.update(np.array([0.0, 1.0, 4.0, 0.0]))
    assert_close(f.solve(np.array([2.0, 4.0])), np.array([1.0, 2.0]))


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_any_range(scale):
    a = line(30) * scale
    assert_close(trivet.splu(a).solve(a @ np.ones(30)), np.ones(30), epsilons=1000)


def test_bad_arguments():
    with pytest.raises(ValueError, match="permc_spec is 'best'"):
        trivet.splu(line(3), "best")
    with pytest.raises(TypeError, match="no option 'Equill'"):
        trivet.splu(line(3), options={"Equill": False})
    with pytest.raises(ValueError, match="must be a square"):
        trivet.splu(scipy.sparse.csr_array((2, 3)))
    with pytest.raises(MemoryError, match=r"about 1\.\d+e\+05 entries and need"):
        trivet.solve(grid(60), np.ones(3600), precond="lu", lu_options={"max_bytes": 1e5})


@pytest.mark.parametrize("side", ["rows", "columns"])
def test_units_of_their_own_add_no_fill(side):
    line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(40, 40))
    a = scipy.sparse.kronsum(line, line)
    units = scipy.sparse.diags_array(10 ** np.random.default_rng(1).uniform(-6, 6, 1600))
    assert trivet.splu(units @ a if side == "rows" else a @ units).nnz == trivet.splu(a).nnz
