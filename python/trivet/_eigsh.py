"""Eigenpairs of sparse symmetric and Hermitian matrices."""

import sys

import numpy as np
import scipy.sparse.linalg

from . import _core
from ._kinds import Array, Kind, Matrix, float_type, kind_of
from ._operands import Dense, whole_number
from ._operators import Operator
from ._place import Place
from ._progress import progress_bar


def _kind_for(a: Operator, start: Dense | None) -> Kind:
    """An operator gets the arrays of its own library, or those like the start."""
    if a.entries:
        return a.kind
    if start:
        return start.kind
    if (linalg := sys.modules.get("cupyx.scipy.sparse.linalg")) and isinstance(a.source, linalg.LinearOperator):
        return kind_of(sys.modules["cupy"].empty(0))
    return a.kind


def eigsh(
    A: Matrix,
    k: int = 6,
    M: None = None,
    sigma: None = None,
    which: str = "LM",
    v0: Array | None = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: None = None,
    OPinv: None = None,
    mode: str = "normal",
    rng: np.random.Generator | int | None = None,
    *,
    device: str | None = None,
    progress: bool = False,
) -> Array:
    """k eigenvalues w and their vectors v[:, i], as ``scipy.sparse.linalg.eigsh`` gives them.

    It finds every copy of a repeated eigenvalue, and refuses a matrix that is not Hermitian. ``which`` is "LM", "LA" or
    "SA". A pair has converged if |A v - w v| is at most max(tol |w|, 100 eps |A|); if not all do within ``maxiter``
    restarts, SciPy's ``ArpackNoConvergence`` holds those that did. Every run gives the same bits, unless ``rng`` draws
    the start. ``M``, ``sigma``, ``Minv``, ``OPinv`` and ``mode`` raise ``NotImplementedError``.

    >>> w, v = trivet.eigsh(scipy.sparse.diags_array([1.0, 5.0, 5.0, 2.0, 3.0]), k=2)
    >>> w.round(6), v.shape
    (array([5., 5.]), (5, 2))
    """
    for name, value in {"M": M, "sigma": sigma, "Minv": Minv, "OPinv": OPinv}.items():
        if value is not None:
            raise NotImplementedError(f"{name} is not supported: there is no generalised problem and no shift-invert")
    if mode != "normal":
        raise NotImplementedError(f"mode={mode!r} is not supported: there is no shift-invert")
    if which in ("SM", "BE"):
        raise NotImplementedError(f"which={which!r} is not supported; 'SA' gives the smallest, and 'LA' the largest")
    if which not in ("LM", "LA", "SA"):
        raise ValueError(f"which is {which!r}; use 'LM', 'LA' or 'SA'")
    a = Operator(A, "A")
    if v0 is None and rng is not None and a.order is not None:
        drawn = np.random.default_rng(rng).uniform(-1, 1, a.order)
        v0 = _kind_for(a, None).array(drawn)
    start = None if v0 is None else Dense.vector(v0, "v0", a.order)
    order = len(start.array) if start else a.order
    if order is None:
        raise ValueError("A has no shape, so pass v0 to tell its order")
    if (k := whole_number(k, "k", 1)) > order:
        raise ValueError(f"k is {k}, but A has {order} eigenvalues")
    dtype = float_type(a.dtype if a.dtype is not None else start.dtype if start else np.dtype(float))
    if start and start.dtype.kind == "c" and dtype.kind != "c":
        raise TypeError("v0 is complex, but A is real")

    options = _core.EigsOptions()
    options.which, options.tolerance = _core.End[which], max(float(tol), 0.0)
    if ncv is not None:
        options.basis = max(whole_number(ncv, "ncv", min(k + 1, order)), k + 2)
    if maxiter is not None:
        options.max_restarts = whole_number(maxiter, "maxiter", 1)
    kind = _kind_for(a, start)
    context = Place(device, kind, (start or a).kind).context()
    w, rows = kind.empty((k,), np.finfo(dtype).dtype), kind.empty((k, order), dtype)
    first = start.export(dtype) if start else np.empty(0, dtype)
    with progress_bar(progress, "eigsh", "products", "converged") as listener:
        matrix, function = a.operands(context, kind, order, dtype)
        missed, complete = _core.eigs(
            context, matrix, function, order, first, kind.export(w), kind.export(rows), options, listener
        )
    if missed or not complete:
        good = sorted(set(range(k)) - set(missed))
        cause = f"{len(good)} of {k} pairs converged" if missed else "the search for repeated eigenvalues did not end"
        partial = kind.result(w[good]), kind.result(rows[good].T)
        raise scipy.sparse.linalg.ArpackNoConvergence(f"{cause}; raise maxiter, ncv or tol", *partial)
    if return_eigenvectors:
        return kind.result(w), kind.result(rows.T)
    # SciPy has these orders for eigenvalues that come alone.
    return kind.result(w[abs(w).argsort()] if which == "LM" else w[(-w).argsort()] if which == "SA" else w)
