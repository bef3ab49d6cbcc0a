import numpy as np
import pytest
import scipy.linalg
import scipy.sparse.linalg
from hypothesis import given, strategies
from problems import assert_close, dominant, dtypes, flags, laplacian, noise, seeds, untidy

import trivet


@given(seeds, dtypes, dtypes, strategies.integers(1, 40), flags, flags, strategies.sampled_from([(), (1,), (9,)]))
def test_spsolve_triangular_agrees_with_scipy(lib, seed, a_type, b_type, n, lower, unit, columns):
    rng = np.random.default_rng(seed)
    dense, b = dominant(rng, n, a_type) / 16, noise(rng, (n, *columns), b_type)
    b = np.asfortranarray(b) if seed % 2 else b
    triangle = scipy.sparse.csr_array((np.tril if lower else np.triu)(dense))
    wanted = scipy.sparse.linalg.spsolve_triangular(triangle, b, lower, unit_diagonal=unit)
    a = lib.sparse(untidy(rng, dense))
    x = lib.host(trivet.spsolve_triangular(a, lib.dense(b), lower, unit_diagonal=unit, **lib.options))
    assert x.dtype == np.result_type(a_type, b_type)
    assert_close(x, wanted, a_type if np.finfo(a_type).bits == 32 else b_type)


@given(seeds, dtypes, flags, strategies.sampled_from("NTC"), strategies.sampled_from(["direct", "jacobi"]), flags)
def test_a_plan_solves_and_takes_new_values(lib, seed, dtype, lower, trans, method, several):
    rng = np.random.default_rng(seed)
    dense = dominant(rng, n := rng.integers(1, 40), dtype)
    b = noise(rng, (n, 3) if several else n, np.result_type(dtype, np.complex64) if seed % 3 == 0 else dtype)
    a = untidy(rng, dense)
    plan = trivet.TriangularSolver(lib.sparse(a), lower, trans=trans, method=method, **lib.options)
    assert plan.device == ("gpu:0" if lib.on_gpu else "cpu")
    wanted = scipy.linalg.solve_triangular(dense, b, trans, lower)
    options = {"tol": 20 * np.finfo(dtype).eps * abs(b).max()} if method == "jacobi" else {}
    assert_close(lib.host(plan.solve(lib.dense(b), **options)), wanted, dtype, 1000)
    plan.update(lib.dense(2 * a.data))
    assert_close(lib.host(plan.solve(lib.dense(b), **options)), wanted / 2, dtype, 1000)


@pytest.mark.parametrize("form", ["csc", "coo", "bsr"])
def test_new_values_come_in_the_order_of_the_given_format(form):
    rng = np.random.default_rng(1)
    a, b = scipy.sparse.csr_array(dominant(rng, 12)).asformat(form), noise(rng, 12)
    plan, changed = trivet.TriangularSolver(a), a.copy()
    changed.data *= rng.uniform(1, 2, a.data.shape)
    plan.update(changed.data)
    assert_close(plan.solve(b), scipy.linalg.solve_triangular(changed.toarray(), b, lower=True))
    with pytest.raises(ValueError, match="shape"):
        plan.update(changed.data[1:])
    with pytest.raises(TypeError, match="complex"):
        plan.update(1j * changed.data)
    with pytest.raises(TypeError, match="CSR, CSC, COO or BSR"):
        trivet.TriangularSolver(a.tolil()).update(a.data)


def test_sweeps_take_a_guess_and_say_when_they_miss(lib):
    a, b = lib.sparse(laplacian(50)), lib.dense(np.ones(50))
    plan = trivet.TriangularSolver(a, method="jacobi", **lib.options)
    x = plan.solve(b)
    assert plan.history[:3] == [1, 0.5, 0.25]
    assert plan.history[-1] <= 1e-8 < plan.history[-2]
    plan.solve(b, x0=x)
    assert len(plan.history) == 1
    plan.solve(b, free_sweeps=9)
    assert len(plan.history) == 3
    with pytest.raises(np.linalg.LinAlgError, match="after 3 steps"):
        plan.solve(b, maxiter=3)
    with pytest.raises(ValueError, match="jacobi"):
        trivet.TriangularSolver(a).solve(b, tol=1e-3)


