"""Linear systems by preconditioned Krylov methods."""

import contextlib
import dataclasses
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from . import _core
from ._amg import Modes, MultigridReport, Setting, hierarchy_of, options_of
from ._factor import FactorReport, report_of
from ._kinds import Array, Matrix, float_type
from ._operands import Dense, whole_number
from ._operators import Operator
from ._place import Place
from ._progress import progress_bar

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Strategy(NamedTuple):
    """How a system was solved. ``ordering`` and ``form`` stay "auto" where there are no factors."""

    method: str
    precond: str
    ordering: str
    form: str


@dataclasses.dataclass(frozen=True, eq=False)
class SolveResult:
    """What `solve` returns."""

    x: Array
    #: "converged", "limit", "stagnation", "breakdown" or "bad pivot".
    stop: str
    iterations: int
    #: |b - A x| / |b|, recomputed from x.
    relative_residual: float
    #: The relative residual at the start and after each iteration.
    history: np.ndarray[tuple[int], np.dtype[np.float64]] = dataclasses.field(repr=False)
    strategy: Strategy
    factors: FactorReport = dataclasses.field(repr=False)
    #: For people: shifts, breakdowns and changes of method. They count rows from 1.
    notes: list[str]
    #: The relative residual with the rows of A scaled to equal size; 0 for an operator.
    scaled_residual: float = dataclasses.field(default=0.0, repr=False)
    #: If multigrid ran last.
    hierarchy: MultigridReport | None = dataclasses.field(default=None, repr=False)

    @property
    def converged(self) -> bool:
        """Whether the true residual meets the tolerance."""
        return self.stop == "converged"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws the history with Matplotlib, on new axes or on ``ax``, and returns them."""
        if ax is None:
            import matplotlib.pyplot

            _, ax = matplotlib.pyplot.subplots()
        ax.plot(self.history, label=f"{self.strategy.method}, {self.strategy.precond}: {self.stop}")
        ax.set(xlabel="iteration", ylabel="relative residual", yscale="log" if self.history.any() else "linear")
        ax.legend()
        return ax


def options_for(
    strategy: Strategy, rtol: float | None, atol: float, maxiter: int | None, restart: int | None
) -> _core.SolveOptions:
    options = _core.SolveOptions()
    for name, choice in zip(Strategy._fields, strategy, strict=True):
        if choice != "auto":
            options.set(name, str(choice))  # the library knows the names
    options.rtol, options.atol = None if rtol is None else float(rtol), float(atol)
    if maxiter is not None:
        options.max_iterations = whole_number(maxiter, "maxiter", 0)
    if restart is not None:
        options.restart = whole_number(restart, "restart", 1)
    return options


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
    guess = None if x0 is None else Dense.vector(x0, "x0", order)
    dtype = float_type(b.dtype, *([] if a.dtype is None else [a.dtype]))
    if any(other and other.dtype is not None and other.dtype.kind == "c" for other in (m, guess)):
        dtype = float_type(dtype, np.dtype(np.complex64))
    place = Place(device, kind, *(other.kind for other in (a, m, guess) if other), *(modes.kinds if modes else ()))
    context = place.context()
    x = guess.copy_for(kind, dtype) if guess else kind.empty((order,), dtype)
    # A product with an operator may be dear, and a start from zero needs none.
    options.use_guess = guess is not None and (a.entries is not None or bool(x.any()))

    with contextlib.ExitStack() as held:
        bar = held.enter_context(progress_bar(progress, "solve", "iterations", "residual"))
        heard = 0

        def listener(iterations: int, residual: float) -> None:
            nonlocal heard
            if bar:
                bar(iterations, residual)
            if on_residual and iterations > heard:
                on_residual(np.float64(residual))
            heard = iterations

        r = _core.solve(
            context,
            *a.operands(context, kind, order, dtype),
            m.preconditioner(place, context, kind, order, dtype, held) if m else None,
            b.export(dtype),
            kind.export(x),
            options,
            *(modes.export() if modes else (None, None)),
            listener,
            None if on_iterate is None else lambda: on_iterate(kind.result(x)),
            on_residual is not None,
        )
    outcome = r.stop, r.iterations, r.relative_residual, np.array(r.history), Strategy(*r.strategy)
    hierarchy = hierarchy_of(r.hierarchy) if r.hierarchy.levels else None
    return SolveResult(kind.result(x), *outcome, report_of(r.factors), r.notes, r.scaled_residual, hierarchy)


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
    amg_options: Mapping[str, Setting] | None = None,
    restart: int = 30,
    sweeps: int | None = None,
    single_precision_factors: bool = False,
    shift: bool = True,
    check_scaled_residual: bool = True,
    device: str | None = None,
    progress: bool = False,
) -> SolveResult:
    """Solves A x = b, and chooses the method and the preconditioner unless you name them.

    It stops once |b - A x| is at most max(rtol |b|, atol), or after ``maxiter`` iterations, by default 1000 + 10 n.
    ``rtol`` is 1e-8 by default, or 1e-4 in single precision. With ``check_scaled_residual`` it also brings down the
    residual with the rows scaled to equal size, so that a few huge rows cannot hide the others, or says in ``.notes``
    that it could not. A failure is not raised: ask ``.converged``; x is then the best iterate. ``A`` and ``M``, which
    stands for the inverse of A, may also be operators or callables.

    ``method`` is "cg", "gmres" or "bicgstab", and ``precond`` "none", "jacobi", "ilu0", "ic0" or "amg"; a wrong name
    gets the library's whole list. ``ordering``, ``form``, ``sweeps``, ``single_precision_factors`` and ``shift`` say
    how incomplete factors are made and applied. ``coordinates``, ``near_nullspace`` and the dictionary ``amg_options``
    are as for `amg`, and either array chooses multigrid.

    >>> A = scipy.sparse.csr_array([[4.0, 1.0], [1.0, 3.0]])
    >>> result = trivet.solve(A, [6.0, 7.0], rtol=1e-10)
    >>> result.converged, result.strategy.precond, result.x.round(6)
    (True, 'ic0', array([1., 2.]))
    """
    options = options_for(Strategy(method, precond, ordering, form), rtol, atol, maxiter, restart)
    options.single_precision_factors, options.shift = bool(single_precision_factors), bool(shift)
    options.check_scaled_residual = bool(check_scaled_residual)
    if sweeps is not None:
        if form != "sweeps":
            raise ValueError("sweeps needs form='sweeps'")
        options.sweeps = whole_number(sweeps, "sweeps", 1, 2**30)
    if amg_options:
        options.amg = options_of(amg_options)
    modes = None if coordinates is None and near_nullspace is None else Modes(coordinates, near_nullspace)
    a = Operator(A, "A")
    return run(a, Dense.vector(b, "b", a.order), x0, M, options, device, progress, modes=modes)
