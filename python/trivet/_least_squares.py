"""Least squares for matrices and operators of any shape, under SciPy's names."""

import numpy as np

from . import _core
from ._kinds import Array, Matrix, float_type
from ._operands import Dense, whole_number
from ._operators import Operator
from ._place import Place
from ._progress import progress_bar


def _minimise(
    method: str,
    A: Matrix,
    b: Array,
    x0: Array | None,
    damp: float,
    tolerances: tuple[float, float, float],
    limit: int | None,
    *,
    with_variances: bool = False,
    show: bool,
    device: str | None,
    progress: bool,
) -> tuple[Array, Array, _core.LeastSquaresResult]:
    a = Operator(A, "A", square=False)
    rows, columns = a.known_shape()
    right = Dense.vector(np.reshape(b, 1) if np.isscalar(b) else b, "b", rows)
    guess = None if x0 is None else Dense.vector(x0, "x0", columns)
    dtype = float_type(*(x.dtype for x in (a, right, guess) if x and x.dtype is not None))
    options = _core.LeastSquaresOptions()
    options.method, options.damping, options.use_guess = _core.LeastSquaresMethod[method], float(damp), bool(guess)
    options.a_tolerance, options.b_tolerance, options.most_condition = (max(float(x), 0.0) for x in tolerances)
    usual = min(rows, columns) if method == "lsmr" else 2 * columns
    options.max_iterations = usual if limit is None else whole_number(limit, "the limit on iterations", 0)
    kind = right.kind
    context = Place(device, *(x.kind for x in (a, right, guess) if x)).context()
    x = guess.copy_for(kind, dtype) if guess else kind.empty((columns,), dtype)
    variances = kind.empty((columns * (method == "lsqr"),), np.finfo(dtype).dtype)
    variances[:] = 0
    with progress_bar(progress, method, "iterations", "residual") as listener:
        found = _core.least_squares(
            context,
            a.rectangular(context, kind, dtype),
            right.export(dtype),
            kind.export(x),
            kind.export(variances) if with_variances else np.empty(0, np.finfo(dtype).dtype),
            options,
            listener,
        )
    if show:
        print(
            f"{method} on {rows} x {columns}: {found.reason} (istop {found.stop}) after {found.iterations} iterations; "
            f"|r| {found.residual:.3e}, |A^H r| {found.normal_residual:.3e}, |A| {found.norm:.3e}, "
            f"condition {found.condition:.3e}"
        )
    return kind.result(x), kind.result(variances), found


def lsmr(
    A: Matrix,
    b: Array,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    maxiter: int | None = None,
    show: bool = False,
    x0: Array | None = None,
    *,
    device: str | None = None,
    progress: bool = False,
) -> tuple[Array, int, int, float, float, float, float, float]:
    """Minimises |b - A x|^2 + damp^2 |x - x0|^2, as ``scipy.sparse.linalg.lsmr``.

    It returns x, istop, the iterations, |r|, |A^H r|, estimates of |A| and of its condition, and |x|. The residuals
    are recomputed from x. istop is 1 only if |r| <= btol |b| + atol |A| |x|, and 2 only if |A^H r| <= atol |A| |r|. It
    is 4 or 5 if only rounding prevents that, 3 at ``conlim``, 6 on stagnation, and 7 after ``maxiter`` iterations, by
    default the smaller side of A. It is 0 if the start needs no step. An operator needs ``rmatvec``.

    >>> A = scipy.sparse.csr_array([[1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
    >>> x, istop = trivet.lsmr(A, np.array([1.0, 0.0, 2.0]))[:2]
    >>> abs(x).round(6), istop
    (array([0., 1.]), 2)
    """
    x, _, r = _minimise(
        "lsmr", A, b, x0, damp, (atol, btol, conlim), maxiter, show=show, device=device, progress=progress
    )
    return x, r.stop, r.iterations, r.residual, r.normal_residual, r.norm, r.condition, r.solution_norm


def lsqr(
    A: Matrix,
    b: Array,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: Array | None = None,
    *,
    device: str | None = None,
    progress: bool = False,
) -> tuple[Array, int, int, float, float, float, float, float, float, Array]:
    """The same problem and tests as `lsmr`, by the method and with the results of ``scipy.sparse.linalg.lsqr``.

    It returns x, istop, the iterations, |b - A x|, |r| with the damping, estimates of |A| and of its condition,
    |A^H r|, |x|, and zeros or, with ``calc_var``, an estimate of the diagonal of (A^H A + damp^2 I)^-1. ``iter_lim`` is
    twice the columns by default.

    >>> trivet.lsqr(np.array([[3.0, 4.0]]), [25.0])[0].round(6)
    array([3., 4.])
    """
    x, variances, r = _minimise(
        "lsqr",
        A,
        b,
        x0,
        damp,
        (atol, btol, conlim),
        iter_lim,
        with_variances=calc_var,
        show=show,
        device=device,
        progress=progress,
    )
    norms = r.undamped_residual, r.residual, r.norm, r.condition, r.normal_residual, r.solution_norm
    return x, r.stop, r.iterations, *norms, variances
