"""Sparse triangular solves."""

from typing import Literal

import numpy as np

from . import _core
from ._kinds import Array, Matrix, default_rtol, float_type
from ._operands import Dense, Sparse, operation, whole_number
from ._place import Place
from ._plan import Plan
from ._progress import progress_bar


def _check_pivots(row: int | None) -> None:
    if row is not None:
        raise np.linalg.LinAlgError(f"A is singular: row {row} has a zero or missing diagonal entry")


def spsolve_triangular(
    A: Matrix,
    b: Array,
    lower: bool = True,
    overwrite_A: bool = False,
    overwrite_b: bool = False,
    unit_diagonal: bool = False,
    *,
    device: str | None = None,
) -> Array:
    """Solves A x = b for the lower or upper triangle of A, as ``scipy.sparse.linalg.spsolve_triangular`` does.

    ``b`` is a vector or a matrix. Entries outside the triangle are not used. ``overwrite_A`` and ``overwrite_b`` give a
    permission that is never needed. A zero pivot raises ``LinAlgError`` with its row. For several solves with one
    matrix, `TriangularSolver` is faster.

    >>> A = scipy.sparse.csr_array([[2.0, 0.0], [1.0, 4.0]])
    >>> trivet.spsolve_triangular(A, [2, 9])
    array([1., 2.])
    """
    a = Sparse.of(A)
    if a.dtype.kind in "biu" and not unit_diagonal:  # as in SciPy, whose quotients of any integers are doubles
        a = a.with_data(a.kind.cast(a.data, np.dtype(np.float64)))
    return solve_once(a, Dense(b, "b", 1, 2), lower, unit_diagonal, "N", device)


def solve_once(a: Sparse, b: Dense, lower: bool, unit_diagonal: bool, trans: str, device: str | None) -> Array:
    b.expect_rows(a.shape[0])
    dtype = float_type(a.dtype, b.dtype)
    matrix = a.load(Place(device, a.kind, b.kind).context(), dtype)
    x = b.kind.empty(b.array.shape, dtype)
    choices = bool(lower), bool(unit_diagonal), operation(trans)
    if x.ndim == 1:
        _core.solve_once(matrix, *choices, b.export(dtype), b.kind.export(x))
    else:
        plan = _core.Substitution.analyse(matrix, *choices)
        _check_pivots(plan.zero_pivot())
        plan.solve(b.export_matrix(dtype), b.kind.export(x))
    return b.kind.result(x)


