"""What triangular solvers and preconditioners share."""

import abc
from collections.abc import Callable

from . import _core
from ._kinds import Array, DType, Kind, Matrix, float_type
from ._operands import Dense, Sparse
from ._origin import Origin
from ._place import Home, Place


class Plan(abc.ABC):
    #: The matrix's.
    shape: tuple[int, int]
    #: The type that the plan computes in.
    dtype: DType
    #: Whether `_refresh` needs more than the values.
    _reads_pattern = False

    def __init__(self, A: Matrix, device: str | None, *others: Kind) -> None:
        self._origin = Origin.of(A)
        #: The matrix that is analysed.
        self._source = a = self._origin.entries
        self.shape, self.dtype = a.shape, float_type(a.dtype)
        self._home = Home(Place(device, a.kind, *others))
        self._take_pattern(a)

    @property
    def device(self) -> str:
        """``"cpu"`` or ``"gpu:N"``."""
        return "cpu" if self._home.ordinal is None else f"gpu:{self._home.ordinal}"

    @abc.abstractmethod
    def _analyse(self, a: _core.Matrix) -> None: ...

    @abc.abstractmethod
    def _refresh(self, a: _core.Matrix) -> None:
        """Takes the values of a matrix with the analysed pattern."""

    def _update(self, values: Array | Matrix) -> None:
        with self._home.lock:
            self._home.follow(self._source.kind)
            origin, new = self._origin.updated(values, self.dtype)
            try:
                self._take(new)
            finally:
                if self._source is new:
                    self._origin = origin

    def _take(self, new: Sparse) -> None:
        self._home.follow(new.kind)
        if new.has_pattern_of(self._source):
            self._take_values(new)
        else:
            self._take_pattern(new)
        self._source = new

    def _take_pattern(self, new: Sparse) -> None:
        a = new.load(self._home.context, self.dtype)
        self._analyse(a)
        self._entries = a.sizes[2]

    def _take_values(self, new: Sparse) -> None:
        """A CSR matrix has them in the analysed order, so its indices need not be copied or checked again."""
        in_order = not self._reads_pattern and new.format == "csr" and new.data.shape[0] == self._entries
        self._refresh((new.load_values if in_order else new.load)(self._home.context, self.dtype))

    def _check(self) -> None:  # noqa: B027 (most plans cannot fail)
        """Raises if the latest values have left the plan unusable."""

    def _follow(self, new: Sparse) -> None:
        """Takes the new matrix of a solver that it preconditions. The order of values in `update` stays as it was."""
        with self._home.lock:
            self._take(new)
        self._check()

    def _operand(self, b: Array, name: str = "b") -> Dense:
        v = Dense(b, name, 1, 2)
        v.expect_rows(self.shape[0])
        float_type(v.dtype)
        return v

    def _apply(self, b: Dense, vector: Callable[[Dense], Array], *, columns_at_once: bool = False) -> Array:
        """Extends a function of one vector of the plan's field to matrices and to complex data."""
        if b.dtype.kind == "c" and self.dtype.kind != "c":
            real, imaginary = (
                self._apply(Dense(part, "b", 1, 2), vector, columns_at_once=columns_at_once)
                for part in (b.array.real, b.array.imag)
            )
            return real + 1j * imaginary
        if b.array.ndim == 2 and not columns_at_once:
            x = b.kind.empty(b.array.shape[::-1], self.dtype)
            for column in range(x.shape[0]):
                x[column] = self._apply(Dense(b.array[:, column], "b", 1), vector)
            return x.T
        with self._home.lock:
            self._home.follow(b.kind)
            return vector(b)


class Preconditioner(Plan):
    """The operator M^-1, which trivet's, SciPy's and CuPy's solvers take as ``M``."""

    #: What trivet's solvers apply, with no trip through Python.
    _map: _core.LinearMap
    #: Whether `_multiply` takes matrices too.
    _takes_blocks = False

    @abc.abstractmethod
    def _multiply(self, b: object, x: object, op: _core.Op) -> None:
        """x = op(M)^-1 b, for exported vectors."""

    def _times(self, b: Array, op: _core.Op) -> Array:
        def multiply(v: Dense) -> Array:
            x = v.like(self.dtype)
            self._multiply(v.export_columns(self.dtype), v.kind.export(x), op)
            return x

        right = self._operand(b)
        return right.kind.result(self._apply(right, multiply, columns_at_once=self._takes_blocks))

    def matvec(self, x: Array) -> Array:
        """M^-1 x, for a vector or for each column of a matrix."""
        return self._times(x, _core.Op.N)

    def rmatvec(self, x: Array) -> Array:
        """M^-H x."""
        return self._times(x, _core.Op.C)

    __matmul__ = matvec
