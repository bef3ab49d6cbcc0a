"""Incomplete factorisations."""

import dataclasses
from typing import Literal

import numpy as np

from . import _core
from ._convert import as_csr
from ._kinds import Array, Matrix
from ._operands import operation, whole_number
from ._plan import Preconditioner


@dataclasses.dataclass(frozen=True)
class FactorReport:
    """What became of a factorisation. Rows count from 0."""

    #: The diagonal grew by this share of itself; for ILU(0), of each row's largest entry.
    shift: float
    #: The first row of A itself whose pivot is not finite, lost to rounding or, for IC(0), negative.
    bad_pivot: int | None
    #: The first row that stores no diagonal entry.
    missing_diagonal: int | None
    #: False if a bad pivot remains.
    usable: bool
    #: Sweeps were asked for, but diverge, so substitution applies the factors.
    sweeps_diverge: bool


def report_of(r: _core.FactorReport) -> FactorReport:
    return FactorReport(r.shift, r.bad_pivot, r.missing_diagonal, r.usable, r.sweeps_diverge)


class IncompleteFactor(Preconditioner):
    """What `ilu0` and `ic0` return: the operator M^-1, which trivet's, SciPy's and CuPy's solvers take as ``M``."""

    def __init__(
        self,
        A: Matrix,
        kind: Literal["ilu0", "ic0"],
        *,
        sweeps: int = 0,
        single_precision: bool = False,
        shift: bool = True,
        device: str | None = None,
    ) -> None:
        if kind not in ("ilu0", "ic0"):
            raise ValueError(f"kind is {kind!r}; use 'ilu0' or 'ic0'")
        count = whole_number(sweeps, "sweeps", 0, 2**30)
        self._choices = kind == "ic0", count, bool(single_precision), bool(shift)
        super().__init__(A, device)
        self._check()

    def _analyse(self, a: _core.Matrix) -> None:
        self._factors = _core.Factors.analyse(a, *self._choices)
        self._map = self._factors.map

    def _refresh(self, a: _core.Matrix) -> None:
        self._factors.update(a)

    def _multiply(self, b: object, x: object, op: _core.Op) -> None:
        self._factors.solve(b, x, op)

    def _check(self) -> None:
        if not (report := self.report).usable:
            raise np.linalg.LinAlgError(f"the incomplete factors do not exist: row {report.bad_pivot} has a bad pivot")

    @property
    def report(self) -> FactorReport:
        """Whether the diagonal had to be shifted, and why."""
        with self._home.lock:
            return report_of(self._factors.report())

    def update(self, values: Array | Matrix) -> None:
        """Factors a new matrix, or new values in the order of ``A.data``, as `TriangularSolver.update` takes them."""
        self._update(values)
        self._check()

    def factors(self) -> Matrix:
        """A copy as one CSR matrix. ILU(0) has L left of the diagonal and U in the rest. IC(0) has L up to it."""
        with self._home.lock:
            source = self._source
            self._home.follow(source.kind)
            return as_csr(self._factors.stored(), source.kind, self.dtype, source.index_type)

    def solve(self, b: Array, trans: Literal["N", "T", "C"] = "N") -> Array:
        """op(M)^-1 b, for a vector or for each column of a matrix."""
        return self._times(b, operation(trans))


def ilu0(
    A: Matrix, *, sweeps: int = 0, single_precision: bool = False, shift: bool = True, device: str | None = None
) -> IncompleteFactor:
    """The incomplete LU factorisation without fill, as a preconditioner.

    The factors are applied by substitution, or by so many Jacobi ``sweeps``, and may be rounded to
    ``single_precision``. After a bad pivot the diagonal is enlarged, as ``.report`` tells; without ``shift``, that
    raises ``LinAlgError``.

    >>> A = scipy.sparse.csr_array([[4.0, 1.0], [2.0, 3.0]])
    >>> trivet.ilu0(A).factors().toarray()
    array([[4. , 1. ],
           [0.5, 2.5]])
    """
    return IncompleteFactor(A, "ilu0", sweeps=sweeps, single_precision=single_precision, shift=shift, device=device)


def ic0(
    A: Matrix, *, sweeps: int = 0, single_precision: bool = False, shift: bool = True, device: str | None = None
) -> IncompleteFactor:
    """The incomplete Cholesky factorisation without fill, from the lower triangle. The options are those of `ilu0`.

    >>> A = scipy.sparse.csr_array([[4.0, 1.0], [1.0, 3.0]])
    >>> x, info = scipy.sparse.linalg.cg(A, np.array([6.0, 7.0]), M=trivet.ic0(A))
    >>> x.round(6), info
    (array([1., 2.]), 0)
    """
    return IncompleteFactor(A, "ic0", sweeps=sweeps, single_precision=single_precision, shift=shift, device=device)
