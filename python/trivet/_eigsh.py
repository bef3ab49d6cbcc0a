"""Eigenpairs of sparse symmetric and Hermitian matrices and pencils, under SciPy's names."""

import contextlib
import sys
import warnings
from typing import Any

import numpy as np
import scipy.sparse.linalg

from . import _core
from ._kinds import Array, Kind, Matrix, float_type, kind_of
from ._operands import Dense, whole_number
from ._operators import Operand, Operator
from ._place import Place
from ._progress import progress_bar

NO_OPERAND: Operand = None, None
#: SciPy's default tolerance for `lobpcg` ignores the size of the eigenvalues. It counts only up to this share of them.
_LOOSEST = 0.01


def kind_for(a: Operator, start: Dense | None) -> Kind:
    """An operator gets the arrays of its own library, or those like the start."""
    if a.entries:
        return a.kind
    if start:
        return start.kind
    if (linalg := sys.modules.get("cupyx.scipy.sparse.linalg")) and isinstance(a.source, linalg.LinearOperator):
        return kind_of(sys.modules["cupy"].empty(0))
    return a.kind


def drawn_start(a: Operator, v0: Array | None, rng: Any, size: int | None) -> Dense | None:  # noqa: ANN401
    """Without either, the library takes a fixed one."""
    if v0 is None and rng is not None and size is not None:
        v0 = kind_for(a, None).array(np.random.default_rng(rng).uniform(-1, 1, size))
    return None if v0 is None else Dense.vector(v0, "v0", size)


def require_convergence(missed: list[int], complete: bool, kind: Kind, w: Array, rows: Array, advice: str) -> None:
    if missed or not complete:
        good = sorted(set(range(len(w))) - set(missed))
        cause = (
            f"{len(good)} of {len(w)} pairs converged" if missed else "the search for further eigenvalues did not end"
        )
        partial = kind.result(w[good]), kind.result(rows[good].T)
        raise scipy.sparse.linalg.ArpackNoConvergence(f"{cause}; {advice}", *partial)


def _check_choices(M: object, sigma: object, which: str, Minv: object, OPinv: object, mode: str) -> None:
    if which not in _core.End.__members__:
        raise ValueError(f"which is {which!r}; use 'LM', 'SM', 'LA', 'SA' or 'BE'")
    if mode not in _core.Transform.__members__:
        raise ValueError(f"mode is {mode!r}; use 'normal', 'buckling' or 'cayley'")
    if np.iscomplex(sigma):  # type: ignore[call-overload]
        raise ValueError("sigma is complex, but the eigenvalues are real")
    check_inverses(M, sigma, Minv, OPinv)


def check_inverses(M: object, sigma: object, Minv: object, OPinv: object) -> None:
    if OPinv is not None and sigma is None:
        raise ValueError("OPinv needs sigma")
    if Minv is not None and (M is None or sigma is not None):
        raise ValueError("Minv needs M, and no sigma; with sigma, give OPinv")


def eigsh(
    A: Matrix,
    k: int = 6,
    M: Matrix | None = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: Array | None = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Matrix | None = None,
    OPinv: Matrix | None = None,
    mode: str = "normal",
    rng: np.random.Generator | int | None = None,
    *,
    device: str | None = None,
    progress: bool = False,
) -> Array:
    """k eigenvalues w and their vectors v[:, i] of A v = w M v, as ``scipy.sparse.linalg.eigsh`` gives them.

    It finds every copy of a repeated eigenvalue, and refuses a matrix that is not Hermitian. A pair has converged if
    its true residual is at most tol |w| |M v|, or a hundred times what rounding leaves. If not all do within
    ``maxiter`` restarts, SciPy's ``ArpackNoConvergence`` holds those that did. Every run gives the same bits, unless
    ``rng`` draws the start.

    With ``sigma``, and for "SM", stored matrices are factored, and the factors are applied where the data is. The shift
    may be an eigenvalue, and M may then be semidefinite. For the lowest values of a large problem, `modes` is faster.

    >>> w, v = trivet.eigsh(scipy.sparse.diags_array([1.0, 5.0, 5.0, 2.0, 3.0]), k=2)
    >>> w.round(6), v.shape
    (array([5., 5.]), (5, 2))
    >>> trivet.eigsh(scipy.sparse.diags_array(np.arange(50.0)), k=3, sigma=7.2)[0].round(6)
    array([6., 7., 8.])
    """
    _check_choices(M, sigma, which, Minv, OPinv, mode)
    a = Operator(A, "A")
    m, inverse = (
        None if x is None else Operator(x, name)
        for x, name in [(M, "M"), (OPinv, "OPinv") if Minv is None else (Minv, "Minv")]
    )
    start = drawn_start(a, v0, rng, a.order)
    order = len(start.array) if start else a.order
    if order is None:
        raise ValueError("A has no shape, so pass v0 to tell its order")
    if (k := whole_number(k, "k", 1)) > order:
        raise ValueError(f"k is {k}, but A has {order} eigenvalues")
    dtype = float_type(a.dtype if a.dtype is not None else start.dtype if start else np.dtype(float))
    if m and m.dtype is not None:
        dtype = float_type(dtype, m.dtype)
    if start and start.dtype.kind == "c" and dtype.kind != "c":
        raise TypeError("v0 is complex, but A is real")

    options = _core.EigsOptions()
    options.which, options.tolerance = _core.End[which], max(float(tol), 0.0)
    if ncv is not None:
        options.basis = max(whole_number(ncv, "ncv", min(k + 1, order)), k + 2)
    if maxiter is not None:
        options.max_restarts = whole_number(maxiter, "maxiter", 1)
    kind = kind_for(a, start)
    place = Place(device, kind, *(other.kind for other in (start, m, inverse) if other))
    context = place.context()
    w, rows = kind.empty((k,), np.finfo(dtype).dtype), kind.empty((k, order), dtype)
    with progress_bar(progress, "eigsh", "products", "converged") as listener, contextlib.ExitStack() as held:
        missed, complete, _ = _core.eigs(
            context,
            a.operands(context, kind, order, dtype),
            m.operands(context, kind, order, dtype) if m else NO_OPERAND,
            inverse.borrowed(place, context, kind, order, dtype, held) if inverse else NO_OPERAND,
            None if sigma is None else float(np.real(sigma)),
            _core.Transform["normal" if sigma is None else mode],
            start.export(dtype) if start else np.empty(0, dtype),
            kind.export(w),
            kind.export(rows),
            options,
            listener,
        )
    require_convergence(missed, complete, kind, w, rows, "raise maxiter, ncv or tol")
    if return_eigenvectors:
        return kind.result(w), kind.result(rows.T)
    # SciPy has these orders for eigenvalues that come alone.
    keys = {"LM": abs(w), "SM": -abs(w), "SA": -w}
    return kind.result(w[keys[which].argsort()] if which in keys and sigma is None else w)


