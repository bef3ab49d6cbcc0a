import inspect

import matplotlib.figure
import numpy as np
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse.linalg
from hypothesis import given, strategies
from problems import assert_close, dominant, dtypes, flags, laplacian, noise, residual, seeds, untidy

import trivet

METHODS = ["cg", "gmres", "bicgstab"]


@pytest.mark.parametrize("name", [*METHODS, "spsolve_triangular", "eigsh", "eigh_tridiagonal", "eigvalsh_tridiagonal"])
def test_arguments_are_scipy_s(name):
    def described(module):
        return [(p.name, p.kind, p.default) for p in inspect.signature(getattr(module, name)).parameters.values()]

    theirs = described(scipy.linalg if "tridiagonal" in name else scipy.sparse.linalg)
    assert described(trivet)[: len(theirs)] == theirs


@given(seeds, dtypes, strategies.sampled_from(METHODS), strategies.sampled_from([None, "factor", "matrix"]), flags)
def test_krylov_methods_agree_with_scipy(lib, seed, dtype, method, preconditioner, guessed):
    rng = np.random.default_rng(seed)
    dense = dominant(rng, n := rng.integers(1, 60), dtype, method == "cg")
    b, x0 = noise(rng, n, dtype), noise(rng, n, dtype) / 100 if guessed else None
    wanted, their_info = getattr(scipy.sparse.linalg, method)(scipy.sparse.csr_array(dense), b, x0)
    a, m = lib.sparse(untidy(rng, dense)), None
    if preconditioner == "factor":
        m = (trivet.ic0 if method == "cg" else trivet.ilu0)(a, **lib.options)
    if preconditioner == "matrix":
        m = lib.sparse(scipy.sparse.diags_array(1 / dense.diagonal(), format="csr"))
    x, info = getattr(trivet, method)(a, lib.dense(b), lib.dense(x0) if guessed else None, M=m, **lib.options)
    x = lib.host(x)
    assert (info, x.dtype) == (their_info, wanted.dtype)
    assert residual(dense, x, b) <= 1e-5 + 2 * np.finfo(dtype).eps
    assert np.linalg.norm(x - wanted) <= 2e-5 * np.linalg.cond(dense) * np.linalg.norm(wanted)


@pytest.mark.parametrize(
    ("method", "options"),
    [("cg", {}), ("bicgstab", {}), *(("gmres", {"callback_type": kind}) for kind in ["x", "pr_norm", "legacy"])],
)
@pytest.mark.filterwarnings("error")
def test_limits_and_callbacks_count_as_scipy_s(lib, method, options):
    a, b = laplacian(40, 40), noise(np.random.default_rng(2), 1600)
    theirs, ours = [], []
    wanted = getattr(scipy.sparse.linalg, method)(a, b, maxiter=3, callback=lambda x: theirs.append(x + 0), **options)

    def keep(x):
        ours.append(x if isinstance(x, float) else lib.host(x) + 0)

    x, info = getattr(trivet, method)(lib.sparse(a), lib.dense(b), maxiter=3, callback=keep, **options, **lib.options)
    assert info == wanted[1] == 3
    assert_close(lib.host(x), wanted[0], epsilons=1e5)
    assert_close(np.array(ours), np.array(theirs), epsilons=1e5)


def test_operators_get_the_caller_s_kind_of_array(lib):
    a, b = laplacian(9, 9), np.ones(81)
    kept = []

    def multiply(x):
        kept.append(x)
        return lib.dense(a @ lib.host(x))

    r = trivet.solve(multiply, lib.dense(b), method="cg", M=lambda x: x / 4, **lib.options)
    assert r.converged
    assert r.strategy.precond == "callable"
    assert residual(a, lib.host(r.x), b) <= 1e-8
    assert np.isfinite(lib.host(kept[0])).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.filterwarnings("ignore:.*callback_type")
def test_linear_operators_and_scipy_s_other_forms(method):
    a, b = laplacian(9, 9), np.ones((81, 1))
    inverse = scipy.sparse.linalg.LinearOperator(a.shape, scipy.sparse.linalg.splu(a.tocsc()).solve)
    for m in inverse, np.linalg.inv(a.toarray()):
        calls = []
        x, info = getattr(trivet, method)(scipy.sparse.linalg.aslinearoperator(a), b, "Mb", M=m, callback=calls.append)
        assert (x.shape, info, calls) == ((81,), 0, [])
        assert residual(a, x, b[:, 0]) <= 1e-12


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128])
def test_superlu_s_factors_precondition(lib, dtype):
    a, b = laplacian(20, 20), noise(np.random.default_rng(0), 400, complex if dtype == np.float64 else float)
    m = scipy.sparse.linalg.spilu(a.astype(dtype).tocsc())
    r = trivet.solve(lib.sparse(a), lib.dense(b), M=m, method="gmres", **lib.options)
    assert r.iterations < 10
    assert residual(a, lib.host(r.x), b) <= 1e-8