class TriangularSolver(Plan):
    """A triangle of A, analysed once for many solves of op(A) x = b.

    ``trans`` is "N", "T" or "C". ``method`` is "direct" for substitution or "jacobi" for sweeps. It computes in the
    precision of A, and a zero pivot raises ``LinAlgError``. On a GPU a direct solve is queued on the current stream.

    >>> A = scipy.sparse.csr_array([[2.0, 0.0], [1.0, 4.0]])
    >>> solver = trivet.TriangularSolver(A)
    >>> solver.solve([2, 9])
    array([1., 2.])
    >>> solver.update(2 * A)
    >>> solver.solve([2, 9])
    array([0.5, 1. ])
    """

    #: For sweeps: max |b - op(A) x| at each test of the latest right-hand side.
    history: list[float]

    def __init__(
        self,
        A: Matrix,
        lower: bool = True,
        unit_diagonal: bool = False,
        *,
        trans: Literal["N", "T", "C"] = "N",
        method: Literal["direct", "jacobi"] = "direct",
        device: str | None = None,
    ) -> None:
        if method not in ("direct", "jacobi"):
            raise ValueError(f"method is {method!r}; use 'direct' or 'jacobi'")
        self._direct, self._choices = method == "direct", (bool(lower), bool(unit_diagonal), operation(trans))
        super().__init__(A, device)
        self.history = []
        _check_pivots(self._zero_pivot)

    def _analyse(self, a: _core.Matrix) -> None:
        family = _core.Substitution if self._direct else _core.Sweeps
        self._plan: _core.Substitution | _core.Sweeps = family.analyse(a, *self._choices)
        self._zero_pivot = self._plan.zero_pivot()

    def _refresh(self, a: _core.Matrix) -> None:
        self._plan.update(a)
        self._zero_pivot = self._plan.zero_pivot()

    def update(self, values: Array | Matrix) -> None:
        """Takes a new matrix of the same shape, or new values in the order of ``A.data`` or ``A.values()``.

        A matrix is always right, and is analysed again only if it stores other positions, or in another order. SciPy
        and CuPy may sort A in place, even in ``A.sum()``. After that ``A.data``, or a multiple of it, is taken in the
        new order, and other values raise ``ValueError``, since their order is unknown.
        """
        self._update(values)
        _check_pivots(self._zero_pivot)

    def solve(
        self,
        b: Array,
        *,
        x0: Array | None = None,
        tol: float | None = None,
        maxiter: int | None = None,
        free_sweeps: int | None = None,
        progress: bool = False,
    ) -> Array:
        """Solves for a vector, or for each column of a matrix.

        The keywords are for sweeps. They start from ``x0``, or zero, and stop once max |b - op(A) x| is at most
        ``tol``, by default 1e-8 max |b|, or 1e-4 max |b| in single precision. ``free_sweeps`` untested sweeps precede
        each test. After ``maxiter`` tests, by default 1000, they raise ``LinAlgError``.
        """
        _check_pivots(self._zero_pivot)
        plan, right = self._plan, self._operand(b)
        if isinstance(plan, _core.Sweeps):
            return right.kind.result(self._iterate(plan, right, x0, tol, maxiter, free_sweeps, progress))
        if progress or not (x0 is None and tol is None and maxiter is None and free_sweeps is None):
            raise ValueError("x0, tol, maxiter, free_sweeps and progress apply to method='jacobi' alone")

        def substitute(v: Dense) -> Array:
            x = v.kind.empty(v.array.shape, self.dtype)
            plan.solve(v.export(self.dtype) if x.ndim == 1 else v.export_matrix(self.dtype), v.kind.export(x))
            return x

        return right.kind.result(self._apply(right, substitute, columns_at_once=True))

    def _iterate(
        self,
        plan: _core.Sweeps,
        b: Dense,
        x0: Array | None,
        tol: float | None,
        maxiter: int | None,
        free_sweeps: int | None,
        progress: bool,
    ) -> Array:
        steps = whole_number(1000 if maxiter is None else maxiter, "maxiter", 1)
        free = whole_number(free_sweeps or 0, "free_sweeps", 0)
        guess = None if x0 is None else Dense.vector(x0, "x0", self.shape[0])
        if guess and (b.array.ndim > 1 or float_type(self.dtype, b.dtype, guess.dtype).kind != self.dtype.kind):
            raise ValueError("x0 needs b to be one vector, and both to be real if the plan is")

        def sweep(v: Dense) -> Array:
            x = (guess or v).copy_for(v.kind, self.dtype)
            if len(x) == 0:
                return x
            share = default_rtol(float(np.finfo(self.dtype).eps))
            bound = share * float(abs(v.kind.cast(v.array, self.dtype)).max()) if tol is None else tol
            if not np.isfinite(bound):
                raise ValueError("b or tol holds NaN or Inf")
            if not guess:
                x[...] = 0
            with progress_bar(progress, "sweeps", "tests", "residual") as listener:
                self.history = plan.solve(v.export(self.dtype), v.kind.export(x), bound, steps, free, listener)
            if not self.history[-1] <= bound:
                raise np.linalg.LinAlgError(
                    f"after {steps} steps the residual is {self.history[-1]:.3g}, above {bound:.3g};"
                    " raise maxiter or tol, or use method='direct'"
                )
            return x

        return self._apply(b, sweep)