def test_a_zero_pivot_names_its_row(lib):
    a = lib.sparse(scipy.sparse.csr_array([[2.0, 0, 0], [1, 0, 0], [0, 1, 4]]))
    for b in np.ones(3), np.ones((3, 2)):
        with pytest.raises(np.linalg.LinAlgError, match="row 1"):
            trivet.spsolve_triangular(a, lib.dense(b), **lib.options)
    for method in "direct", "jacobi":
        with pytest.raises(np.linalg.LinAlgError, match="row 1"):
            trivet.TriangularSolver(a, method=method, **lib.options)
        plan = trivet.TriangularSolver(
            lib.sparse(scipy.sparse.eye_array(3, format="csr")), method=method, **lib.options
        )
        with pytest.raises(np.linalg.LinAlgError, match="row 2"):
            plan.update(lib.dense([1.0, 1.0, 0.0]))
        with pytest.raises(np.linalg.LinAlgError, match="row 2"):
            plan.solve(lib.dense(np.ones(3)))
        plan.update(lib.dense([1.0, 2.0, 4.0]))
        assert_close(lib.host(plan.solve(lib.dense(np.ones(3)))), np.array([1, 0.5, 0.25]))


@given(seeds, dtypes, flags, strategies.sampled_from("NTC"))
def test_factors_equal_the_matrix_on_its_pattern(lib, seed, dtype, cholesky, trans):
    rng = np.random.default_rng(seed)
    dense = dominant(rng, n := rng.integers(1, 30), dtype, cholesky)
    a = untidy(rng, dense)
    m = (trivet.ic0 if cholesky else trivet.ilu0)(lib.sparse(a * 0 + a if seed % 2 else a), **lib.options)
    both = scipy.sparse.csr_array(tuple(lib.parts(m.factors(), "csr")[::-1]), (n, n)).toarray()
    product = np.tril(both) @ np.tril(both).conj().T if cholesky else (np.tril(both, -1) + np.eye(n)) @ np.triu(both)
    assert_close(product * (dense != 0), dense, dtype)
    b = noise(rng, (n, 2), dtype)
    applied = {"N": product, "T": product.T, "C": product.conj().T}[trans]
    assert_close(applied @ lib.host(m.solve(lib.dense(b), trans)), b, dtype)


def test_a_bad_pivot_is_shifted_or_named(lib):
    a = lib.sparse(scipy.sparse.csr_array([[3.0, -2, 0, 2], [-2, 3, -2, 0], [0, -2, 3, -2], [2, 0, -2, 3]]))
    report = trivet.ic0(a, **lib.options).report
    assert (report.bad_pivot, report.usable, report.shift > 0) == (3, True, True)
    with pytest.raises(np.linalg.LinAlgError, match="row 3"):
        trivet.ic0(a, shift=False, **lib.options)


def test_factors_take_new_values(lib):
    a, b = laplacian(6, 6), lib.dense(np.ones(36))
    m = trivet.ilu0(lib.sparse(a), **lib.options)
    before = lib.host(m @ b)
    m.update(lib.dense(4 * a.data))
    assert_close(lib.host(m @ b), before / 4)


@pytest.mark.parametrize("method", ["cg", "gmres"])
def test_factors_precondition_the_library_s_own_solvers(lib, method):
    if lib.name == "torch":
        pytest.skip("PyTorch has no such solvers")
    solver = getattr(
        pytest.importorskip("cupyx.scipy.sparse.linalg") if lib.name == "cupy" else scipy.sparse.linalg, method
    )
    a, b = laplacian(30, 30), np.ones(900)
    counts = []
    for m in None, (trivet.ic0 if method == "cg" else trivet.ilu0)(lib.sparse(a), **lib.options):
        calls, options = [], {"callback_type": "x"} if method == "gmres" else {}
        x, info = solver(lib.sparse(a), lib.dense(b), M=m, callback=calls.append, **options)
        assert info == 0
        assert np.linalg.norm(b - a @ lib.host(x)) <= 1e-4 * np.linalg.norm(b)
        counts.append(len(calls))
    assert counts[1] < 0.6 * counts[0]
