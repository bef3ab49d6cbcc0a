"""The factors of many matrices that have one pattern."""

import copy
import dataclasses
import warnings
from typing import Self

import numpy as np

from . import _core
from ._factorize import Trans, operation_of
from ._kinds import Array, Matrix, float_type
from ._operands import Dense, Sparse
from ._place import Home, Place
from ._progress import progress_bar
from ._storage import Storage


@dataclasses.dataclass(frozen=True)
class BatchReport:
    """What became of a batch. The arrays have an element for each system, and tell of the latest call."""

    #: "ldl" for symmetric factors, unless "cholesky" was named; or "lu".
    kind: str
    #: Of the whole batch, as in `FactorizationReport`.
    entries: int
    flops: float
    bytes: float
    #: Of a solve's worst column.
    backward_errors: Array
    refinements: Array
    #: Whether the common pivots did not suit the system, so that it has factors of its own, which take far longer.
    apart: Array


class BatchFactorization:
    """What `factorize` returns for ``values``. Arguments and results have a leading axis for the systems.

    A system that is singular, is not finite or does not suit the named kind gets NaN, and spoils no other. It is then
    in `failures`, and the call that gives NaN issues a ``RuntimeWarning``.
    """

    def __init__(
        self,
        A: Matrix,
        values: Array,
        device: str | None,
        options: _core.FactorizeOptions,
        permutation: Array | None,
        *,
        progress: bool,
    ) -> None:
        a, given = Sparse.of(A), Dense(values, "values")
        if not a.as_given:
            raise TypeError("values needs A in the format CSR, CSC, COO or BSR, whose data has a known order")
        if given.array.ndim != 1 + a.data.ndim:
            wanted = ", ".join(map(str, a.data.shape))
            raise ValueError(f"values has the shape {tuple(given.array.shape)}, but needs (systems, {wanted})")
        #: Of one system.
        self.shape: tuple[int, int] = a.shape
        #: The type that it computes in, which is that of the values.
        self.dtype = float_type(given.dtype)
        self._progress, self._values_shape = progress, (given.array.shape[0], *a.data.shape)
        self._home = Home(Place(device, a.kind, given.kind))
        a = a.with_own_pattern().with_data(a.kind.empty(tuple(a.data.shape), self.dtype))
        pattern = a.load(self._home.context, self.dtype)
        self._storage = Storage(a, merged=False)
        if (unmerged := self._storage.unmerged()) is not a:
            pattern = unmerged.load(self._home.context, self.dtype)
        self._entries = pattern.sizes[2]
        with progress_bar(progress, "factors", "parts") as listener:
            self._factors = _core.Batch.analyse(pattern, self._exported(values), options, permutation, listener)

    def __len__(self) -> int:
        return int(self._values_shape[0])

    def _exported(self, values: Array) -> object:
        given = Dense(values, "values")
        if tuple(given.array.shape) != self._values_shape:
            raise ValueError(
                f"values has the shape {tuple(given.array.shape)}, but needs {self._values_shape}:"
                " the shape of A.data for each system"
            )
        if float_type(given.dtype).kind == "c" and self.dtype.kind != "c":
            raise TypeError("the values are complex, but the factors are real")
        self._kind = kind = given.kind
        self._home.follow(kind)
        by_rows = self._storage.to_csr(kind, given.array.reshape(len(self), self._storage.size), self._entries)
        return kind.export(kind.cast(by_rows, self.dtype))

    def _warn_of_failures(self) -> None:
        if failures := self.failures:
            first, cause = next(iter(failures.items()))
            message = (
                f"{len(failures)} of {len(self)} systems failed, and have NaN; the first is number {first}: {cause}"
            )
            warnings.warn(message, RuntimeWarning, stacklevel=3)

    def update(self, values: Array) -> None:
        """Factors new values for as many systems."""
        with self._home.lock, progress_bar(self._progress, "factors", "parts") as listener:
            self._factors.update(self._exported(values), listener)

    def refactored(self, values: Array) -> Self:
        """As `update`, but into new factors, which share the analysis. These stay as they are."""
        with self._home.lock, progress_bar(self._progress, "factors", "parts") as listener:
            other = copy.copy(self)
            other._factors = self._factors.refactored(other._exported(values), listener)
        return other

    def solve(self, b: Array, trans: Trans = "N") -> Array:
        """x with op(A) x = b for each system, refined and checked. b is (systems, rows) or (systems, rows, columns)."""
        right, rows = Dense(b, "b"), len(self) * self.shape[0]
        kind, shape = right.kind, tuple(right.array.shape)
        if shape[:2] != (len(self), self.shape[0]) or len(shape) > 3:
            raise ValueError(f"b has the shape {shape}, but needs {(len(self), self.shape[0])}, and perhaps columns")
        stacked = right.array.reshape(rows, shape[2] if len(shape) == 3 else 1)
        in_parts = float_type(right.dtype).kind == "c" and self.dtype.kind != "c"
        if in_parts:
            parts, stacked = stacked, kind.empty((rows, 2 * stacked.shape[1]), self.dtype)
            stacked[:, ::2], stacked[:, 1::2] = parts.real, parts.imag
        x = kind.empty(tuple(stacked.shape), self.dtype)
        with self._home.lock:
            self._home.follow(kind)
            self._factors.solve(kind.export(kind.cast(stacked, self.dtype)), kind.export(x), operation_of(trans))
            self._warn_of_failures()
        return kind.result((x[:, ::2] + 1j * x[:, 1::2] if in_parts else x).reshape(shape))

    def selected_inverse_values(self, trans: Trans = "N") -> Array:
        """The entries of each op(A)^-1, in the shape of the values. With "T" they are the gradients of log det A."""
        with self._home.lock:
            kind = self._kind
            self._home.follow(kind)
            values = kind.empty((len(self), self._entries), self.dtype)
            self._factors.selected_inverse(kind.export(values), operation_of(trans))
            self._warn_of_failures()
            return kind.result(self._storage.from_csr(kind, values).reshape(self._values_shape))

    def slogdet(self) -> tuple[Array, Array]:
        """The determinants' signs and the logarithms of their moduli, in NumPy; (0, -inf) for a singular system."""
        with self._home.lock:
            signs, logarithms = map(np.array, zip(*self._factors.slogdet(), strict=True))
            self._warn_of_failures()
        return signs if self.dtype.kind == "c" else signs.real, logarithms

    @property
    def inertia(self) -> Array:
        """A row of (positive, negative, zero) for each Hermitian system, in NumPy; zeros for one that fails."""
        with self._home.lock:
            found = np.array(self._factors.inertia())
            self._warn_of_failures()
        return found

    @property
    def failures(self) -> dict[int, str]:
        """The number of each system that failed in the latest call, and the cause."""
        with self._home.lock:
            return dict(self._factors.failures())

    @property
    def report(self) -> BatchReport:
        """The kind and the size of the factors, and each system's backward error."""
        with self._home.lock:
            whole, each = self._factors.prediction(), zip(*self._factors.verdicts(), strict=True)
        return BatchReport(whole.kind, whole.entries, whole.flops, whole.bytes, *map(np.array, each))
