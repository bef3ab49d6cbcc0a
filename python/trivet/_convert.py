"""Conversions between sparse formats, and matrix files."""

import os
import shutil
import tempfile
from typing import IO, NamedTuple

import numpy as np
import scipy.sparse

from . import _core
from ._kinds import HOST, Array, CupyKind, DType, Kind, Matrix, float_type
from ._operands import Sparse, whole_number
from ._place import Place

_INT64, _COMPLEX = np.dtype(np.int64), np.dtype(np.complex128)


class BlockArrays(NamedTuple):
    """The arrays of a BSR matrix under SciPy's names, for CuPy, which has no such class."""

    data: Array
    indices: Array
    indptr: Array
    shape: tuple[int, int]


def _load_exactly(a: Sparse, device: str | None) -> tuple[_core.Matrix, DType]:
    """A double cannot hold every integer, so an integer travels as its two halves in a complex number."""
    context = Place(device, a.kind).context()
    if a.dtype.kind not in "biu":
        dtype = float_type(a.dtype)
        return a.load(context, dtype), dtype
    whole = a.kind.cast(a.data, _INT64)
    halves = a.kind.cast(whole & 0xFFFFFFFF, _COMPLEX) + 1j * a.kind.cast(whole >> 32, _COMPLEX)
    return a.with_data(halves).load(context, _COMPLEX), _COMPLEX


def _restore(a: Sparse, data: Array) -> Array:
    if a.dtype.kind in "biu":
        data = (a.kind.cast(data.imag, _INT64) << 32) + a.kind.cast(data.real, _INT64)
    return a.kind.cast_like(data, a.data)


def _arrays(kind: Kind, lines: int, entries: int, dtype: DType, index_type: DType) -> tuple[Array, Array, Array]:
    return kind.empty((lines + 1,), index_type), kind.empty((entries,), index_type), kind.empty((entries,), dtype)


def as_csr(matrix: _core.Matrix, kind: Kind, dtype: DType, index_type: DType, model: Matrix = None) -> Matrix:
    rows, columns, entries = matrix.sizes
    arrays = _arrays(kind, rows, entries, dtype, index_type)
    matrix.to_csr(*map(kind.export, arrays))
    return kind.sparse(("csr", *arrays), (rows, columns), model)


def same_matrix(a: Sparse, b: Sparse) -> bool:
    """Whether both store the same entries but for rounding, in any formats and orders."""
    if (a.kind.name, a.kind.ordinal, a.shape) != (b.kind.name, b.kind.ordinal, b.shape):
        return False
    kind, rounding = a.kind, 8 * max(float(np.finfo(float_type(x.dtype)).eps) for x in (a, b))
    if not a.has_pattern_of(b):
        a, b = (Sparse.of(tocsc(x), square=False) for x in (a, b))
        pairs = (a.first, b.first), (a.second, b.second)
        if not all(kind.equal(kind.cast(x, _INT64), kind.cast(y, _INT64)) for x, y in pairs):
            return False
    x, y = (kind.cast(m.data, float_type(a.dtype, b.dtype)) for m in (a, b))
    return bool((abs(x - y) <= rounding * abs(y)).all())


def tocsc(A: Matrix, *, device: str | None = None) -> Matrix:
    """A as a new CSC matrix of the same library and type, with the rows of each column in order.

    Duplicates stay, as in SciPy, unless A is COO.

    >>> trivet.tocsc(scipy.sparse.csr_array([[1, 2], [3, 0]])).data
    array([1, 3, 2])
    """
    a = Sparse.of(A, square=False)
    matrix, dtype = _load_exactly(a, device)
    offsets, indices, data = _arrays(a.kind, a.shape[1], matrix.sizes[2], dtype, a.index_type)
    matrix.to_csc(*map(a.kind.export, (offsets, indices, data)))
    return a.kind.sparse(("csc", offsets, indices, _restore(a, data)), a.shape, A)


