"""Exact and threshold factors, under SciPy's names."""

import abc
import functools
import math
import sys
import warnings
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from . import _core
from ._amg import Setting, with_settings
from ._convert import as_csr
from ._factorize import DirectPlan, Trans, operation_of
from ._kinds import HOST, Array, DType, Kind, Matrix, float_type, kind_of
from ._operands import Dense, Sparse
from ._place import Place
from ._plan import Preconditioner
from ._result import LuReport, lu_report_of

_ORDERINGS = {
    "NATURAL": "natural",
    "COLAMD": "row_minimum_degree",
    "MMD_ATA": "row_minimum_degree",
    "MMD_AT_PLUS_A": "minimum_degree",
    "METIS_AT_PLUS_A": "nested_dissection",
}
_OPTIONS = {"DiagPivotThresh": "pivot_threshold", "ILU_DropTol": "drop_tolerance", "ILU_FillFactor": "fill_factor"}
#: SuperLU's options that trivet settles itself.
_IGNORED = """Fact Equil Trans IterRefine PivotGrowth ConditionNumber PrintStat RowPerm SymmetricMode PanelSize Relax
    ReplaceTinyPivot SolveInitialized RefineInitialized ILU_DropRule ILU_FillTol ILU_MILU ILU_Norm"""
#: The backward error that SciPy's names refine to, in units of eps. Computing a residual leaves about so much.
_EPSILONS = 8
#: The numbers in one dense block of a sparse b's columns, on a CPU and on a GPU.
_BLOCK_ON_CPU, _BLOCK_ON_GPU = 2**17, 2**24


class SingularError(np.linalg.LinAlgError, RuntimeError):
    """A is exactly singular. SciPy raises RuntimeError for that."""


def _settings(permc_spec: str | None, options: Mapping[str, Setting] | None, **named: Setting) -> dict[str, Setting]:
    for name, value in (options or {}).items():
        if name == "ColPerm":
            permc_spec = str(value)
        elif name in _OPTIONS:
            named[_OPTIONS[name]] = value
        elif name not in _IGNORED.split():
            raise TypeError(f"SuperLU has no option {name!r}")
    if permc_spec is not None and permc_spec.upper() not in _ORDERINGS:
        raise ValueError(f"permc_spec is {permc_spec!r}; use {', '.join(_ORDERINGS)}")
    return {"ordering": permc_spec and _ORDERINGS[permc_spec.upper()], **named}


def _direct_options(dtype: DType, settings: Mapping[str, Setting]) -> _core.FactorizeOptions:
    as_scipy = {"tolerance": _EPSILONS * float(np.finfo(dtype).eps), "accept_nearly_singular": True}
    return with_settings(_core.FactorizeOptions(), {**as_scipy, **settings})


def _singular(row: int, line: str = "row") -> str:
    return f"exactly singular: {line} {row} is zero, or a combination of other {line}s"


class _Triangles(NamedTuple):
    """Entry (i, j) of L U is A[rows[i], columns[j]]. L has a diagonal of ones."""

    lower: Matrix
    upper: Matrix
    rows: Array
    columns: Array