def test_an_operator_s_own_psolve_preconditions():
    a, calls = laplacian(9, 9), []
    operator = scipy.sparse.linalg.aslinearoperator(a)
    operator.psolve = scipy.sparse.linalg.splu(a.tocsc()).solve
    assert trivet.cg(operator, np.ones(81), callback=calls.append)[1] == 0
    assert len(calls) == 1


def test_bicgstab_gives_its_last_iterate_though_the_residual_grew(lib):
    a, b = laplacian(200), np.ones(200)
    a = scipy.sparse.csr_array(a + 3 * scipy.sparse.diags_array([-1.0, 1.0], offsets=[-1, 1], shape=a.shape))
    wanted, _ = scipy.sparse.linalg.bicgstab(a, b, maxiter=3)
    assert residual(a, wanted, b) > 1
    x, info = trivet.bicgstab(lib.sparse(a), lib.dense(b), maxiter=3, **lib.options)
    assert info == 3
    assert_close(lib.host(x), wanted, epsilons=1e6)


def test_gmres_goes_on_to_maxiter_however_slow(lib):
    a, b = laplacian(20_000), np.ones(20_000)
    wanted, _ = scipy.sparse.linalg.gmres(a, b, restart=1, maxiter=50)
    x, info = trivet.gmres(lib.sparse(a), lib.dense(b), restart=1, maxiter=50, **lib.options)
    assert info == 50
    assert_close(lib.host(x), wanted, epsilons=1e9)


def test_an_operator_s_faults_reach_the_caller():
    b = np.ones(5)
    with pytest.raises(ZeroDivisionError):
        trivet.solve(lambda x: 1 // 0, b)
    with pytest.raises(ValueError, match="result of A"):
        trivet.solve(lambda x: x[1:], b)
    with pytest.raises(TypeError, match="complex"):
        trivet.solve(lambda x: 1j * x, b)
    with pytest.raises(ValueError, match="M has order 4"):
        trivet.cg(np.eye(5), b, M=trivet.ic0(np.eye(4)))


def test_a_result_tells_the_truth_and_draws_itself(lib):
    a, b = laplacian(20, 20), np.ones(400)
    r = trivet.solve(lib.sparse(a), lib.dense(b), rtol=1e-11, precond="ic0", **lib.options)
    assert (r.converged, r.stop, r.strategy[:2], r.notes) == (True, "converged", ("cg", "ic0"), [])
    assert residual(a, lib.host(r.x), b) == pytest.approx(r.relative_residual, rel=0.01)
    assert r.relative_residual == r.history[r.iterations] <= 1e-11
    (line,) = r.plot(matplotlib.figure.Figure().subplots()).lines
    assert list(line.get_ydata()) == list(r.history)
    cut = trivet.solve(lib.sparse(a), lib.dense(b), maxiter=2, method="gmres", precond="ilu0", **lib.options)
    assert (cut.converged, cut.stop, cut.iterations) == (False, "limit", 2)
    assert cut.strategy == ("gmres", "ilu0", "natural", "substitution")


@pytest.mark.parametrize("name", ["bcsstk16.mtx.gz", "jpwh_991.mtx", "sherman5.mtx.gz", "young1c.mtx"])
def test_real_systems_converge(lib, data, name):
    a = trivet.mmread(data / "sparse" / name)
    b = a @ np.ones(a.shape[0])
    r = trivet.solve(lib.sparse(a), lib.dense(b), **lib.options)
    assert r.converged
    assert residual(a, lib.host(r.x), b) <= 1.01e-8


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"method": "qmr"}, "method"),
        ({"precond": "callable"}, "precond.*jacobi, ilu0"),
        ({"rtol": -1}, "rtol"),
        ({"rtol": np.nan}, "rtol"),
        ({"maxiter": 2.5}, "maxiter"),
        ({"sweeps": 2}, "sweeps"),
        ({"precond": "ic0", "M": np.eye(3)}, "callable"),
        ({"x0": [1, np.inf, 1]}, "guess"),
        ({"device": "tpu"}, "device"),
    ],
)
def test_bad_options_are_named(options, named):
    with pytest.raises(ValueError, match=named):
        trivet.solve(np.eye(3), np.ones(3), **options)
