"""How failures reach the caller: by a warning, or in SciPy's ways under SciPy's names."""

import warnings

import numpy as np
import pytest
import scipy.sparse.linalg
from problems import assert_close, grid, noise

import trivet

pytestmark = pytest.mark.filterwarnings("error::trivet.ConvergenceWarning")

METHODS = ["cg", "minres", "bicgstab", "gmres"]


def test_a_solve_that_fails_warns_once_at_the_caller_s_line(lib):
    a, b = lib.sparse(grid(20)), lib.dense(np.c_[np.ones(400), np.zeros(400), np.arange(400) * 1j])
    options = {"maxiter": 2, "precond": "jacobi", **lib.options}
    for call in lambda: trivet.solve(a, b, **options), lambda: trivet.Solver(a, **options).solve(b):
        with pytest.warns(trivet.ConvergenceWarning, match=r"'limit' for 2 of 3 columns.*maxiter") as said:
            assert not call().converged
        assert [(w.filename, w.lineno) for w in said] == [(__file__, call.__code__.co_firstlineno)]


def test_the_warning_has_the_cause():
    with pytest.warns(trivet.ConvergenceWarning, match=r"bad pivot.*row 1"):
        trivet.solve([[0.0, 1], [1, 0]], [1, 2], precond="ilu0", shift=False)


@pytest.mark.parametrize("method", METHODS)
def test_scipy_s_names_do_not_warn_so(method):
    assert getattr(trivet, method)(grid(30), np.ones(900), maxiter=1)[1] == 1
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", scipy.sparse.linalg.MatrixRankWarning)
        assert np.isnan(trivet.spsolve(np.ones((2, 2)), np.array([1.0, 2]))).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("where", ["A", "b", "x0"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_what_is_not_finite_gives_nan_as_in_scipy(lib, method, where, bad):
    a, b, x0 = grid(3), np.ones(9), np.ones(9)
    {"A": a.data, "b": b, "x0": x0}[where][2] = bad
    with np.errstate(all="ignore"):
        wanted, their_info = getattr(scipy.sparse.linalg, method)(a, b, x0, maxiter=20)
    x, info = getattr(trivet, method)(lib.sparse(a), lib.dense(b), lib.dense(x0), maxiter=20, **lib.options)
    assert np.isnan(lib.host(x)).all()
    assert info == 20
    # An infinite b makes SciPy's tolerance infinite, which its gmres may then meet.
    assert (np.isnan(wanted).all() and their_info == 20) or (where, bad) == ("b", np.inf)


def test_a_callback_keeps_the_iterates_of_minres(lib):
    a, b, theirs, ours = grid(20), noise(np.random.default_rng(0), 400), [], []
    scipy.sparse.linalg.minres(a, b, maxiter=4, callback=theirs.append)
    trivet.minres(lib.sparse(a), lib.dense(b), maxiter=4, callback=ours.append, **lib.options)
    assert_close(np.array([lib.host(x) for x in ours]), np.array(theirs), epsilons=1e3)


@pytest.mark.parametrize("name", [*METHODS, "spsolve_triangular"])
@pytest.mark.parametrize("types", ["fb", "f?", "fe", "bf", "bF", "ff", "Ff"])
def test_types_are_promoted_as_in_scipy(name, types):
    a, b = scipy.sparse.diags_array([2, 3, 4], format="csr", dtype=types[0]), np.ones(3, types[1])
    # SciPy's minres widens single precision, where its other methods and trivet's keep it.
    found, wanted = getattr(trivet, name)(a, b), getattr(scipy.sparse.linalg, name.replace("minres", "cg"))(a, b)
    found, wanted = (x if name == "spsolve_triangular" else x[0] for x in (found, wanted))
    assert found.dtype == wanted.dtype
    assert_close(found, wanted, np.float32)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_minres_shifts_numpy_s_matrix_class():
    x, info = trivet.minres(np.matrix([[3.0, 0], [0, 5]]), np.array([2.0, 8]), shift=1, maxiter=np.array(9))
    assert info == 0
    assert_close(x, np.array([1.0, 2]))