class LuFactors(Preconditioner):
    """What `splu` and `spilu` return: SciPy's ``SuperLU``, and the operator M^-1 that any solver takes as ``M``.

    ``L``, ``U``, ``perm_r`` and ``perm_c`` are as in SciPy. They are copied out when one is first read, and are
    SciPy's and NumPy's arrays wherever the factors are.
    """

    _exported: _Triangles | None = None
    _line = "row"

    @property
    @abc.abstractmethod
    def report(self) -> LuReport:
        """The ordering, and the entries that the factors have and were predicted to have."""

    @abc.abstractmethod
    def _export(self) -> _Triangles: ...

    @abc.abstractmethod
    def _solve(self, b: Array, op: _core.Op) -> Array: ...

    def _take(self, new: Sparse) -> None:
        self._exported = None
        super()._take(new)

    def _check(self) -> None:
        if (row := self.report.singular_row) is not None:
            raise SingularError(f"Factor is {_singular(row, self._line)}")

    def _triangles(self) -> _Triangles:
        with self._home.lock:
            self._exported = self._exported or self._export()
            return self._exported

    @property
    def nnz(self) -> int:
        """The entries of L and U, with the zeros that their dense blocks store."""
        return self.report.entries + self.shape[0]

    @property
    def perm_r(self) -> Array:
        """Row i of A is row ``perm_r[i]`` of L U."""
        return self._triangles().rows.argsort().astype(np.int32)

    @property
    def perm_c(self) -> Array:
        """Column j of A is column ``perm_c[j]`` of L U."""
        return self._triangles().columns.argsort().astype(np.int32)

    @property
    def L(self) -> Matrix:  # noqa: N802
        """With a diagonal of ones."""
        return scipy.sparse.csc_array(self._triangles().lower).sorted_indices()

    @property
    def U(self) -> Matrix:  # noqa: N802
        """With the pivots."""
        return scipy.sparse.csc_array(self._triangles().upper).sorted_indices()

    def solve(self, rhs: Array, trans: Trans = "N") -> Array:
        """op(L U)^-1 rhs, with the permutations, for a vector or for each column of a matrix. `splu` refines it."""
        return self._solve(rhs, operation_of(trans))

    def update(self, values: Array | Matrix) -> None:
        """Factors a new matrix, or new values in the order of ``A.data``, and keeps the ordering if it can."""
        self._update(values)
        self._check()


class ThresholdFactors(LuFactors):
    _takes_blocks = True

    def __init__(self, A: Matrix, device: str | None, settings: Mapping[str, Setting]) -> None:
        # The library orders the rows and pivots in them. Whoever names the natural order means that of the columns.
        self._flipped = self._reads_pattern = settings.get("ordering") == "natural"
        self._line = "column" if self._flipped else "row"
        self._options = with_settings(_core.LuOptions(), settings)
        super().__init__(A, device)
        self._check()

    def _analyse(self, a: _core.Matrix) -> None:
        self._factors = _core.ThresholdFactors.analyse(a, self._flipped, self._options)
        self._map = self._factors.map

    def _refresh(self, a: _core.Matrix) -> None:
        self._factors.update(a)

    def _multiply(self, b: object, x: object, op: _core.Op) -> None:
        self._factors.solve(b, x, op)

    def _solve(self, b: Array, op: _core.Op) -> Array:
        return self._times(b, op)

    @property
    def report(self) -> LuReport:
        with self._home.lock:
            return lu_report_of(self._factors.report())

    def _export(self) -> _Triangles:
        rows, columns = np.empty((2, self.shape[0]), np.int32)
        self._factors.orders(rows, columns)
        lower, upper = (as_csr(self._factors.triangle(part), HOST, self.dtype, rows.dtype) for part in (True, False))
        upper = upper + scipy.sparse.eye_array(self.shape[0], dtype=self.dtype)
        if self._flipped:
            return _Triangles(upper.T, lower.T, columns, rows)
        pivots = lower.diagonal()
        lower.data /= pivots[lower.indices]
        lower.setdiag(1)
        return _Triangles(lower, scipy.sparse.diags_array(pivots) @ upper, rows, columns)


