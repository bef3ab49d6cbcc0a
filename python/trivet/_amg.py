"""Algebraic multigrid."""

import abc
import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from . import _core
from ._kinds import Array, DType, Kind, Matrix, float_type
from ._operands import Dense, Sparse
from ._plan import Preconditioner

Setting: TypeAlias = str | float | None


class Level(NamedTuple):
    rows: int
    entries: int
    #: "exact" on a level that is solved exactly.
    smoother: str
    sweeps: int


@dataclasses.dataclass(frozen=True)
class MultigridReport:
    """A hierarchy. It prints as a table."""

    #: From the finest.
    levels: list[Level]
    #: "classical" or "aggregation".
    coarsening: str
    #: The unknowns of a node.
    block_size: int
    #: How many vectors interpolation reproduces.
    near_nullspace: int
    #: Whether trivet's own solvers run the cycle in it.
    single_precision: bool
    #: The rows of all levels over those of the finest.
    grid_complexity: float
    #: The same for their entries.
    operator_complexity: float
    _table: str = dataclasses.field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._table


def hierarchy_of(r: _core.AmgReport) -> MultigridReport:
    choices = r.coarsening, r.block_size, r.near_nullspace, r.single_precision
    levels = [Level(*level) for level in r.levels]
    return MultigridReport(levels, *choices, r.grid_complexity, r.operator_complexity, r.table.rstrip())


_Options = TypeVar("_Options", _core.AmgOptions, _core.SchurOptions, _core.LuOptions, _core.FactorizeOptions)


def with_settings(options: _Options, settings: Mapping[str, Setting]) -> _Options:
    """The library knows the names and checks the values."""
    for name, value in settings.items():
        if value is not None:
            options.set(name, str(value).lower() if isinstance(value, bool | np.bool_) else str(value))
    return options


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Setting]:
    flat: dict[str, Setting] = {}
    for name, value in settings.items():
        flat |= _flattened(value, f"{prefix}{name}_") if isinstance(value, Mapping) else {prefix + name: value}
    return flat


def schur_settings(options: Mapping[str, Any]) -> _core.SchurOptions:
    """All but the arrays, which `Modes` takes."""
    settings = {name: value for name, value in options.items() if name not in ("fields", "matrix")}
    return with_settings(_core.SchurOptions(), _flattened(settings))


class Modes:
    """What a caller tells of the motions that cost little energy, or none, and of a saddle point's fields.

    A vector counts as one column.
    """

    def __init__(
        self,
        coordinates: Array | None = None,
        near_nullspace: Array | None = None,
        nullspace: Array | None = None,
        schur_options: Mapping[str, Any] | None = None,
    ) -> None:
        fields, matrix = ((schur_options or {}).get(name) for name in ("fields", "matrix"))
        named = {"coordinates": coordinates, "near_nullspace": near_nullspace, "nullspace": nullspace, "fields": fields}
        dense = [None if x is None else Dense(x, name, 1, 2) for name, x in named.items()]
        *self._arrays, self.nullspace, self._fields = dense
        self._matrix = None if matrix is None else Sparse.of(matrix, "matrix")
        self.kinds: list[Kind] = [self._matrix.kind] if self._matrix else []
        for x in filter(None, dense):
            x.array = x.array[:, None] if x.array.ndim == 1 else x.array
            self.kinds.append(x.kind)

    def export(self) -> tuple[object, object]:
        coordinates, vectors = (x and x.export_matrix(float_type(x.dtype)) for x in self._arrays)
        return coordinates, vectors

    def export_schur(self, context: _core.Context, dtype: DType) -> tuple[object, _core.Matrix | None]:
        if self._matrix and self._matrix.dtype.kind == "c" and dtype.kind != "c":
            raise TypeError("matrix is complex, but the system is real")
        fields = self._fields and self._fields.export_matrix(float_type(self._fields.dtype))
        return fields, self._matrix.load(context, dtype) if self._matrix else None

    def export_all(
        self, context: _core.Context, dtype: DType
    ) -> tuple[object, object, object, object, _core.Matrix | None]:
        if self.nullspace and self.nullspace.dtype.kind == "c" and dtype.kind != "c":
            raise TypeError("nullspace is complex, but the system is real")
        return (
            *self.export(),
            self.nullspace and self.nullspace.export_matrix(dtype),
            *self.export_schur(context, dtype),
        )


