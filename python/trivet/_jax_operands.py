"""The matrices that `trivet.jax` takes, checked and brought to one form."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal, Self

import jax
import jax.numpy as jnp
import scipy.sparse
from jax.experimental.sparse import BCOO, BCSR

from ._jax_primitives import Layout
from ._kept_direct import check_options, check_shapes
from ._kinds import Array, Matrix


def _parts(A: Matrix) -> tuple[Literal["csr", "coo"], Array, Array, Array]:
    """The format, its two arrays of indices and the values."""
    if isinstance(A, BCOO | BCSR) or scipy.sparse.issparse(A):
        if len(A.shape) != 2 or A.shape[0] != A.shape[1] or getattr(A, "n_sparse", 2) != 2:
            raise ValueError(
                f"A has the shape {A.shape}, but must be a square matrix that is sparse along both axes; for a batch"
                " use jax.vmap, or values="
            )
        if isinstance(A, BCOO):
            return "coo", A.indices[:, 0], A.indices[:, 1], A.data
        if isinstance(A, BCSR) or A.format == "csr":
            return "csr", A.indptr, A.indices, A.data
        A = A.tocoo()  # CSC keeps the order of its values
        return "coo", A.row, A.col, A.data
    match A:
        case tuple((values, tuple((rows, columns)))):
            return "coo", rows, columns, values
        case tuple((values, columns, offsets)):
            return "csr", offsets, columns, values
    raise TypeError("A must be a BCOO, a BCSR, SciPy's, (values, (rows, columns)) or (values, columns, offsets)")


@dataclasses.dataclass(frozen=True)
class Operands:
    layout: Layout
    first: jax.Array
    second: jax.Array
    #: In the type to compute in.
    values: jax.Array

    @property
    def arrays(self) -> tuple[jax.Array, jax.Array, jax.Array]:
        return self.first, self.second, self.values

    @classmethod
    def of(
        cls,
        A: Matrix,
        values: Array | None,
        options: Mapping[str, Any],
        b: jax.Array | None = None,
        order: int | None = None,
    ) -> Self:
        check_options(options)
        form, *arrays, own = _parts(A)
        first, second, values = map(jnp.asarray, (*arrays, own if values is None else values))
        for indices in first, second:
            if indices.ndim != 1 or not jnp.issubdtype(indices.dtype, jnp.integer):
                raise TypeError(f"A has indices of the shape {indices.shape} and type {indices.dtype}; give integers")
        if form == "coo" and len(first) != len(second):
            raise ValueError(f"A has {len(first)} indices of rows, but {len(second)} of columns")

        known = len(first) - 1 if form == "csr" else None if isinstance(A, tuple) else A.shape[0]
        if None not in (known, order) and known != order:
            raise ValueError(f"n is {order}, but A has {known} rows")
        if order is None:
            order = known
        if order is None and b is not None and b.ndim > 0:
            order = b.shape[min(values.ndim, b.ndim) - 1]
        if order is None or order < 0:
            raise ValueError("A does not tell its number of rows; give n, or a b with as many")
        check_shapes(order, len(second), values.shape, None if b is None else b.shape)

        dtype = jnp.result_type(values, *([] if b is None else [b]), float)
        layout = Layout(form, order, isinstance(A, BCOO), tuple(sorted(options.items())))
        return cls(layout, first, second, values.astype(jnp.promote_types(dtype, jnp.float32)))
