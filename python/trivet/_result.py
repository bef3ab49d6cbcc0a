"""What a solve returns."""

import dataclasses
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from . import _core
from ._amg import MultigridReport, hierarchy_of
from ._factor import FactorReport, report_of
from ._kinds import Array, Kind

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclasses.dataclass(frozen=True)
class LuReport:
    """What became of exact or threshold factors. Rows count from 0."""

    ordering: str
    #: In both factors together.
    entries: int
    #: Of the exact factors, from the pattern alone.
    predicted_entries: float
    #: A row that is zero, or exactly a combination of others.
    singular_row: int | None
    #: Once the rows and the columns of A are scaled to size 1.
    least_pivot: float


def lu_report_of(r: _core.LuReport) -> LuReport:
    return LuReport(r.ordering, r.entries, r.predicted_entries, r.singular_row, r.least_pivot)


class Strategy(NamedTuple):
    """How a system was solved. ``ordering`` and ``form`` stay "auto" where there are no factors."""

    method: str
    precond: str
    ordering: str
    form: str


@dataclasses.dataclass(frozen=True, eq=False)
class SolveResult:
    """What `solve` returns. For a block it tells of the column that fared worst, and ``columns`` of each."""

    x: Array
    #: "converged", "limit", "stagnation", "breakdown", "bad pivot" or "inaccurate".
    stop: str
    iterations: int
    #: |b - A x| / |b|, recomputed from x.
    relative_residual: float
    #: An estimate of the relative error in x, in the 2-norm, which errs on the high side. Infinite if nothing is known.
    error_estimate: float
    #: The relative residual at the start and after each iteration.
    history: np.ndarray[tuple[int], np.dtype[np.float64]] = dataclasses.field(repr=False)
    strategy: Strategy
    factors: FactorReport = dataclasses.field(repr=False)
    #: For people: the automatic choice, shifts, breakdowns and changes of method. They count rows from 1.
    notes: list[str]
    #: The relative residual with the rows of A scaled to equal size.
    scaled_residual: float = dataclasses.field(default=0.0, repr=False)
    #: If multigrid ran last.
    hierarchy: MultigridReport | None = dataclasses.field(default=None, repr=False)
    #: If "lu" or "ilut" ran last.
    lu: LuReport | None = dataclasses.field(default=None, repr=False)
    #: One result for each column of a block; empty for a vector.
    columns: "list[SolveResult]" = dataclasses.field(default_factory=list, repr=False)

    @property
    def converged(self) -> bool:
        """Whether the true residual meets the tolerance, and ``error_estimate`` its square root."""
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


def _of_column(x: Array, r: _core.SolveResult) -> SolveResult:
    outcome = r.stop, r.iterations, r.relative_residual, r.error_estimate, np.array(r.history), Strategy(*r.strategy)
    hierarchy = hierarchy_of(r.hierarchy) if r.hierarchy.levels else None
    lu = lu_report_of(r.lu) if r.lu.ordering != "auto" else None
    return SolveResult(x, *outcome, report_of(r.factors), r.notes, r.scaled_residual, hierarchy, lu)


def worst_of(results: list[_core.SolveResult]) -> _core.SolveResult:
    return max(results, key=lambda r: (r.stop != "converged", r.relative_residual))


def result_of(x: Array, kind: Kind, results: list[_core.SolveResult]) -> SolveResult:
    if x.ndim == 1:
        return _of_column(kind.result(x), results[0])
    whole = _of_column(kind.result(x), worst_of(results))
    columns = [_of_column(kind.result(x[:, j]), r) for j, r in enumerate(results)]
    notes = list(dict.fromkeys(note for column in columns for note in column.notes))
    iterations, error = max(r.iterations for r in results), max(r.error_estimate for r in results)
    return dataclasses.replace(whole, iterations=iterations, error_estimate=error, notes=notes, columns=columns)