class ExactFactors(DirectPlan, LuFactors):
    #: For the natural order, a copy of A.
    _matrix: Sparse | None = None

    def __init__(self, A: Matrix, device: str | None, settings: Mapping[str, Setting]) -> None:
        self._settings = settings
        super().__init__(A, device, _direct_options(float_type(Sparse.of(A).dtype), settings))
        self._keep_matrix()
        self._check()

    def _take(self, new: Sparse) -> None:
        super()._take(new)
        self._keep_matrix()

    def _keep_matrix(self) -> None:
        if self._settings.get("ordering") == "natural":
            a = self._source
            self._matrix = a.with_data(a.kind.cast(a.data, self.dtype, fresh=True))

    @property
    def report(self) -> LuReport:
        with self._home.lock:
            r = self._factors.report()
        entries, predicted = (n if r.kind == "lu" else 2 * n - self.shape[0] for n in (r.entries, r.predicted_entries))
        return LuReport(r.ordering, entries, predicted, r.singular_row if r.exactly_singular else None, r.least_pivot)

    def _export(self) -> _Triangles:
        if self._matrix is not None:
            # Fronts regroup the columns. Elimination one by one keeps them in place, as the caller counts on.
            whole = {**self._settings, "drop_tolerance": 0, "fill_factor": math.inf}
            return ThresholdFactors(self._matrix, self.device, whole)._export()
        rows, columns = np.empty((2, self.shape[0]), np.int32)
        parts = [as_csr(m, HOST, self.dtype, np.dtype(np.int64)) for m in self._factors.triangles(rows, columns)]
        for m in parts:
            if m.nnz < 2**31:
                m.indptr, m.indices = m.indptr.astype(np.int32), m.indices.astype(np.int32)
        return _Triangles(parts[0], parts[1], rows, columns)


def splu(
    A: Matrix,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: Mapping[str, Setting] | None = None,
    *,
    device: str | None = None,
) -> LuFactors:
    """The factors of `factorize`, as ``scipy.sparse.linalg.splu``. A may have any format.

    The ordering is chosen from the matrix unless ``permc_spec`` names one; "METIS_AT_PLUS_A" is nested dissection.
    ``relax`` and ``panel_size`` are chosen always. An exactly singular A raises an error that is both a
    ``RuntimeError`` and a ``LinAlgError``, and factors that would not fit raise ``MemoryError`` before they are begun.

    >>> factors = trivet.splu(scipy.sparse.csc_array([[0.0, 1.0], [2.0, 3.0]]))
    >>> factors.solve(np.array([2.0, 8.0]))
    array([1., 2.])
    """
    return ExactFactors(A, device, _settings(permc_spec, options, pivot_threshold=diag_pivot_thresh))


def spilu(
    A: Matrix,
    drop_tol: float | None = None,
    fill_factor: float | None = None,
    drop_rule: str | None = None,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: Mapping[str, Setting] | None = None,
    *,
    device: str | None = None,
) -> LuFactors:
    """Factors without their small entries, as ``scipy.sparse.linalg.spilu``. ``drop_rule`` is not used.

    A pivot that dropping has made zero is replaced by a small one, where SciPy raises an error.

    >>> A = scipy.sparse.csc_array([[0.0, 1.0], [2.0, 3.0]])
    >>> x, info = trivet.gmres(A, np.array([2.0, 8.0]), M=trivet.spilu(A))
    >>> x.round(6), info
    (array([1., 2.]), 0)
    """
    named = {"drop_tolerance": drop_tol, "fill_factor": fill_factor, "pivot_threshold": diag_pivot_thresh}
    return ThresholdFactors(A, device, _settings(permc_spec, options, **named))


def factorized(A: Matrix, *, device: str | None = None) -> Callable[[Array], Array]:
    """A function that solves with the exact factors of A, as ``scipy.sparse.linalg.factorized``.

    >>> trivet.factorized(scipy.sparse.csc_array([[2.0, 0.0], [1.0, 4.0]]))(np.array([2.0, 9.0]))
    array([1., 2.])
    """
    return splu(A, device=device).solve


@functools.cache
def _one_solve_options(dtype: DType, permc_spec: str | None) -> _core.FactorizeOptions:
    return _direct_options(dtype, _settings(permc_spec, None, one_solve=True))


