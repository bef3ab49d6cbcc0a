"""How the order of a matrix's ``data`` relates to that of CSR, in which the library takes and gives values."""

import functools

import numpy as np

from ._kinds import HOST, Array, Kind
from ._operands import Sparse


class Storage:
    """For a matrix whose indices have been checked. Values run along the last axis, with the blocks of BSR flattened.

    With ``merged``, the CSR form is that of `Sparse.load`, which adds up the duplicates of COO.
    """

    def __init__(self, a: Sparse, *, merged: bool) -> None:
        self._a, self._merged = a, merged
        self.size = int(np.prod(a.data.shape))
        self._on_devices: dict[tuple[str, str, int | None], Array] = {}

    @functools.cached_property
    def _positions(self) -> tuple[Array, Array]:
        a = self._a
        first, second = (a.kind.on_host(indices).astype(np.int64) for indices in (a.first, a.second))
        if a.format == "coo":
            return first, second
        major, minor = np.repeat(np.arange(len(first) - 1), np.diff(first)), second[: first[-1]]
        if a.format != "bsr":
            return (major, minor) if a.format == "csr" else (minor, major)
        height, width = a.data.shape[1:]
        down, across = np.indices((height, width))
        return (major[:, None, None] * height + down).ravel(), (minor[:, None, None] * width + across).ravel()

    @functools.cached_property
    def _sources(self) -> Array:
        return np.argsort(self._positions[0], kind="stable")

    @functools.cached_property
    def _places(self) -> Array:
        if self._merged and self._a.format == "coo":
            rows, columns = self._positions
            return np.unique(rows * self._a.shape[1] + columns, return_inverse=True)[1]
        places = np.empty_like(self._sources)
        places[self._sources] = np.arange(len(places))
        return places

    def _taken(self, kind: Kind, values: Array, name: str) -> Array:
        key = name, kind.name, kind.ordinal
        if key not in self._on_devices:
            self._on_devices[key] = kind.array(getattr(self, name))
        return values[..., self._on_devices[key]]

    def unmerged(self) -> Sparse:
        """The CSR form, with any values."""
        if self._a.format != "coo":
            return self._a
        rows, columns = self._positions
        offsets = np.concatenate([[0], np.bincount(rows, minlength=self._a.shape[0]).cumsum()])
        return Sparse(HOST, self._a.shape, "csr", offsets, columns[self._sources], np.zeros(len(rows)))

    def to_csr(self, kind: Kind, values: Array, entries: int) -> Array:
        """As in SciPy, ``data`` may go on past the matrix's ``entries``."""
        return values[..., :entries] if self._a.format == "csr" else self._taken(kind, values, "_sources")

    def from_csr(self, kind: Kind, values: Array) -> Array:
        found = values if self._a.format == "csr" else self._taken(kind, values, "_places")
        if found.shape[-1] == self.size:
            return found
        whole = kind.empty((*found.shape[:-1], self.size), kind.dtype(found))
        whole[..., : found.shape[-1]], whole[..., found.shape[-1] :] = found, 0
        return whole
