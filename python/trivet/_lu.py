"""Exact and threshold factors, under SciPy's names."""

import warnings
from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from . import _core
from ._amg import Setting, with_settings
from ._convert import as_csr
from ._kinds import HOST, Array, Matrix, float_type, kind_of
from ._operands import Dense, Sparse
from ._plan import Preconditioner
from ._result import LuReport, lu_report_of
from ._solve import solve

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


class LuFactors(Preconditioner):
    """What `splu` and `spilu` return: SciPy's ``SuperLU``, and the operator M^-1 that any solver takes as ``M``.

    The factors are made on the CPU, and applied where the data is. ``L``, ``U``, ``perm_r`` and ``perm_c`` are as in
    SciPy, and are SciPy's and NumPy's arrays wherever the factors are.
    """

    _takes_blocks = True

    def __init__(self, A: Matrix, *, exact: bool = True, device: str | None = None, **settings: Setting) -> None:
        # The library orders the rows and pivots in them. Whoever names the natural order means that of the columns.
        self._exact, self._flipped = exact, settings.get("ordering") == "natural"
        self._options = with_settings(_core.LuOptions(), settings)
        super().__init__(A, device)
        self._check()

    def _analyse(self, a: _core.Matrix) -> None:
        self._factors = _core.PivotedFactors.analyse(a, self._exact, self._flipped, self._options)
        self._map = self._factors.map

    def _refresh(self, a: _core.Matrix) -> None:
        self._factors.update(a)

    def _multiply(self, b: object, x: object, op: _core.Op) -> None:
        self._factors.solve(b, x, op)

    def _times(self, b: Array, op: _core.Op) -> Array:
        if not self._flipped:
            return super()._times(b, op)
        if op == _core.Op.C:
            # PyTorch's conj() only marks a tensor. The product is a plain one.
            return super()._times(Dense(b, "b", 1, 2).array.conj(), _core.Op.N).conj() * 1
        return super()._times(b, _core.Op.T if op == _core.Op.N else _core.Op.N)

    def _check(self) -> None:
        if (row := self.report.singular_row) is not None:
            line = "column" if self._flipped else "row"
            raise SingularError(f"Factor is exactly singular: {line} {row} is zero, or a combination of other {line}s")

    @property
    def report(self) -> LuReport:
        """The ordering, and the entries that the factors have and were predicted to have."""
        with self._home.lock:
            return lu_report_of(self._factors.report())

    @property
    def nnz(self) -> int:
        """The entries of L and U."""
        return self.report.entries + self.shape[0]

    def _ranks(self) -> list[Array]:
        orders = np.empty((2, self.shape[0]), np.int32)
        with self._home.lock:
            self._factors.orders(*orders)
        return [order.argsort().astype(np.int32) for order in orders[:: -1 if self._flipped else 1]]

    @property
    def perm_r(self) -> Array:
        """Row i of A is row ``perm_r[i]`` of L U."""
        return self._ranks()[0]

    @property
    def perm_c(self) -> Array:
        """Column j of A is column ``perm_c[j]`` of L U."""
        return self._ranks()[1]

    def _triangles(self) -> tuple[Matrix, Matrix]:
        with self._home.lock:
            lower, upper = (
                as_csr(self._factors.triangle(part), HOST, self.dtype, np.dtype(np.int32)) for part in (True, False)
            )
        upper = upper + scipy.sparse.eye_array(self.shape[0], dtype=self.dtype)
        if self._flipped:
            return upper.T, lower.T
        pivots = lower.diagonal()
        lower.data /= pivots[lower.indices]
        lower.setdiag(1)
        return lower, scipy.sparse.diags_array(pivots) @ upper

    @property
    def L(self) -> Matrix:  # noqa: N802
        """With a diagonal of ones."""
        return scipy.sparse.csc_array(self._triangles()[0]).sorted_indices()

    @property
    def U(self) -> Matrix:  # noqa: N802
        """With the pivots."""
        return scipy.sparse.csc_array(self._triangles()[1]).sorted_indices()

    def solve(self, rhs: Array, trans: Literal["N", "T", "H", "C"] = "N") -> Array:
        """op(L U)^-1 rhs, with the permutations, for a vector or for each column of a matrix."""
        if trans not in ("N", "T", "H", "C"):
            raise ValueError(f"trans is {trans!r}; use 'N', 'T' or 'H'")
        return self._times(rhs, _core.Op["C" if trans == "H" else trans])

    def update(self, values: Array | Matrix) -> None:
        """Factors a new matrix, or new values in the order of ``A.data``, and keeps the ordering if it can."""
        self._update(values)
        self._check()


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
    """The exact factors of A, as ``scipy.sparse.linalg.splu``. A may have any format.

    The ordering is chosen from the matrix unless ``permc_spec`` names one; "METIS_AT_PLUS_A" is nested dissection.
    ``relax`` and ``panel_size`` are chosen always. An exactly singular A raises an error that is both a
    ``RuntimeError`` and a ``LinAlgError``, and factors that would not fit raise ``MemoryError`` before they are begun.

    >>> factors = trivet.splu(scipy.sparse.csc_array([[0.0, 1.0], [2.0, 3.0]]))
    >>> factors.solve(np.array([2.0, 8.0]))
    array([1., 2.])
    """
    return LuFactors(A, exact=True, device=device, **_settings(permc_spec, options, pivot_threshold=diag_pivot_thresh))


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
    """Factors without their small entries, as ``scipy.sparse.linalg.spilu``. The rule is always "basic,area".

    A pivot that dropping has made zero is replaced by a small one, where SciPy raises an error.

    >>> A = scipy.sparse.csc_array([[0.0, 1.0], [2.0, 3.0]])
    >>> x, info = trivet.gmres(A, np.array([2.0, 8.0]), M=trivet.spilu(A))
    >>> x.round(6), info
    (array([1., 2.]), 0)
    """
    named = {"drop_tolerance": drop_tol, "fill_factor": fill_factor, "pivot_threshold": diag_pivot_thresh}
    return LuFactors(A, exact=False, device=device, **_settings(permc_spec, options, **named))


