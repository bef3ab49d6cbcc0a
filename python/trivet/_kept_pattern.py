"""The pattern of a matrix that a framework passes anew in every call."""

import dataclasses
import sys
from typing import Literal

import numpy as np

from ._kinds import Array, kind_of
from ._operands import Sparse


@dataclasses.dataclass(frozen=True)
class Indices:
    """Those of a square matrix: the offsets and the columns for "csr", and the rows and the columns for "coo"."""

    format: Literal["csr", "coo"]
    order: int
    first: Array
    second: Array
    #: Whether entries of "coo" that lie past the last row or column are padding, and no mistake.
    padded: bool = False

    def traits(self) -> tuple[object, ...]:
        kind = kind_of(self.first)
        types = kind.dtype(self.first), kind.dtype(self.second)
        return kind.name, kind.ordinal, self.format, self.order, self.padded, len(self.second), types


class KeptPattern:
    """A copy of the indices, and their form in CSR, for which the plans take new values fastest."""

    def __init__(self, given: Indices) -> None:
        self.kind = kind = kind_of(given.first)
        first, second = (kind.cast(x, kind.dtype(x), fresh=True) for x in (given.first, given.second))
        self._given, self._traits = dataclasses.replace(given, first=first, second=second), given.traits()
        #: Where CSR's entries are among the given ones.
        self._places: Array | slice
        if given.format == "csr":
            self._offsets, self._places = first, slice(max(int(first[-1]), 0))
        else:
            self._offsets, self._places = _by_rows(self._given)
        self._columns = second[self._places]

    def is_that_of(self, other: Indices) -> bool:
        mine, equal = self._given, self.kind.equal
        return self._traits == other.traits() and equal(mine.second, other.second) and equal(mine.first, other.first)

    def gathered(self, values: Array) -> Array:
        """In the order of `matrix`, and with no padding."""
        return values[..., self._places]

    def scatter(self, entries: Array, values: Array) -> None:
        """Undoes `gathered`, and sets the padding to zero."""
        if entries.shape != values.shape:
            values[...] = 0
        values[..., self._places] = entries

    def matrix(self, entries: Array) -> Sparse:
        return Sparse(self.kind, (self._given.order,) * 2, "csr", self._offsets, self._columns, entries)


def _by_rows(a: Indices) -> tuple[Array, Array]:
    """The rows' offsets and the entries' places, for NumPy's or CuPy's arrays."""
    xp = np if isinstance(a.first, np.ndarray) else sys.modules["cupy"]
    rows, columns = a.first.astype(np.int64), a.second
    if a.padded:
        rows = xp.where(columns < a.order, xp.minimum(rows, a.order), a.order)
    if len(rows):
        for row in int(rows.min()), int(rows.max()):
            if not 0 <= row < a.order + a.padded:
                raise ValueError(f"A has an entry in row {row}, but its rows are 0 to {a.order - 1}")
    places = xp.argsort(rows, kind="stable")
    offsets = xp.searchsorted(rows[places], xp.arange(a.order + 1))
    width = np.int32 if max(len(rows), a.order) < 2**31 else np.int64
    return offsets.astype(width), places[: int(offsets[-1])]
