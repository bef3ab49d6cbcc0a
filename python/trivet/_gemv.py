"""A dense matrix times a vector."""

from typing import Literal

import numpy as np

from . import _core
from ._kinds import Array, float_type
from ._operands import Dense, operation
from ._place import Place


def gemv(
    A: Array,
    x: Array,
    *,
    alpha: complex = 1.0,
    beta: complex | None = None,
    y: Array | None = None,
    trans: Literal["N", "T", "C"] = "N",
    device: str | None = None,
) -> Array:
    """alpha op(A) x + beta y, as a new vector. With ``y``, beta is 1 by default.

    Any submatrix of a row- or column-major matrix is used in place.

    >>> trivet.gemv(np.arange(6.0).reshape(2, 3)[:, 1:], [1, 1], trans="T")
    array([5., 7.])
    """
    if y is None and beta:
        raise ValueError("beta needs a y")
    op, a = operation(trans), Dense(A, "A", 2)
    rows, columns = a.array.shape if trans == "N" else a.array.shape[::-1]
    operands = [a, v := Dense(x, "x", 1)] + ([] if y is None else [Dense(y, "y", 1)])
    for vector, size in zip(operands[1:], (columns, rows), strict=False):
        vector.expect_rows(size)
    factors = complex(alpha), complex(y is not None if beta is None else beta)
    dtype = float_type(*(operand.dtype for operand in operands))
    if any(factor.imag for factor in factors):
        dtype = float_type(dtype, np.dtype(np.complex64))
    context = Place(device, *(operand.kind for operand in operands)).context()
    out = v.kind.empty((rows,), dtype) if y is None else operands[2].copy_for(v.kind, dtype)
    _core.gemv(context, op, factors[0], a.export_matrix(dtype), v.export(dtype), factors[1], v.kind.export(out))
    return v.kind.result(out)
