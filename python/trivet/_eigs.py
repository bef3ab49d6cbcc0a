"""Eigenpairs of matrices and pencils that need not be symmetric, under SciPy's name."""

import contextlib

import numpy as np

from . import _core
from ._eigsh import NO_OPERAND, check_inverses, drawn_start, kind_for, require_convergence
from ._kinds import Array, Matrix, float_type
from ._operands import whole_number
from ._operators import Operator
from ._place import Place
from ._progress import progress_bar


def _part_of_inverse(OPpart: str | None, sigma: complex | None, is_real: bool) -> _core.InversePart:
    if OPpart is None:
        return _core.InversePart["whole"]
    if OPpart not in ("r", "R", "i", "I"):
        raise ValueError(f"OPpart is {OPpart!r}; use None, 'r' or 'i'")
    if sigma is None or not is_real:
        raise ValueError("OPpart needs sigma, and real matrices")
    if sigma.imag == 0 and OPpart in "iI":
        raise ValueError("OPpart is 'i', but sigma is real")
    return _core.InversePart["whole" if sigma.imag == 0 else OPpart.lower()]


def eigs(
    A: Matrix,
    k: int = 6,
    M: Matrix | None = None,
    sigma: complex | None = None,
    which: str = "LM",
    v0: Array | None = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Matrix | None = None,
    OPinv: Matrix | None = None,
    OPpart: str | None = None,
    rng: np.random.Generator | int | None = None,
    *,
    device: str | None = None,
    progress: bool = False,
) -> Array:
    """k eigenvalues w and their vectors v[:, i] of A v = w M v, as ``scipy.sparse.linalg.eigs``; the most wanted first.

    Neither matrix need be symmetric, and k may be their order. It finds every copy of a repeated eigenvalue. A pair has
    converged if its true residual is at most tol |w| |M v|, or a hundred times what rounding leaves. If not all do
    within ``maxiter`` restarts, SciPy's ``ArpackNoConvergence`` holds those that did. Every run gives the same bits,
    unless ``rng`` draws the start.

    With ``sigma``, and for "SM", stored matrices are factored. The shift may be an eigenvalue, and M may then be
    singular. A complex shift gives the values nearest to it, also of real matrices; ``OPpart`` selects conjugate pairs
    as SciPy does.

    >>> Q = scipy.sparse.csr_array([[-1.0, 1.0, 0.0], [0.0, -1.0, 1.0], [1.0, 0.0, -1.0]])
    >>> w, v = trivet.eigs(Q.T, k=2, sigma=0)
    >>> abs(w).round(6), (v[:, 0] / v[:, 0].sum()).real.round(6)
    (array([0.      , 1.732051]), array([0.333333, 0.333333, 0.333333]))
    """
    if which not in _core.PlaneEnd.__members__:
        raise ValueError(f"which is {which!r}; use 'LM', 'SM', 'LR', 'SR', 'LI' or 'SI'")
    check_inverses(M, sigma, Minv, OPinv)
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
    known = [x.dtype for x in (a, m) if x and x.dtype is not None]
    dtype = float_type(*known or [start.dtype if start else np.dtype(float)])
    complex_type = float_type(dtype, np.dtype(np.complex64))
    shift = None if sigma is None else complex(sigma)
    part = _part_of_inverse(OPpart, shift, dtype.kind != "c")
    if (shift and shift.imag) or (start and start.dtype.kind == "c"):
        dtype = complex_type

    options = _core.GeneralEigsOptions()
    options.which, options.tolerance = _core.PlaneEnd[which], max(float(tol), 0.0)
    if ncv is not None:
        options.basis = max(whole_number(ncv, "ncv", min(k + 1, order)), k + 2)
    if maxiter is not None:
        options.max_restarts = whole_number(maxiter, "maxiter", 1)
    kind = kind_for(a, start)
    place = Place(device, kind, *(other.kind for other in (start, m, inverse) if other))
    context = place.context()
    w, rows = kind.empty((k,), complex_type), kind.empty((k, order), complex_type)
    with progress_bar(progress, "eigs", "products", "converged") as listener, contextlib.ExitStack() as held:
        missed, complete, _ = _core.general_eigs(
            context,
            a.operands(context, kind, order, dtype),
            m.operands(context, kind, order, dtype) if m else NO_OPERAND,
            inverse.borrowed(place, context, kind, order, dtype, held) if inverse else NO_OPERAND,
            shift,
            part,
            start.export(dtype) if start else np.empty(0, dtype),
            kind.export(w),
            kind.export(rows),
            options,
            listener,
        )
    require_convergence(missed, complete, kind, w, rows, "raise maxiter, ncv or tol")
    return (kind.result(w), kind.result(rows.T)) if return_eigenvectors else kind.result(w)