def factorized(A: Matrix, *, device: str | None = None) -> Callable[[Array], Array]:
    """A function that solves with the exact factors of A, as ``scipy.sparse.linalg.factorized``.

    >>> trivet.factorized(scipy.sparse.csc_array([[2.0, 0.0], [1.0, 4.0]]))(np.array([2.0, 9.0]))
    array([1., 2.])
    """
    return splu(A, device=device).solve


def spsolve(
    A: Matrix, b: Array, permc_spec: str | None = None, use_umfpack: bool = True, *, device: str | None = None
) -> Array:
    """Solves A x = b by exact factors and refinement, as ``scipy.sparse.linalg.spsolve``. `solve` may be far faster.

    As in SciPy, an exactly singular A gives ``MatrixRankWarning`` and NaNs, and a sparse b of several columns gives a
    sparse x. An x that leaves a large residual comes with that warning too.

    >>> trivet.spsolve(scipy.sparse.csr_array([[0.0, 1.0], [2.0, 3.0]]), np.array([2.0, 8.0])).round(6)
    array([1., 2.])
    """
    a, sparse = Sparse.of(A), hasattr(b, "toarray")
    right = Dense(b.toarray() if sparse else b, "b", 1, 2)
    epsilon = float(np.finfo(float_type(a.dtype, right.dtype)).eps)
    settings = _settings(permc_spec, None)
    r = solve(a, right.array if sparse else b, rtol=16 * epsilon, precond="lu", lu_options=settings, device=device)
    singular = r.lu is not None and r.lu.singular_row is not None
    if singular or r.relative_residual > epsilon ** (1 / 3):
        message = (
            "; ".join(r.notes) or f"A is so ill-conditioned that the relative residual is {r.relative_residual:.2g}"
        )
        warnings.warn(message, scipy.sparse.linalg.MatrixRankWarning, stacklevel=2)
    x = r.x * np.nan if singular else r.x
    if not sparse or x.ndim == 1:
        return x
    solution = kind_of(x).sparsify(x).tocsc()
    return scipy.sparse.csc_matrix(solution) if scipy.sparse.isspmatrix(A) else solution