def lobpcg(
    A: Matrix,
    X: Array,
    B: Matrix | None = None,
    M: Matrix | None = None,
    Y: Array | None = None,
    tol: float | None = None,
    maxiter: int | None = None,
    largest: bool = True,
    verbosityLevel: int = 0,
    retLambdaHistory: bool = False,
    retResidualNormsHistory: bool = False,
    restartControl: int = 20,
    *,
    device: str | None = None,
    progress: bool = False,
) -> tuple[Any, ...]:
    """Eigenpairs of A v = w B v from the block X, as ``scipy.sparse.linalg.lobpcg``: w from the wanted end, and v.

    ``M`` is a definite preconditioner, and the vectors are B-orthogonal to the columns of ``Y``. A pair has converged
    if |A v - w B v| is at most ``tol``, or a hundred times what rounding leaves. The default is n sqrt(eps), but no
    more than 1% of the largest |w| |B v|. If not all do in ``maxiter`` iterations, by default 20, it warns. The columns
    of X need not be independent, and it never has to restart, so ``restartControl`` is not used.

    >>> A = scipy.sparse.diags_array(np.arange(1.0, 101.0))
    >>> X = np.random.default_rng(0).standard_normal((100, 2))
    >>> trivet.lobpcg(A, X, M=trivet.splu(A), largest=False)[0].round(6)
    array([1., 2.])
    """
    if X is None:
        raise ValueError("X is None, but must hold a start for each pair")
    start = Dense(X, "X", 2)
    (order, k), kind = start.array.shape, start.kind
    fixed = None if Y is None else Dense(Y, "Y", 2)
    a, b, m = (None if x is None else Operator(x, name, width=k + 3) for x, name in [(A, "A"), (B, "B"), (M, "M")])
    if a is None:
        raise ValueError("A is None")
    dtype = float_type(start.dtype, *(x.dtype for x in (a, b) if x and x.dtype is not None))
    if any(x and x.dtype is not None and x.dtype.kind == "c" for x in (m, fixed)):
        dtype = float_type(dtype, np.dtype(np.complex64))
    loosest = None
    if tol is None or tol <= 0:
        tol, loosest = order * float(np.finfo(dtype).eps) ** 0.5, _LOOSEST
    limit = whole_number(20 if maxiter is None else maxiter, "maxiter", 0)
    place = Place(device, kind, *(x.kind for x in (a, b, m, fixed) if x))
    context = place.context()
    w, rows = kind.empty((k,), np.finfo(dtype).dtype), kind.empty((k, order), dtype)
    with progress_bar(progress, "lobpcg", "iterations", "converged") as listener, contextlib.ExitStack() as held:
        missed, values, residuals = _core.lobpcg(
            context,
            a.operands(context, kind, order, dtype),
            b.operands(context, kind, order, dtype) if b else NO_OPERAND,
            m.borrowed(place, context, kind, order, dtype, held) if m else NO_OPERAND,
            start.export_matrix(dtype),
            fixed and fixed.export_matrix(dtype),
            bool(largest),
            float(tol),
            loosest,
            limit,
            kind.export(w),
            kind.export(rows),
            listener,
        )
    for iteration, norms in enumerate(residuals if verbosityLevel else []):
        print(f"iteration {iteration}: values {np.array(values[iteration])}, residuals {np.array(norms)}")
    if missed:
        message = f"Exited at iteration {len(values) - 1} with accuracies {np.array(residuals[-1])}"
        warnings.warn(f"{message} not reaching the requested tolerance {tol}; raise maxiter", UserWarning, stacklevel=2)
    if largest:
        w, rows = w[list(range(k))[::-1]], rows[list(range(k))[::-1]]
    wanted = [(values, retLambdaHistory), (residuals, retResidualNormsHistory)]
    return kind.result(w), kind.result(rows.T), *([*np.array(history)] for history, asked in wanted if asked)
