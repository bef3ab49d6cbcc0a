"""Callers' arrays, checked and converted for the extension. They are never changed, and copied only if need be."""

import dataclasses
import functools
from typing import Self

import numpy as np

from . import _core
from ._kinds import Array, DType, Kind, Matrix, kind_of

_INT32, _INT64 = np.dtype(np.int32), np.dtype(np.int64)


@functools.cache
def _fit_32_bits(*dtypes: DType) -> bool:
    return all(np.can_cast(dtype, _INT32) for dtype in dtypes)


class Dense:
    """A dense operand with one of the given numbers of dimensions, or with any but 0."""

    __slots__ = ("array", "dtype", "kind", "name")

    def __init__(self, x: Array, name: str, *dimensions: int) -> None:
        self.name, self.kind = name, kind_of(x)
        if type(x) is not np.ndarray and self.kind.is_sparse(x):
            raise TypeError(f"{name} is sparse; pass a dense array")
        self.array = self.kind.array(x)
        self.dtype = self.kind.dtype(self.array)
        if self.array.ndim == 0 or (dimensions and self.array.ndim not in dimensions):
            wanted = " or ".join(map(str, dimensions)) or "1 or more"
            raise ValueError(f"{name} has the shape {tuple(self.array.shape)}, but needs {wanted} dimensions")

    @classmethod
    def vector(cls, x: Array, name: str, size: int | None) -> Self:
        """Takes a single column too."""
        v = cls(x, name, 1, 2)
        if v.array.ndim == 2:
            if v.array.shape[1] != 1:
                raise ValueError(f"{name} has the shape {tuple(v.array.shape)}, but must be a vector or one column")
            v.array = v.array[:, 0]
        if size is not None:
            v.expect_rows(size)
        return v

    def expect_rows(self, rows: int) -> None:
        if self.array.shape[0] != rows:
            raise ValueError(f"{self.name} has the shape {tuple(self.array.shape)}, but needs {rows} rows")

    def export(self, dtype: DType) -> object:
        return self.kind.export(self.kind.cast(self.array, dtype))

    def export_matrix(self, dtype: DType) -> object:
        """Any submatrix of a row- or column-major matrix passes without a copy."""
        a = self.kind.cast(self.array, dtype, contiguous=False)
        (rows, columns), (down, across) = a.shape, self.kind.strides(a)
        fits = (across == 1 and down >= columns and down % 1 == 0) or (down == 1 and across >= rows and across % 1 == 0)
        return self.kind.export(a if fits else self.kind.cast(a, dtype))

    def export_columns(self, dtype: DType) -> object:
        return self.export(dtype) if self.array.ndim == 1 else self.export_matrix(dtype)

    def like(self, dtype: DType) -> Array:
        """A new array of its shape, whose columns are contiguous."""
        if self.array.ndim == 1:
            return self.kind.empty(self.array.shape, dtype)
        return self.kind.empty(self.array.shape[::-1], dtype).T

    def copy_for(self, kind: Kind, dtype: DType) -> Array:
        """A new array of another operand's kind, to start an iteration in."""
        return kind.cast(kind.array(self.array), dtype, fresh=True)


@dataclasses.dataclass(frozen=True)
class Sparse:
    """A matrix as the arrays of its own format: csr, csc, coo or bsr."""

    kind: Kind
    shape: tuple[int, int]
    format: str
    first: Array
    second: Array
    data: Array
    #: Whether ``data`` is the caller's own array, so that new values can come in its order.
    as_given: bool = True

    @classmethod
    def of(cls, a: Matrix, name: str = "A", *, square: bool = True) -> "Sparse":
        if isinstance(a, Sparse):
            return a
        kind = kind_of(a)
        if hasattr(a, "matvec"):
            raise TypeError(f"{name} is an operator, but this needs its entries")
        sparse = kind.is_sparse(a)
        if not sparse:
            a = Dense(a, name, 2).array
        if len(a.shape) != 2 or (square and a.shape[0] != a.shape[1]):
            raise ValueError(f"{name} has the shape {tuple(a.shape)}, but must be a {'square ' * square}matrix")
        parts = kind.parts(a)
        for indices in parts[1:3]:
            if kind.dtype(indices).kind not in "iu":
                raise TypeError(f"{name} has indices of type {indices.dtype}, which are not integers")
        return cls(kind, (a.shape[0], a.shape[1]), *parts, sparse and getattr(a, "format", parts[0]) == parts[0])

    @property
    def dtype(self) -> DType:
        return self.kind.dtype(self.data)

    @property
    def index_type(self) -> DType:
        narrow = _fit_32_bits(self.kind.dtype(self.first), self.kind.dtype(self.second))
        return _INT32 if narrow and max(self.shape) < 2**31 else _INT64

    def with_data(self, data: Array) -> "Sparse":
        return dataclasses.replace(self, data=data)

    def with_own_pattern(self) -> "Sparse":
        kind = self.kind
        first, second = (kind.cast(indices, kind.dtype(indices), fresh=True) for indices in (self.first, self.second))
        return dataclasses.replace(self, first=first, second=second)

    def has_pattern_of(self, other: "Sparse") -> bool:
        """Whether both store the same positions in the same order, with indices of the same width."""
        mine, theirs = ((a.kind.name, a.kind.ordinal, a.shape, a.format, a.data.shape) for a in (self, other))
        if mine != theirs or self.index_type != other.index_type:
            return False
        return all(x is y or self.kind.equal(x, y) for x, y in [(self.first, other.first), (self.second, other.second)])

    def load(self, context: _core.Context, dtype: DType, index_type: DType | None = None) -> _core.Matrix:
        """As CSR in the memory of the context, with every index checked."""
        kind, index_type = self.kind, self.index_type if index_type is None else index_type
        first, second = (kind.export(kind.cast(indices, index_type)) for indices in (self.first, self.second))
        return _core.load(context, self.format, *self.shape, first, second, kind.export(kind.cast(self.data, dtype)))

    def load_values(self, context: _core.Context, dtype: DType) -> _core.Matrix:
        """The same without the pattern, for a plan that has it already."""
        kind = self.kind
        arrays = kind.export(kind.cast(self.first, self.index_type)), kind.export(kind.cast(self.data, dtype))
        return _core.load_values(context, *self.shape, *arrays)


def operation(trans: str) -> _core.Op:
    if trans not in ("N", "T", "C"):
        raise ValueError(f"trans is {trans!r}; use 'N', 'T' or 'C'")
    return _core.Op[trans]


def whole_number(value: object, name: str, least: int, most: int = 2**62) -> int:
    """Takes 1e4 too. What lies above ``most`` counts as that."""
    value = value.item() if isinstance(value, np.ndarray) and value.ndim == 0 else value
    if not isinstance(value, int | float | np.integer | np.floating) or not least <= value or value % 1 != 0:
        raise ValueError(f"{name} is {value!r}, but must be a whole number, {least} or more")
    return min(int(value), most)