def tobsr(A: Matrix, blocksize: int | tuple[int, int], *, device: str | None = None) -> Matrix:
    """A as a new BSR matrix of the same library and type, sorted and with duplicates summed.

    The shape is padded with zeros to whole blocks. For CuPy the result is a `BlockArrays`.

    >>> B = trivet.tobsr(scipy.sparse.eye_array(3), 2)
    >>> B.shape, B.data.shape
    ((4, 4), (2, 2, 2))
    """
    sides = list(blocksize) if isinstance(blocksize, tuple | list) else [blocksize, blocksize]
    if len(sides) != 2:
        raise ValueError(f"blocksize is {blocksize!r}; give one number or two")
    height, width = (whole_number(side, "a side of a block", 1) for side in sides)
    if max(height, width) >= 2**31:
        raise ValueError(f"blocksize is {blocksize!r}; the limit is 2^31 - 1")
    a = Sparse.of(A, square=False)
    kind, (matrix, dtype) = a.kind, _load_exactly(a, device)
    shape = a.shape[0] + -a.shape[0] % height, a.shape[1] + -a.shape[1] % width
    offsets = kind.empty((shape[0] // height + 1,), a.index_type)
    blocks = matrix.count_blocks(height, width, kind.export(offsets))
    indices, data = kind.empty((blocks,), a.index_type), kind.empty((blocks, height, width), dtype)
    matrix.to_bsr(height, width, *map(kind.export, (offsets, indices, data)))
    if isinstance(kind, CupyKind):
        return BlockArrays(_restore(a, data), indices, offsets, shape)
    return kind.sparse(("bsr", offsets, indices, _restore(a, data)), shape, A)


def _read_entries(path: str | bytes | os.PathLike[str], spmatrix: bool, symmetry: str) -> Matrix:
    entries = _core.Entries.read(path, symmetry)
    *shape, count = entries.sizes
    rows, columns = np.empty((2, count), np.int32 if max(shape) < 2**31 else np.int64)
    values = np.empty(count, entries.type)
    entries.copy(rows, columns, values)
    a = (scipy.sparse.coo_matrix if spmatrix else scipy.sparse.coo_array)((values, (rows, columns)), tuple(shape))
    return a.toarray() if entries.is_array else a


def mmread(
    source: str | os.PathLike[str] | IO[bytes] | IO[str], *, spmatrix: bool | None = None, symmetry: str | None = None
) -> Matrix:
    """Reads a Matrix Market file, plain or packed by gzip or bzip2, by its name or from an open file.

    The coordinate form gives a ``csr_array``, with duplicates summed, and the array form an ``ndarray``. Values are
    float64 or complex128. With ``spmatrix`` the result is that of ``scipy.io.mmread``: a ``coo_matrix`` if it is true,
    else a ``coo_array``, with the file's own entries, and integers kept as such. A broken file raises ``ValueError``
    with the line and the cause.

    It also reads the other matrix files of the command line, such as rows of "row, column, value" and SuiteSparse's
    ``.tar.gz``. ``symmetry`` says what a file of one triangle stands for: "general", "symmetric", "skew-symmetric" or
    "hermitian". Text with no banner that holds one triangle is refused without it.

    >>> import io
    >>> trivet.mmread(io.StringIO("%%MatrixMarket matrix coordinate real symmetric\\n2 2 1\\n2 1 5\\n")).toarray()
    array([[0., 5.],
           [5., 0.]])
    """
    if not isinstance(source, str | bytes | os.PathLike):
        text = isinstance(source.read(0), str)
        with tempfile.NamedTemporaryFile("w" if text else "wb", encoding="utf-8" if text else None) as copy:
            shutil.copyfileobj(source, copy)
            copy.flush()
            return mmread(copy.name, spmatrix=spmatrix, symmetry=symmetry)
    os.stat(source)  # for Python's own FileNotFoundError
    if spmatrix is not None:
        return _read_entries(source, spmatrix, symmetry or "")
    matrix, is_complex, wide, is_array = _core.read(source, symmetry or "")
    a = as_csr(matrix, HOST, _COMPLEX if is_complex else np.dtype(float), _INT64 if wide else np.dtype(np.int32))
    return a.toarray() if is_array else a
