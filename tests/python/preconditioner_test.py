"""What M can do, in trivet's solvers and in others'."""

import functools

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from problems import assert_close, diagonal, grid, line, noise, residual

import trivet

pytestmark = pytest.mark.filterwarnings("error::trivet.ConvergenceWarning")

OWN = {
    "ilu0": trivet.ilu0,
    "amg": trivet.amg,
    "splu": trivet.splu,
    "spilu-natural": functools.partial(trivet.spilu, permc_spec="NATURAL"),
    "spilu": trivet.spilu,
    "solver": functools.partial(trivet.Solver, precond="lu"),
}


def windy(n, dtype=np.float64):
    drift = scipy.sparse.diags_array([-0.6, 0.6], offsets=[-1, 0], shape=(n * n, n * n))
    return scipy.sparse.csr_array(grid(n) + (1 + 0.3j if np.dtype(dtype).kind == "c" else 1) * drift)


def test_a_cycle_is_linear_in_the_precision_of_a(lib):
    a, x = windy(50), noise(np.random.default_rng(0), (2500, 2))
    m = trivet.amg(lib.sparse(a), **lib.options)
    for apply in m.matvec, m.rmatvec:
        y = lib.host(apply(lib.dense(np.c_[x, x.sum(1)])))
        assert_close(y[:, 2], y[:, 0] + y[:, 1])
        assert_close(lib.host(apply(lib.dense(x[:, 0]))), y[:, 0])


def test_another_library_s_gmres_has_a_true_residual(device):
    a, b, estimates = grid(80), noise(np.random.default_rng(0), 6400), []
    m = trivet.amg(a, device=device)
    options = {"rtol": 1e-12, "restart": 50, "maxiter": 1, "callback_type": "pr_norm"}
    x, _ = scipy.sparse.linalg.gmres(a, b, M=m, callback=estimates.append, **options)
    assert np.linalg.norm(m @ (b - a @ x)) / np.linalg.norm(b) == pytest.approx(estimates[-1], rel=0.2, abs=0)


def test_trivet_s_own_solvers_keep_the_cycle_in_single_precision(device):
    a, b = grid(50), noise(np.random.default_rng(0), (2500, 3))
    chosen, single, double = (trivet.amg(a, device=device, single_precision=flag) for flag in (None, True, False))
    for solve in (
        lambda m: trivet.solve(a, b, M=m, device=device).x,
        lambda m: trivet.Solver(a, M=m, device=device).solve(b).x,
        lambda m: trivet.lobpcg(a, b, M=m, largest=False, maxiter=100, device=device)[1],
    ):
        assert np.array_equal(solve(chosen), solve(single))
        assert not np.array_equal(solve(chosen), solve(double))


@pytest.mark.parametrize("name", OWN)
@pytest.mark.parametrize("form", ["same", "copy", "csc", "single"])
def test_an_m_that_was_made_from_a_follows_it(device, name, form):
    a, b = windy(12), noise(np.random.default_rng(1), 144)
    source = {"same": a, "copy": a.copy(), "csc": a.tocsc(), "single": a.astype(np.float32)}[form]
    m = OWN[name](source, device=device)
    solver = trivet.Solver(a, M=m, device=device)

    def assert_follows(new):
        assert_close(m.matvec(b), OWN[name](new.astype(source.dtype), device=device).matvec(b), np.float32, 1000)
        assert residual(new, solver.solve(b).x, b) <= 1e-8

    a.data *= 64
    solver.update(a.data)
    assert_follows(a)
    for new in a / 8, a @ a:
        solver.update(new)
        assert_follows(new)
        m.update(new)


def test_an_m_of_another_matrix_stays(lib):
    a, b = windy(12), lib.dense(np.ones(144))
    other, own = trivet.ilu0(lib.sparse(grid(12)), **lib.options), trivet.ilu0(lib.sparse(a), **lib.options)
    for m, given in (other, other), (own, own.matvec):
        before = lib.host(m.matvec(b))
        trivet.Solver(lib.sparse(a), M=given, **lib.options).update(lib.sparse(3 * a))
        assert np.array_equal(lib.host(m.matvec(b)), before)


def test_m_keeps_its_own_order_of_values_and_outlives_a_bad_update():
    a, b = windy(5), np.ones(25)
    m = trivet.splu(a.tocsc())
    solver = trivet.Solver(a, M=m)
    with pytest.raises(np.linalg.LinAlgError):
        solver.update(a.data * (a.indices != 3))
    solver.update(2 * a.data)
    assert residual(2 * a, m.solve(b), b) < 1e-14
    m.update(3 * a.tocsc().data)
    assert residual(3 * a, m.solve(b), b) < 1e-14


def test_a_solver_preconditions(lib):
    a, b = grid(20) + diagonal(np.linspace(0, 0.05, 400)), noise(np.random.default_rng(2), 400)
    inner = trivet.Solver(lib.sparse(grid(20)), precond="none", maxiter=15, **lib.options)
    for r in (
        trivet.solve(lib.sparse(a), lib.dense(b), M=inner, **lib.options),
        trivet.Solver(lib.sparse(a), M=inner, **lib.options).solve(lib.dense(b)),
    ):
        assert (r.strategy.method, r.iterations < 20) == ("fgmres", True)
        assert residual(a, lib.host(r.x), b) <= 1e-8


def test_a_solver_preconditions_scipy_s_functions():
    a, b = line(50), np.ones(50)
    for cg in trivet.cg, scipy.sparse.linalg.cg:
        assert cg(a, b, M=trivet.Solver(a), maxiter=2)[1] == 0


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("name", [*OWN, "superlu", "matrix", "operator"])
def test_m_serves_the_adjoint_as_well(device, dtype, name):
    a, b = windy(20, dtype), noise(np.random.default_rng(3), 400, dtype)
    if name in OWN:
        m = OWN[name](a, device=device)
    elif name == "superlu":
        m = scipy.sparse.linalg.splu(a.tocsc())
    else:
        m = np.linalg.inv(a.toarray())
        m = scipy.sparse.linalg.aslinearoperator(m) if name == "operator" else m
    solver = trivet.Solver(a, M=m, method="fgmres", device=device)
    forward, adjoint = solver.solve(b), solver.solve(b, adjoint=True)
    assert residual(a.conj().T, adjoint.x, b) <= 1e-8
    assert adjoint.iterations <= 1.25 * forward.iterations + 1


def test_a_function_has_no_adjoint():
    with pytest.raises(TypeError, match=r"adjoint of M.*rmatvec"):
        trivet.Solver(windy(4), M=lambda x: x).solve(np.ones(16), adjoint=True)
