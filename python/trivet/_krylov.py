"""SciPy's Krylov solvers, by name."""

import warnings
from collections.abc import Callable
from typing import Literal

import numpy as np

from ._kinds import Array, Matrix, float_type
from ._operands import Dense, whole_number
from ._operators import Operator
from ._solve import options_for, run

_BREAKDOWN = -10  # as SciPy's bicgstab reports one


def _in_scipy_s_type(a: Operator, b: Array) -> Dense:
    """Integers of any width, and halves, count as doubles."""
    right = Dense.vector(b, "b", a.order)
    dtypes = [right.dtype, *([] if a.dtype is None else [a.dtype])]
    dtype = float_type(*dtypes, *(np.dtype(np.float64) for t in dtypes if t.char not in "fdFD"))
    right.array, right.dtype = right.kind.cast(right.array, dtype), dtype
    return right


def _as_scipy(
    method: str,
    A: Matrix,
    b: Array | Dense,
    x0: Array | None,
    rtol: float,
    atol: float,
    maxiter: int | None,
    M: Matrix | None,
    device: str | None,
    progress: bool,
    *,
    on_iterate: Callable[[Array], object] | None = None,
    on_residual: Callable[[float], object] | None = None,
    restart: int = 1,
    counts_cycles: bool = False,
) -> tuple[Array, int]:
    if atol is None or isinstance(atol, str):
        raise ValueError(f"atol is {atol!r}, but must be a number, 0 or more")
    a = Operator(A, "A")
    M = getattr(A, "psolve", None) if M is None else M
    right = b if isinstance(b, Dense) else _in_scipy_s_type(a, b)
    if isinstance(x0, str):
        if x0 != "Mb":
            raise ValueError(f"x0 is {x0!r}; give a vector, or 'Mb'")
        x0 = right.array if M is None else Operator(M, "M").times(right, device)
    order = max(len(right.array), 1)
    restart = min(whole_number(restart, "restart", 1), order)
    unit = restart if counts_cycles else 1
    limit = whole_number(10 * order if maxiter is None else maxiter, "maxiter", 0) * unit
    precond = "none" if M is None else "auto"
    options = options_for(method=method, precond=precond, rtol=rtol, atol=atol, maxiter=limit, restart=restart)
    options.check_scaled_residual, options.run_to_limit = False, True
    try:
        r = run(a, right, x0, M, options, device, progress, on_iterate, on_residual)
    except ValueError as refusal:
        given = [right, *([] if x0 is None else [Dense.vector(x0, "x0", len(right.array))])]
        given += [Dense(a.entries.data, "A")] if a.entries else []
        if "NaN" not in str(refusal) or all((abs(v.array) < np.inf).all() for v in given):
            raise
        # SciPy iterates on NaN until its limit.
        x = right.like(right.dtype)
        x[...] = np.nan
        return right.kind.result(x), max(limit // unit, 1)
    return r.x, 0 if r.converged else _BREAKDOWN if r.stop == "breakdown" else max(-(-r.iterations // unit), 1)


def cg(
    A: Matrix,
    b: Array,
    x0: Array | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Matrix | None = None,
    callback: Callable[[Array], object] | None = None,
    device: str | None = None,
    progress: bool = False,
) -> tuple[Array, int]:
    """Conjugate gradients for a Hermitian definite A, as ``scipy.sparse.linalg.cg``. Returns x and info.

    info is 0 only if the true residual |b - A x| is at most max(rtol |b|, atol). Otherwise it is the iterations that
    were taken, or -10 after a breakdown, as on an indefinite A, and x is the last iterate. There is no preconditioner
    but ``M``. `solve` chooses one, and also sees to it that x is accurate. NaN or Inf in A, b or x0 gives an x of NaNs.
    ``callback`` gets each iterate as a new array.

    >>> A = scipy.sparse.csr_array([[4.0, 1.0], [1.0, 3.0]])
    >>> x, info = trivet.cg(A, [6.0, 7.0], M=trivet.ic0(A))
    >>> x.round(6), info
    (array([1., 2.]), 0)
    """
    return _as_scipy("cg", A, b, x0, rtol, atol, maxiter, M, device, progress, on_iterate=callback)


def bicgstab(
    A: Matrix,
    b: Array,
    x0: Array | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Matrix | None = None,
    callback: Callable[[Array], object] | None = None,
    device: str | None = None,
    progress: bool = False,
) -> tuple[Array, int]:
    """BiCGStab, as ``scipy.sparse.linalg.bicgstab``. Returns x and info, as `cg` does.

    >>> x, info = trivet.bicgstab(scipy.sparse.csr_array([[4.0, 1.0], [2.0, 3.0]]), [6.0, 8.0])
    >>> x.round(6), info
    (array([1., 2.]), 0)
    """
    return _as_scipy("bicgstab", A, b, x0, rtol, atol, maxiter, M, device, progress, on_iterate=callback)


def _check_hermitian(a: Operator, b: Dense, device: str | None) -> None:
    dtype = b.dtype
    drawn = np.random.default_rng(0).standard_normal((2, len(b.array)))
    x, y = (Dense(b.kind.cast(b.kind.array(v), dtype), "x") for v in drawn)
    one_way, other_way = y.array * a.times(x, device), x.array * a.times(y, device).conj()
    if abs((one_way - other_way).sum()) > np.finfo(dtype).eps ** 0.5 * abs(one_way).max():
        raise ValueError(f"{a.name} is not symmetric or Hermitian")


def minres(
    A: Matrix,
    b: Array,
    x0: Array | None = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Matrix | None = None,
    callback: Callable[[Array], object] | None = None,
    show: bool = False,
    check: bool = False,
    device: str | None = None,
    progress: bool = False,
) -> tuple[Array, int]:
    """MINRES for (A - shift I) x = b, as ``scipy.sparse.linalg.minres``. Returns x and info, as `cg` does.

    A is Hermitian, with eigenvalues of any signs, and ``M`` is definite. ``check`` first tests both for symmetry, and
    ``show`` prints the outcome. As for `cg`, and more strictly than in SciPy, info is 0 only if the true residual is at
    most rtol |b|.

    >>> x, info = trivet.minres(scipy.sparse.csr_array([[0.0, 1.0], [1.0, 3.0]]), [2.0, 7.0])
    >>> x.round(6), info
    (array([1., 2.]), 0)
    """
    a = Operator(A, "A")
    right = _in_scipy_s_type(a, b)
    for checked in [a, *([] if M is None else [Operator(M, "M")])] if check and len(right.array) else []:
        _check_hermitian(checked, right, device)
    if shift != 0:
        product = a.function or (lambda v: a.source @ v)

        def shifted(v: Array) -> Array:
            return (np.asarray(y) if isinstance(y := product(v), np.matrix) else y).reshape(v.shape) - shift * v

        A = shifted
    limit = 5 * len(right.array) if maxiter is None else maxiter
    x, info = _as_scipy("minres", A, right, x0, rtol, 0.0, limit, M, device, progress, on_iterate=callback)
    if show:
        print("minres:", "converged" if info == 0 else "broke down" if info < 0 else f"stopped after {info} iterations")
    return x, info


def gmres(
    A: Matrix,
    b: Array,
    x0: Array | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Matrix | None = None,
    callback: Callable[[Array], object] | None = None,
    callback_type: Literal["x", "pr_norm", "legacy"] | None = None,
    device: str | None = None,
    progress: bool = False,
) -> tuple[Array, int]:
    """Restarted GMRES, as ``scipy.sparse.linalg.gmres``. Returns x and info, as `cg` does.

    ``restart`` is 20 by default, and ``maxiter`` and info count restart cycles. ``callback`` gets x after each cycle
    ("x"), or the relative residual after each iteration ("pr_norm"). "legacy", the default, is "pr_norm" with
    ``maxiter`` counting iterations. ``M`` is applied on the right, so that residual is the one of A x = b itself.

    >>> x, info = trivet.gmres(scipy.sparse.csr_array([[4.0, 1.0], [2.0, 3.0]]), [6.0, 8.0])
    >>> x.round(6), info
    (array([1., 2.]), 0)
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(f"callback_type is {callback_type!r}; use 'x', 'pr_norm' or 'legacy'")
    if callback is not None and callback_type is None:
        message = "gmres was called without specifying `callback_type`, whose default SciPy will change; name one"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
    return _as_scipy(
        "gmres",
        *(A, b, x0, rtol, atol, maxiter, M, device, progress),
        on_iterate=callback if callback_type == "x" else None,
        on_residual=None if callback_type == "x" else callback,
        restart=20 if restart is None else restart,
        counts_cycles=callback is None or callback_type in ("x", "pr_norm"),
    )
