"""The sparse direct solver."""

import dataclasses
from typing import Literal, NamedTuple

import numpy as np

from . import _core
from ._amg import Setting, with_settings
from ._kinds import Array, Matrix
from ._operands import Dense, Sparse
from ._plan import Preconditioner
from ._progress import progress_bar

Trans = Literal["N", "T", "H", "C", "n", "t", "h", "c"]
_OPERATIONS = {"N": _core.Op.N, "T": _core.Op.T, "H": _core.Op.C, "C": _core.Op.C}
_OPERATIONS |= {name.lower(): operation for name, operation in _OPERATIONS.items()}


def operation_of(trans: Trans) -> _core.Op:
    if trans not in _OPERATIONS:
        raise ValueError(f"trans is {trans!r}; use 'N', 'T' or 'H'")
    return _OPERATIONS[trans]


class Inertia(NamedTuple):
    """The numbers of eigenvalues of each sign. Those that are zero to working precision count as zero."""

    positive: int
    negative: int
    zero: int


class LogDeterminant(NamedTuple):
    """As from ``numpy.linalg.slogdet``: the determinant is ``sign * exp(logabsdet)``."""

    sign: float | complex
    logabsdet: float


@dataclasses.dataclass(frozen=True)
class FactorizationReport:
    """What became of a factorisation, and of the last solve with it. Rows count from 0."""

    #: "cholesky", "ldl" or "lu".
    kind: str
    #: Whether A = A^H. Symmetric factors of a complex matrix that is not are those of A = A^T.
    hermitian: bool
    #: "auto" for the caller's own.
    ordering: str
    #: Those that are stored: of L, and for "lu" of U too.
    entries: int
    #: Before any pivot was delayed.
    predicted_entries: int
    #: The real operations of one factorisation, and the most memory that it takes.
    flops: float
    bytes: float
    two_by_two_pivots: int
    #: Pivots that were too small, and were replaced. Refinement makes up for them.
    perturbed_pivots: int
    #: Whether the pivots come from threshold pivoting on the present values, because the planned ones failed.
    pivoted: bool
    #: Once A is scaled to size 1.
    least_pivot: float
    least_pivot_row: int
    #: A row that is zero or a combination of others, if A is singular to working precision.
    singular_row: int | None
    #: An estimate of the number of such rows.
    rank_deficiency: int
    #: Whether a pivot was exactly zero, or the pattern leaves a row without one.
    exactly_singular: bool
    #: Of the worst column of the last solve: the componentwise backward error, and the steps of refinement.
    backward_error: float
    refinements: int


class DirectPlan(Preconditioner):
    """What `factorize` and `splu` share. As ``M`` it is one linear map, with no refinement."""

    _takes_blocks = True

    def __init__(
        self,
        A: Matrix,
        device: str | None,
        options: _core.FactorizeOptions,
        permutation: Array | None = None,
        *,
        progress: bool = False,
    ) -> None:
        self._options, self._permutation, self._progress = options, permutation, progress
        super().__init__(A, device)

    def _analyse(self, a: _core.Matrix) -> None:
        with progress_bar(self._progress, "factors", "parts") as listener:
            self._factors = _core.Factorization.analyse(a, self._options, self._permutation, listener)
        self._map, self._entries = self._factors.map, a.sizes[2]

    def _take_values(self, new: Sparse) -> None:
        """A CSR matrix has them in the analysed order, so its indices need not be copied or checked again."""
        if new.format != "csr" or new.data.shape[0] != self._entries:
            super()._take_values(new)
            return
        with progress_bar(self._progress, "factors", "parts") as listener:
            self._factors.update_values(new.kind.export(new.kind.cast(new.data, self.dtype)), listener)

    def _refresh(self, a: _core.Matrix) -> None:
        with progress_bar(self._progress, "factors", "parts") as listener:
            self._factors.update(a, listener)

    def _multiply(self, b: object, x: object, op: _core.Op) -> None:
        self._factors.solve(b, x, op, False)

    def _solve(self, b: Array, op: _core.Op) -> Array:
        if type(b) is np.ndarray and b.shape == self.shape[:1] and b.dtype == self.dtype and b.flags.carray:
            x = np.empty_like(b)
            with self._home.lock:
                self._factors.solve(b, x, op, True)
            return x

        def refined(v: Dense) -> Array:
            x = v.like(self.dtype)
            self._factors.solve(v.export_columns(self.dtype), v.kind.export(x), op, True)
            return x

        right = self._operand(b)
        return right.kind.result(self._apply(right, refined, columns_at_once=True))


