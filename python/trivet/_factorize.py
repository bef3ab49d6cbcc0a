"""The factors of one matrix."""

import copy
import dataclasses
from typing import Literal, NamedTuple, Self

import numpy as np

from . import _core
from ._kinds import Array, Matrix
from ._operands import Dense
from ._plan import Preconditioner
from ._progress import progress_bar
from ._storage import Storage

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
        self._map = self._factors.map
        self._storage: Storage | None = None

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

    def refactored(self, values: Array | Matrix) -> Self:
        """As `update`, but into new factors, which share the analysis. These stay as they are."""
        with self._home.lock:
            other = copy.copy(self)
            other._factors = self._factors.sibling()
            other._map = other._factors.map
            other.update(values)
        return other

    def _inverse_by_rows(self, trans: Trans) -> Array:
        kind = self._source.kind
        values = kind.empty((self._entries,), self.dtype)
        self._home.follow(kind)
        self._factors.selected_inverse(kind.export(values), operation_of(trans))
        return values

    def selected_inverse(self, trans: Trans = "N") -> Matrix:
        """The entries of op(A)^-1 where A stores one, as a CSR matrix. It takes two or three times an `update`.

        >>> A = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(3, 3))
        >>> trivet.factorize(A).selected_inverse().toarray().round(6)
        array([[0.75, 0.5 , 0.  ],
               [0.5 , 1.  , 0.5 ],
               [0.  , 0.5 , 0.75]])
        """
        with self._home.lock:
            a, values = self._source, self._inverse_by_rows(trans)
            kind = a.kind
            offsets, indices = (kind.empty((size,), a.index_type) for size in (self.shape[0] + 1, self._entries))
            ones = kind.empty((self._entries,), self.dtype)
            a.load(self._home.context, self.dtype).to_csr(*map(kind.export, (offsets, indices, ones)))
        inverse = kind.sparse(("csr", offsets, indices, values), self.shape, self._origin.given)
        if not getattr(inverse, "has_canonical_format", True):
            ones[:] = 1
            copies = kind.sparse(("csr", offsets.copy(), indices.copy(), ones), self.shape)
            inverse.sum_duplicates()
            copies.sum_duplicates()
            inverse.data /= copies.data
        return inverse

    def selected_inverse_values(self, trans: Trans = "N") -> Array:
        """The same in the order of ``A.data``, as `update` takes that. With "T" it is the gradient of log det A."""
        with self._home.lock:
            a = self._source
            self._storage = self._storage or Storage(a, merged=True)
            return a.kind.result(self._storage.from_csr(a.kind, self._inverse_by_rows(trans)).reshape(a.data.shape))

    def inverse_diagonal(self) -> Array:
        """The diagonal of A^-1: for a precision matrix, the marginal variances."""
        kind = self._source.kind
        diagonal = kind.empty(self.shape[:1], self.dtype)
        with self._home.lock:
            self._home.follow(kind)
            self._factors.inverse_diagonal(kind.export(diagonal))
        return kind.result(diagonal)

    def sample(self, z: Array) -> Array:
        """R z with R R^H = A^-1, for a vector or each column of a matrix. Standard normal z gives that covariance.

        It raises ``LinAlgError`` unless A is positive definite.
        """

        def colour(v: Dense) -> Array:
            x = v.like(self.dtype)
            self._factors.sample(v.export_columns(self.dtype), v.kind.export(x))
            return x

        noise = self._operand(z, "z")
        return noise.kind.result(self._apply(noise, colour, columns_at_once=True))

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