class Cycle(Preconditioner):
    """What `Multigrid` and `SchurPreconditioner` share."""

    @abc.abstractmethod
    def _set_up(self, a: _core.Matrix) -> _core.Multigrid: ...

    def _analyse(self, a: _core.Matrix) -> None:
        self._cycle = self._set_up(a)
        self._map = self._cycle.map

    def _refresh(self, a: _core.Matrix) -> None:
        self._cycle.update(a)

    def _multiply(self, b: object, x: object, op: _core.Op) -> None:
        self._cycle.apply(b, x, op != _core.Op.N)

    def _report(self) -> tuple[bool, list[str], _core.AmgReport]:
        with self._home.lock:
            return self._cycle.report()

    def _check(self) -> None:
        usable, notes, _ = self._report()
        if not usable:
            raise np.linalg.LinAlgError("; ".join(notes))

    @property
    def report(self) -> MultigridReport:
        """The levels, their sizes and the complexities."""
        return hierarchy_of(self._report()[2])

    @property
    def notes(self) -> list[str]:
        """For people: whatever was unusual in the set-up. They count rows from 1."""
        return self._report()[1]

    def update(self, values: Array | Matrix) -> None:
        """Takes a new matrix, or new values in the order of ``A.data``, as `TriangularSolver.update` does.

        The hierarchy is kept unless the pattern changes. After a large change of the values a new one may serve better.
        """
        self._update(values)
        self._check()


class Multigrid(Cycle):
    """What `amg` returns: one cycle as the operator M^-1, which trivet's, SciPy's and CuPy's solvers take as ``M``."""

    _takes_blocks = True

    def __init__(
        self,
        A: Matrix,
        *,
        coordinates: Array | None = None,
        near_nullspace: Array | None = None,
        device: str | None = None,
        **options: Setting,
    ) -> None:
        self._options, self._modes = with_settings(_core.AmgOptions(), options), Modes(coordinates, near_nullspace)
        super().__init__(A, device, *self._modes.kinds)
        self._check()

    def _set_up(self, a: _core.Matrix) -> _core.Multigrid:
        return _core.Multigrid.analyse(a, self._options, *self._modes.export())

    def __repr__(self) -> str:
        return f"Multigrid on {self.device}, {self.dtype}: {self.report}"


def amg(
    A: Matrix,
    *,
    coordinates: Array | None = None,
    near_nullspace: Array | None = None,
    device: str | None = None,
    **options: Setting,
) -> Multigrid:
    """Algebraic multigrid as a preconditioner, set up once for many solves. It needs no settings.

    For elasticity give ``coordinates``, one row a node, with the unknowns of each node numbered together. Or give
    ``near_nullspace``: vectors that A nearly annihilates, one a column. A matrix that multigrid cannot serve raises
    ``LinAlgError`` with the reason.

    ``options`` override what is otherwise chosen from the matrix: ``block_size``, ``coarsening`` ("classical" or
    "aggregation"), ``smoother`` ("jacobi", "chebyshev" or "ilu0"), ``sweeps``, ``strength`` (0 to 1), ``max_levels``,
    ``coarse_rows`` and ``single_precision``. Without the last, the cycle has A's precision, as other libraries' solvers
    need, and only trivet's own may run it in single precision.

    >>> A = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(10_000, 10_000))
    >>> M = trivet.amg(A)
    >>> M.report.levels[0].rows, M.report.coarsening
    (10000, 'classical')
    >>> x, info = scipy.sparse.linalg.cg(A, np.ones(10_000), M=M, maxiter=30)
    >>> info
    0
    """
    return Multigrid(A, coordinates=coordinates, near_nullspace=near_nullspace, device=device, **options)