class Factorization(DirectPlan):
    """What `factorize` returns. Any solver takes it as ``M``, and `eigsh` as ``OPinv``."""

    def solve(self, b: Array, trans: Trans = "N") -> Array:
        """x with op(A) x = b, for a vector or for each column of a matrix. "H" is the conjugate transpose.

        x is refined until its componentwise backward error meets the tolerance. A singular A raises ``LinAlgError``
        with a row, and a column of b that is not finite gives one of x that is not.
        """
        return self._solve(b, operation_of(trans))

    def update(self, values: Array | Matrix) -> None:
        """Factors a new matrix, or new values in the order of ``A.data``. The same pattern is not analysed again."""
        self._update(values)

    @property
    def inertia(self) -> Inertia:
        """(positive, negative, zero), of a Hermitian matrix."""
        with self._home.lock:
            return Inertia(*self._factors.inertia())

    def slogdet(self) -> LogDeterminant:
        """The determinant's sign and the logarithm of its modulus; (0, -inf) for a singular matrix."""
        with self._home.lock:
            sign, logarithm = self._factors.slogdet()
        return LogDeterminant(sign if self.dtype.kind == "c" else sign.real, logarithm)

    def rcond(self) -> float:
        """An estimate of 1 / (|A| |A^-1|) in the 1-norm, which takes a few solves; 0 if A is exactly singular."""
        with self._home.lock:
            return self._factors.rcond()

    @property
    def report(self) -> FactorizationReport:
        """The kind, the size and the pivots of the factors, and the backward error of the last solve."""
        with self._home.lock:
            found, (error, steps) = self._factors.report(), self._factors.last_solve()
        members = {name: getattr(found, name) for name in dir(found) if not name.startswith("_")}
        return FactorizationReport(**members, backward_error=error, refinements=steps)


def _permutation_of(ordering: Array) -> Array:
    """The library checks that it is a permutation."""
    given = Dense(ordering, "ordering", 1)
    if given.dtype.kind not in "iu":
        raise TypeError(f"ordering has the type {given.dtype}; give a name, or the rows in the order of elimination")
    rows = np.asarray(given.array if given.kind.ordinal is None else given.array.tolist())
    if rows.size == 0 or rows.min() < 0 or rows.max() >= rows.size:
        raise ValueError("ordering is no permutation of the rows, counted from 0")
    return rows.astype(np.int32)


def factorize(
    A: Matrix,
    kind: Literal["auto", "cholesky", "ldl", "lu"] = "auto",
    *,
    triangle: Literal["lower", "upper"] | None = None,
    complex_symmetric: bool = False,
    ordering: str | Array = "auto",
    pivot_threshold: float | None = None,
    tolerance: float | None = None,
    accept_nearly_singular: bool = False,
    one_solve: bool = False,
    max_bytes: float | None = None,
    device: str | None = None,
    progress: bool = False,
) -> Factorization:
    """The Cholesky, LDL^T or LU factors of a square matrix, made and applied where the data is.

    "auto" takes the first of these that suits A; a named "cholesky" raises ``LinAlgError`` unless A is positive
    definite. That A is singular is no error until a solve: ``report``, ``inertia`` and ``slogdet`` tell of it.

    With ``triangle`` only that one is read, and stands for a Hermitian matrix or, with ``complex_symmetric``, a
    symmetric one. ``ordering`` is "natural", "minimum_degree", "nested_dissection", or the rows in the order of their
    elimination. ``tolerance`` is the componentwise backward error at which refinement ends: 1e-12, or 3e-6 in single
    precision. With ``accept_nearly_singular`` a matrix that is singular only to working precision is solved all the
    same. ``one_solve`` chooses the ordering for the least total time, and not for the least fill. Factors that would
    take over ``max_bytes`` raise ``MemoryError`` before they are begun. ``progress`` shows a bar, in ``update`` too.

    >>> K = scipy.sparse.csr_array([[2.0, 0, 1], [0, 2, 1], [1, 1, 0]])
    >>> factors = trivet.factorize(K)
    >>> factors.solve(np.array([5.0, 7, 3])).round(6), factors.inertia
    (array([1., 2., 3.]), Inertia(positive=2, negative=1, zero=0))
    >>> factors.update(2 * K)
    >>> sign, logarithm = factors.slogdet()
    >>> round(sign * np.exp(logarithm))
    -32
    """
    named = isinstance(ordering, str)
    settings: dict[str, Setting] = {
        "kind": kind,
        "triangle": triangle,
        "complex_symmetric": complex_symmetric or None,
        "ordering": ordering if named else None,
        "pivot_threshold": pivot_threshold,
        "tolerance": tolerance,
        "accept_nearly_singular": accept_nearly_singular or None,
        "one_solve": one_solve or None,
        "max_bytes": max_bytes,
    }
    options = with_settings(_core.FactorizeOptions(), settings)
    return Factorization(A, device, options, None if named else _permutation_of(ordering), progress=progress)
