"""Linear systems, in one call or with a solver that is kept."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np

from . import _core
from ._amg import Modes, Setting, schur_settings, with_settings
from ._convert import same_matrix
from ._failure import announced
from ._kinds import Array, DType, Matrix, float_type
from ._narrowed import as_returned
from ._operands import Dense, Sparse, whole_number
from ._operators import Operator
from ._place import Place
from ._plan import Plan
from ._progress import progress_bar
from ._result import SolveResult, Strategy, result_of, worst_of


def options_for(
    *,
    rtol: float | None = None,
    atol: float = 0.0,
    maxiter: int | None = None,
    method: str = "auto",
    precond: str = "auto",
    ordering: str = "auto",
    form: str = "auto",
    amg_options: Mapping[str, Setting] | None = None,
    lu_options: Mapping[str, Setting] | None = None,
    schur_options: Mapping[str, Any] | None = None,
    restart: int | None = None,
    sweeps: int | None = None,
    single_precision_factors: bool = False,
    shift: bool = True,
    check_scaled_residual: bool = True,
    repeatable: bool = False,
) -> _core.SolveOptions:
    options = _core.SolveOptions()
    for name, choice in zip(Strategy._fields, (method, precond, ordering, form), strict=True):
        if choice != "auto":
            options.set(name, str(choice))  # the library knows the names
    options.rtol, options.atol = None if rtol is None else float(rtol), float(atol)
    if maxiter is not None:
        options.max_iterations = whole_number(maxiter, "maxiter", 0)
    if restart is not None:
        options.restart = whole_number(restart, "restart", 1)
    options.single_precision_factors, options.shift = bool(single_precision_factors), bool(shift)
    options.check_scaled_residual, options.repeatable = bool(check_scaled_residual), bool(repeatable)
    if sweeps is not None:
        if form != "sweeps":
            raise ValueError("sweeps needs form='sweeps'")
        options.sweeps = whole_number(sweeps, "sweeps", 1, 2**30)
    if amg_options:
        options.amg = with_settings(_core.AmgOptions(), amg_options)
    if schur_options:
        options.schur = schur_settings(schur_options)
    if lu_options:
        options.lu = with_settings(_core.LuOptions(), lu_options)
    return options


def right_sides(b: Array, order: int | None) -> Dense:
    """One column counts as a vector."""
    block = Dense(b, "b", 1, 2)
    if block.array.ndim == 1 or block.array.shape[1] == 1:
        return Dense.vector(b, "b", order)
    if block.array.shape[1] == 0:
        raise ValueError("b has no columns")
    if order is not None:
        block.expect_rows(order)
    return block


def _guess_for(b: Dense, x0: Array | None) -> Dense | None:
    if x0 is None or b.array.ndim == 1:
        return None if x0 is None else Dense.vector(x0, "x0", len(b.array))
    guess = Dense(x0, "x0", 2)
    if guess.array.shape != b.array.shape:
        raise ValueError(f"x0 has the shape {tuple(guess.array.shape)}, but b has {tuple(b.array.shape)}")
    return guess


def _start(b: Dense, guess: Dense | None, dtype: DType) -> Array:
    x = b.like(dtype)
    if guess:
        x[...] = b.kind.array(guess.array)
    return x


def run(
    a: Operator,
    b: Dense,
    x0: Array | None,
    M: Matrix | None,
    options: _core.SolveOptions,
    device: str | None,
    progress: bool,
    on_iterate: Callable[[Array], object] | None = None,
    on_residual: Callable[[float], object] | None = None,
    modes: Modes | None = None,
) -> SolveResult:
    kind, order = b.kind, len(b.array)
    m = None if M is None else Operator(M, "M")
    guess = _guess_for(b, x0)
    dtype = float_type(b.dtype, *([] if a.dtype is None else [a.dtype]))
    if any(other and other.dtype is not None and other.dtype.kind == "c" for other in (m, guess)):
        dtype = float_type(dtype, np.dtype(np.complex64))
    place = Place(device, kind, *(other.kind for other in (a, m, guess) if other), *(modes.kinds if modes else ()))
    context = place.context()
    x = _start(b, guess, dtype)
    # A product with an operator may be dear, and a start from zero needs none.
    options.use_guess = guess is not None and (a.entries is not None or bool(x.any()))

    with contextlib.ExitStack() as held:
        bar = held.enter_context(progress_bar(progress, "solve", "iterations", "residual")) if progress else None
        heard = 0

        def listener(iterations: int, residual: float) -> None:
            nonlocal heard
            if bar:
                bar(iterations, residual)
            if on_residual and iterations > heard:
                on_residual(np.float64(residual))
            heard = iterations

        results = _core.solve(
            context,
            *a.operands(context, kind, order, dtype),
            m.preconditioner(place, context, kind, order, dtype, held) if m else None,
            b.export_columns(dtype),
            kind.export(x),
            options,
            modes.export_all(context, dtype) if modes else (None, None, None, None, None),
            listener,
            None if on_iterate is None else lambda: on_iterate(kind.snapshot(x)),
            on_residual is not None,
        )

    def residuals(returned: Array) -> list[float]:
        measure = options_for(method="gmres", precond="none", maxiter=0, restart=1)
        null = Modes(nullspace=modes.nullspace.array) if modes and modes.nullspace else None
        # The copy is of a kind that keeps its precision.
        r = run(a, Dense(kind.cast(b.array, dtype), "b"), returned, None, measure, device, False, modes=null)
        return [column.history[0] for column in r.columns or [r]]

    return as_returned(result_of(x, kind, results), dtype, b, options, residuals)


def _method_for(method: str, M: Matrix | None) -> str:
    """An iteration is no fixed linear map."""
    return "fgmres" if method == "auto" and isinstance(M, Solver) else method


def solve(
    A: Matrix,
    b: Array,
    *,
    rtol: float | None = None,
    atol: float = 0.0,
    x0: Array | None = None,
    maxiter: int | None = None,
    method: str = "auto",
    precond: str = "auto",
    ordering: Literal["auto", "natural", "multicolour"] = "auto",
    form: Literal["auto", "substitution", "sweeps", "eisenstat"] = "auto",
    M: Matrix | None = None,
    coordinates: Array | None = None,
    near_nullspace: Array | None = None,
    nullspace: Array | None = None,
    amg_options: Mapping[str, Setting] | None = None,
    lu_options: Mapping[str, Setting] | None = None,
    schur_options: Mapping[str, Any] | None = None,
    restart: int = 30,
    sweeps: int | None = None,
    single_precision_factors: bool = False,
    shift: bool = True,
    check_scaled_residual: bool = True,
    device: str | None = None,
    progress: bool = False,
) -> SolveResult:
    """Solves A x = b, by whatever it predicts to be fastest, unless you name the method or the preconditioner.

    It stops once |b - A x| / |b| is at most max(rtol, atol / |b|) and ``.error_estimate`` at most the square root of
    that, or after ``maxiter`` iterations, by default 1000 + 10 n. ``rtol`` is 1e-8 by default, or 1e-4 in single
    precision. ``check_scaled_residual=False`` leaves SciPy's test, the residual alone.
    A failure is not raised: ``.converged`` is false, x is the best iterate, and a
    `ConvergenceWarning` gives the stop and its cause. ``A`` and ``M``, which stands for the inverse of A, may also
    be operators or callables.

    ``b`` may have several columns, each with its verdict in ``.columns``; a single column counts as a vector. For a
    singular A give ``nullspace``, one vector a column: x is then the least-squares solution of least norm.

    ``method`` is "cg", "minres", "bicgstab", "gmres" or "fgmres", and ``precond`` "none", "jacobi", "ilu0", "ic0",
    "amg", "schur", "ilut" or "lu". ``ordering``, ``form``, ``sweeps``, ``single_precision_factors`` and ``shift`` say
    how "ilu0" and "ic0" are made and applied. ``coordinates``, ``near_nullspace`` and the dictionary ``amg_options``
    are as for `amg`, and either array chooses multigrid. ``schur_options`` has the options of `schur`. ``lu_options``
    may have ``ordering``, ``pivot_threshold``, ``drop_tolerance``, ``fill_factor`` and ``max_bytes``.

    >>> A = scipy.sparse.csr_array([[0.0, 1.0], [2.0, 3.0]])
    >>> result = trivet.solve(A, [2.0, 8.0])
    >>> result.converged, result.strategy.precond, result.x.round(6)
    (True, 'lu', array([1., 2.]))
    """
    options = options_for(
        rtol=rtol,
        atol=atol,
        maxiter=maxiter,
        method=_method_for(method, M),
        precond=precond,
        ordering=ordering,
        form=form,
        amg_options=amg_options,
        lu_options=lu_options,
        schur_options=schur_options,
        restart=restart,
        sweeps=sweeps,
        single_precision_factors=single_precision_factors,
        shift=shift,
        check_scaled_residual=check_scaled_residual,
    )
    arrays = coordinates, near_nullspace, nullspace, schur_options
    modes = Modes(*arrays) if any(x is not None for x in arrays) else None
    a = Operator(A, "A")
    return announced(run(a, right_sides(b, a.order), x0, M, options, device, progress, modes=modes))


class Solver(Plan):
    """`solve`, set up once for many right-hand sides and new values. It computes in the type of A.

    The keywords are those of `solve`, but for ``x0`` and ``progress``. It starts each solve with what worked last,
    and turns to multigrid or exact factors once the solves are many enough to repay them. With ``repeatable=True`` it
    plans only once for each set of values, so that a repeated solve gives the same bits. It may itself be the ``M`` of
    another solve.

    >>> A = scipy.sparse.csr_array([[4.0, 1.0], [1.0, 3.0]])
    >>> solver = trivet.Solver(A)
    >>> solver.solve([6.0, 7.0]).x.round(6)
    array([1., 2.])
    >>> solver.update(2 * A.data)
    >>> solver.solve([6.0, 7.0]).x.round(6)
    array([0.5, 1. ])
    """

    def __init__(
        self,
        A: Matrix,
        *,
        M: Matrix | None = None,
        coordinates: Array | None = None,
        near_nullspace: Array | None = None,
        nullspace: Array | None = None,
        device: str | None = None,
        **options: Any,  # noqa: ANN401 (those of options_for)
    ) -> None:
        options["method"] = _method_for(options.get("method", "auto"), M)
        self._options = options_for(**options)
        self._modes = Modes(coordinates, near_nullspace, nullspace, options.get("schur_options"))
        self._m = None if M is None else Operator(M, "M")
        super().__init__(A, device, *self._modes.kinds)
        #: What M was made from, if that was A at the time. The caller may have changed the values in place since.
        self._source_of_m = M._source if isinstance(M, Plan) and self._is_made_from_a(M) else None

    def _analyse(self, a: _core.Matrix) -> None:
        arrays = self._modes.export_all(self._home.context, self.dtype)
        self._solver = _core.Solver.analyse(a, self._options, arrays, self._m is not None)

    def _refresh(self, a: _core.Matrix) -> None:
        self._solver.update(a)

    def _take(self, new: Sparse) -> None:
        m = self._m and self._m.source
        follows = isinstance(m, Plan) and (m._source is self._source_of_m or self._is_made_from_a(m))
        super()._take(new)
        if isinstance(m, Plan):
            try:
                if follows:
                    m._follow(new)
            finally:
                self._source_of_m = m._source if follows or self._is_made_from_a(m) else None

    def _is_made_from_a(self, m: Plan) -> bool:
        return m.dtype.kind == self.dtype.kind and same_matrix(m._source, self._source)

    def update(self, values: Array | Matrix) -> None:
        """Takes a new matrix, or new values in the order of ``A.data``, as `TriangularSolver.update` does.

        An ``M`` that trivet made from the same matrix as A gets them too; give ``M.matvec`` to keep it as it is.
        """
        self._update(values)

    def solve(
        self,
        b: Array,
        *,
        x0: Array | None = None,
        rtol: float | None = None,
        adjoint: bool = False,
        progress: bool = False,
    ) -> SolveResult:
        """Solves A x = b, or A^H x = b, for a vector or for each column of a matrix. It warns as `solve` does.

        ``rtol`` replaces the solver's own for this call, as an inexact Newton method needs.
        """
        options = self._options if rtol is None else options_for(rtol=rtol, atol=self._options.atol)
        right = right_sides(b, self.shape[0])
        x, parts = self._solve_parts(right, _guess_for(right, x0), options.rtol, adjoint, progress)

        def residuals(returned: Array) -> list[float]:
            _, again = self._solve_parts(right, _guess_for(right, returned), options.rtol, adjoint, False)
            return [max(r.history[0] for r in column) for column in again]

        r = result_of(x, right.kind, [worst_of(column) for column in parts])
        return announced(as_returned(r, right.kind.dtype(x), right, options, residuals))

    def matvec(self, x: Array) -> Array:
        """The x of `solve` with no verdict and no warning, so that any solver takes this one as ``M``."""
        return self.solve(x).x.reshape(np.shape(x))

    def rmatvec(self, x: Array) -> Array:
        """The same with the adjoint."""
        return self.solve(x, adjoint=True).x.reshape(np.shape(x))

    def _solve_parts(
        self, b: Dense, guess: Dense | None, rtol: float | None, adjoint: bool, progress: bool
    ) -> tuple[Array, list[list[_core.SolveResult]]]:
        """Each column has one result, or two if a real A solves for its real and imaginary parts."""
        if self.dtype.kind == "c" or float_type(b.dtype, *([guess.dtype] if guess else [])).kind != "c":
            x, results = self._solve(b, guess, rtol, adjoint, progress)
            return x, [[r] for r in results]
        both = [v and v.kind.cast(v.array, float_type(v.dtype, np.dtype(np.complex64))) for v in (b, guess)]
        (real, first), (imaginary, second) = (
            self._solve(
                Dense(getattr(both[0], part), "b"),
                guess and Dense(getattr(both[1], part), "x0"),
                rtol,
                adjoint,
                progress,
            )
            for part in ("real", "imag")
        )
        return real + 1j * imaginary, [[*pair] for pair in zip(first, second, strict=True)]

    def _solve(
        self, b: Dense, guess: Dense | None, rtol: float | None, adjoint: bool, progress: bool
    ) -> tuple[Array, list[_core.SolveResult]]:
        home, order = self._home, self.shape[0]
        with home.lock, contextlib.ExitStack() as held:
            home.follow(b.kind)
            bar = held.enter_context(progress_bar(progress, "solve", "iterations", "residual"))
            place = Place(self.device, b.kind)
            m = None
            if self._m:
                m = self._m.preconditioner(place, home.context, b.kind, order, self.dtype, held)
            x = _start(b, guess, self.dtype)
            arrays = b.export_columns(self.dtype), b.kind.export(x)
            return x, self._solver.solve(m, *arrays, guess is not None, bool(adjoint), rtol, bar)
