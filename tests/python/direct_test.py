"""Exact and threshold factors, under SciPy's names and as preconditioners."""

import tracemalloc

import numpy as np
import pytest
import scipy.linalg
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


@pytest.mark.parametrize("form", ["csr_array", "csc_array", "coo_array", "csr_matrix", "csc_matrix"])
def test_a_sparse_right_side_gives_a_sparse_solution_of_scipy_s_class(device, form):
    a, b = getattr(scipy.sparse, form)(line(5)), scipy.sparse.eye_array(5, 4, format="csc")
    x = trivet.spsolve(a, b, device=device)
    assert type(x).__name__ == form.replace("coo", "csc")
    assert_close(x.toarray(), np.linalg.inv(line(5).toarray())[:, :4])
    assert_close(trivet.spsolve(a, b[:, [1]], device=device), x.toarray()[:, 1])


def test_a_sparse_right_side_takes_memory_as_its_solution_does():
    a = scipy.sparse.kron(scipy.sparse.eye_array(700), line(4), format="csr")
    tracemalloc.start()
    x = trivet.spsolve(a, scipy.sparse.eye_array(2800, format="csc"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2800**2  # an eighth of the dense b
    assert x.nnz == 4 * 2800
    assert_close(x[-4:, -4:].toarray(), np.linalg.inv(line(4).toarray()))


def test_a_good_x_is_kept_whatever_its_residual(device):
    a = scipy.sparse.csr_array([[2e17, -1e17, 0], [-1, 2, -1], [0, -1, 2.1]])
    wanted = np.linalg.solve([[2, -1, 0], [-1, 2, -1], [0, -1, 2.1]], [0, 1, 1])
    assert_close(trivet.spsolve(a, np.ones(3), device=device), wanted)
    assert_close(trivet.splu(a, device=device).solve(np.ones(3)), wanted)


@pytest.mark.filterwarnings("ignore:Matrix is singular to working precision")
def test_inverse_iteration_may_shift_by_an_eigenvalue(device):
    values, vectors = np.linalg.eigh(line(40).toarray())
    for j in 0, 7, 22, 39:
        shifted, b = line(40) - values[j] * scipy.sparse.eye_array(40), noise(np.random.default_rng(j), 40)
        for x in trivet.spsolve(shifted, b, device=device), trivet.factorized(shifted, device=device)(b):
            assert abs(x @ vectors[:, j]) > 1e12
            assert_close(x / (x @ vectors[:, j]), vectors[:, j], epsilons=1e5)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_spsolve_answers_what_is_not_finite_with_nans(device, bad):
    a, b = line(4), np.ones((4, 2))
    b[1, 0] = bad
    x = trivet.spsolve(a, b, device=device)
    assert not np.isfinite(x[:, 0]).any()
    assert_close(x[:, 1], np.array([2.0, 3, 3, 2]))
    a[2, 2] = bad
    with pytest.warns(scipy.sparse.linalg.MatrixRankWarning, match="NaN or Inf"):
        assert np.isnan(trivet.spsolve(a, b[:, 1], device=device)).all()


def test_shapes_are_scipy_s(device):
    for a, shape, wanted in (line(3), (3, 0), (3, 0)), (line(3), (3, 1), (3,)), (line(3)[:0, :0], (0,), (0,)):
        assert trivet.spsolve(a, np.ones(shape), device=device).shape == wanted
    assert trivet.spsolve(line(3), scipy.sparse.csc_array((3, 0)), device=device).shape == (3, 0)
    for make in trivet.splu, trivet.spilu:
        assert make(line(3), device=device).solve(np.ones((3, 0))).shape == (3, 0)
        assert make(line(3)[:0, :0], device=device).solve(np.ones(0)).shape == (0,)


@pytest.mark.parametrize("make", [trivet.splu, trivet.spilu])
def test_trans_may_be_a_small_letter(make):
    a, b = np.array([[2, 1j], [3, 5]]), np.array([1, 2j])
    for trans, matrix in {"n": a, "t": a.T, "h": a.conj().T}.items():
        assert_close(make(a).solve(b, trans), np.linalg.solve(matrix, b))


def test_the_natural_order_with_pivots_on_the_diagonal_gives_cholesky_s_factor(device):
    a = dominant(np.random.default_rng(1), 30, hermitian=True)
    stored = scipy.sparse.csr_array(a)
    f = trivet.splu(stored, "NATURAL", diag_pivot_thresh=0, device=device)
    stored.data[:] = 0
    assert_close(f.L.toarray() * np.sqrt(f.U.diagonal()), np.linalg.cholesky(a))


@given(seeds, dtypes, orderings)
def test_threshold_factors_that_drop_nothing_are_exact(device, seed, dtype, ordering):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 30)
    a = shuffled(rng, n, dtype) if rng.random() < 0.5 else noise(rng, (n, n), dtype)
    f = trivet.spilu(untidy(rng, a), 0, np.inf, permc_spec=ordering, diag_pivot_thresh=1, device=device)
    assert_close((f.L @ f.U).toarray()[f.perm_r][:, f.perm_c], a, dtype)
    b = noise(rng, (n, 2), dtype)
    for trans, matrix in {"N": a, "T": a.T, "H": a.conj().T}.items():
        assert_close(f.solve(b, trans), np.linalg.solve(matrix.astype(complex), b), dtype, 30 * np.linalg.cond(a))


@pytest.mark.parametrize("name", ["west0479.mtx", "bayer10.mtx.gz", "bcsstk18.mtx.gz", "dw8192.mtx.gz", "young1c.mtx"])
def test_threshold_factors_precondition_hard_matrices(data, device, name):
    a = trivet.mmread(data / "sparse" / name)
    b = a @ noise(np.random.default_rng(0), a.shape[0])
    f = trivet.spilu(a, device=device)
    x, _ = trivet.gmres(a, b, M=f, rtol=1e-8, restart=20, maxiter=1, device=device)
    assert residual(a, x, b) < 1.01e-8
    assert f.report.entries <= 10 * a.nnz


def test_threshold_factors_stop_at_max_bytes():
    with pytest.raises(MemoryError, match="lower fill_factor"):
        trivet.solve(grid(60), np.ones(3600), precond="ilut", lu_options={"max_bytes": 1e6})


@pytest.mark.parametrize("make", [trivet.splu, trivet.spilu])
def test_stored_zeros_that_fill_cost_what_new_factors_do(make):
    a = grid(30)
    hollow = scipy.sparse.csr_array((a.data.clip(0), a.indices, a.indptr))
    f = make(hollow)
    f.update(a.data)
    assert f.nnz == make(a).nnz


def test_solve_fills_as_splu_does_where_the_diagonal_is_empty(device):
    a = scipy.sparse.csr_array(grid(30))[np.random.default_rng(0).permutation(900)]
    result = trivet.solve(a, np.ones(900), precond="lu", lu_options={"ordering": "minimum_degree"}, device=device)
    assert result.converged
    assert result.lu.entries == trivet.splu(a, "MMD_AT_PLUS_A", device=device).report.entries


def test_growth_in_a_harmless_matrix(device):
    step = scipy.linalg.expm(np.array([[-0.05, 0.3], [0.3, -0.05]]))
    shift, corner = scipy.sparse.eye_array(301, k=-1), scipy.sparse.eye_array(301, k=300)
    a = scipy.sparse.kron(scipy.sparse.eye_array(301) + corner, np.eye(2)) - scipy.sparse.kron(shift, step)
    x = noise(np.random.default_rng(0), 602)
    for found in (
        trivet.splu(a, device=device).solve(a @ x),
        trivet.spsolve(a, a @ x, device=device),
        trivet.solve(a, a @ x, device=device).x,
        trivet.solve(a, a @ x, precond="lu", device=device).x,
    ):
        assert abs(found - x).max() < 1e-6


def test_a_singular_system_that_has_a_solution_is_solved(device):
    for a in grid(12, free=True), scipy.sparse.block_diag([line(5), np.ones((2, 2))]):
        b = a @ noise(np.random.default_rng(0), a.shape[0])
        assert residual(a, trivet.solve(a, b, precond="lu", device=device).x, b) < 1.01e-8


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
    with pytest.warns(scipy.sparse.linalg.MatrixRankWarning, match="exactly singular: row 1"):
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
    with pytest.raises(MemoryError, match="need"):
        trivet.solve(grid(60), np.ones(3600), precond="lu", lu_options={"max_bytes": 1e5})


@pytest.mark.parametrize("side", ["rows", "columns"])
def test_units_of_their_own_add_no_fill(side):
    line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(40, 40))
    a = scipy.sparse.kronsum(line, line)
    units = scipy.sparse.diags_array(10 ** np.random.default_rng(1).uniform(-6, 6, 1600))
    lu = trivet.factorize(a, "lu").report.entries
    assert trivet.splu(units @ a if side == "rows" else a @ units).report.entries == lu