class _Once:
    """Factors for one call. Where there are none, or they fail, x is NaNs and `trouble` says why."""

    def __init__(self, a: Sparse, context: _core.Context, dtype: DType, permc_spec: str | None) -> None:
        self._dtype, self._failure = dtype, ""
        options, matrix = _one_solve_options(dtype, permc_spec), a.load(context, dtype)
        try:
            self._factors = _core.Factorization.analyse(matrix, options, None, None)
        except ValueError:
            if (abs(a.data) < math.inf).all():
                raise
            self._failure = "Matrix is exactly singular: it holds NaN or Inf"

    def solve(self, b: Dense) -> Array:
        x = b.like(self._dtype)
        if not self._failure:
            try:
                self._factors.solve(b.export_columns(self._dtype), b.kind.export(x), _core.Op.N, True)
            except np.linalg.LinAlgError as error:
                r = self._factors.report()
                exactly = r.exactly_singular and r.singular_row is not None
                self._failure = f"Matrix is {_singular(r.singular_row or 0)}" if exactly else str(error)
        if self._failure:
            x[...] = math.nan
        return x

    def trouble(self) -> str:
        if self._failure or (row := self._factors.report().singular_row) is None:
            return self._failure
        return f"Matrix is singular to working precision: row {row} is nearly a combination of other rows"


def _sparse_solution(solve: Callable[[Dense], Array], b: Matrix, kind: Kind, dtype: DType) -> Matrix:
    """By a few columns at a time, so that the memory follows the entries of x. Returns its transpose, as CSR."""
    columns = b.T.tocsr()
    width = max(1, (_BLOCK_ON_CPU if kind.ordinal is None else _BLOCK_ON_GPU) // max(1, b.shape[0]))
    blocks = [
        kind.sparsify(solve(Dense(kind.cast(columns[first : first + width].toarray(), dtype).T, "b", 2)).T)
        for first in range(0, max(1, b.shape[1]), width)
    ]
    stack = scipy.sparse.vstack if kind.ordinal is None else sys.modules["cupyx.scipy.sparse"].vstack
    return stack(blocks, format="csr")


def spsolve(
    A: Matrix, b: Array, permc_spec: str | None = None, use_umfpack: bool = True, *, device: str | None = None
) -> Array:
    """Solves A x = b by exact factors and refinement, as ``scipy.sparse.linalg.spsolve``. `solve` may be far faster.

    As in SciPy, an A that is exactly singular or not finite gives ``MatrixRankWarning`` and NaNs, one column gives a
    vector, and a sparse b of several gives a sparse x. Where A is singular only to working precision, x comes with that
    warning too.

    >>> trivet.spsolve(scipy.sparse.csr_array([[0.0, 1.0], [2.0, 3.0]]), np.array([2.0, 8.0])).round(6)
    array([1., 2.])
    """
    a, sparse = Sparse.of(A), hasattr(b, "toarray")
    if sparse and b.shape[1:] in [(), (1,)]:
        b, sparse = b.toarray(), False
    if sparse:
        kind, dtype = kind_of(b), float_type(a.dtype, b.dtype)
    else:
        right = Dense(b, "b", 1, 2)
        b = right.array = right.array[:, 0] if right.array.shape[1:] == (1,) else right.array
        kind, dtype = right.kind, float_type(a.dtype, right.dtype)
    if b.shape[0] != a.shape[0]:
        raise ValueError(f"b has the shape {tuple(b.shape)}, but needs {a.shape[0]} rows")

    once = _Once(a, Place(device, a.kind, kind).context(), dtype, permc_spec)
    if not sparse:
        x = kind.result(once.solve(right))
    else:
        x = _sparse_solution(once.solve, b, kind, dtype).T.asformat("csr" if a.format == "csr" else "csc")
        x = kind.sparse((x.format, x.indptr, x.indices, x.data), x.shape, A)
    if trouble := once.trouble():
        warnings.warn(trouble, scipy.sparse.linalg.MatrixRankWarning, stacklevel=2)
    return x
