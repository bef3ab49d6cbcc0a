"""What triangular solvers and incomplete factors share."""

from collections.abc import Callable

from . import _core
from ._kinds import Array, DType, Matrix, float_type
from ._operands import Dense, Sparse
from ._place import Home, Place


class Plan:
    #: The matrix's.
    shape: tuple[int, int]
    #: The type that the plan computes in.
    dtype: DType

    def __init__(self, A: Matrix, device: str | None) -> None:
        a = Sparse.of(A)
        self.shape, self.dtype = a.shape, float_type(a.dtype)
        self._home = Home(Place(device, a.kind))
        self._source = a

    @property
    def device(self) -> str:
        """``"cpu"`` or ``"gpu:N"``."""
        return "cpu" if self._home.ordinal is None else f"gpu:{self._home.ordinal}"

    def _load(self) -> _core.Matrix:
        return self._source.load(self._home.context, self.dtype)

    def _take_values(self, values: Array, update: Callable[[_core.Matrix], None]) -> None:
        source = self._source
        if not source.as_given:
            raise TypeError("new values need a plan that was made from a CSR, CSC, COO or BSR matrix")
        new = Dense(values, "values", source.data.ndim)
        if new.array.shape != source.data.shape:
            raise ValueError(f"values has the shape {tuple(new.array.shape)}, but A's has {tuple(source.data.shape)}")
        if float_type(new.dtype).kind == "c" and self.dtype.kind != "c":
            raise TypeError("the values are complex, but the plan is real")
        with self._home.lock:
            self._home.follow(source.kind)
            self._source = source.with_data(source.kind.array(new.array))
            update(self._load())

    def _operand(self, b: Array) -> Dense:
        v = Dense(b, "b", 1, 2)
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
