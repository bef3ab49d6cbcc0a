"""The sparse direct solver."""

from typing import Literal, TypedDict, Unpack, overload

import numpy as np

from . import _core
from ._amg import Setting, with_settings
from ._batch import BatchFactorization
from ._factorize import Factorization
from ._kinds import Array, Matrix, float_type
from ._operands import Dense, Sparse
from ._place import Place
from ._progress import progress_bar

_Kind = Literal["auto", "cholesky", "ldl", "lu"]


class _Options(TypedDict, total=False):
    triangle: Literal["lower", "upper"] | None
    complex_symmetric: bool
    ordering: str | Array
    pivot_threshold: float | None
    tolerance: float | None
    accept_nearly_singular: bool
    one_solve: bool
    max_bytes: float | None
    device: str | None
    progress: bool


def _row_numbers(given: Array, name: str, rows: int, fault: str) -> Array:
    """The library checks that none comes twice."""
    listed = Dense(given, name, 1)
    numbers = listed.kind.on_host(listed.array)
    if numbers.size > 0 and listed.dtype.kind not in "iu":
        raise TypeError(f"{name} has the type {listed.dtype}, but must hold the numbers of rows")
    if numbers.size > 0 and (numbers.min() < 0 or numbers.max() >= rows):
        raise ValueError(f"{name} {fault}, counted from 0")
    return numbers.astype(np.int32)


def _options_of(ordering: str | Array = "auto", **settings: Setting) -> tuple[_core.FactorizeOptions, Array | None]:
    """Also returns the caller's own ordering."""
    named = isinstance(ordering, str)
    options = with_settings(_core.FactorizeOptions(), settings | {"ordering": ordering if named else None})
    if named:
        return options, None
    if len(Dense(ordering, "ordering", 1).array) == 0:
        raise ValueError("ordering is no permutation of the rows, counted from 0")
    return options, _row_numbers(ordering, "ordering", len(ordering), "is no permutation of the rows")


@overload
def factorize(A: Matrix, kind: _Kind = "auto", **options: Unpack[_Options]) -> Factorization: ...
@overload
def factorize(A: Matrix, kind: _Kind = "auto", *, values: Array, **options: Unpack[_Options]) -> BatchFactorization: ...
def factorize(
    A: Matrix,
    kind: _Kind = "auto",
    *,
    values: Array | None = None,
    triangle: Literal["lower", "upper"] | None = None,
    complex_symmetric: bool = False,
    ordering: str | Array = "auto",
    pivot_threshold: float | None = None,
    tolerance: float | None = None,
    accept_nearly_singular: bool = False,
    one_solve: bool = False,
    max_bytes: float | None = None,
    device: str | None = None,
    progress: bool = False,
) -> Factorization | BatchFactorization:
    """The Cholesky, LDL^T or LU factors of a square matrix, made and applied where the data is.

    "auto" takes the first of these that suits A; a named "cholesky" raises ``LinAlgError`` unless A is positive
    definite. That A is singular is no error until a solve: ``report``, ``inertia`` and ``slogdet`` tell of it.

    With ``values``, which has a row like ``A.data`` for each of many systems, A gives only the pattern, and the result
    is a `BatchFactorization`. Otherwise it is a `Factorization`.

    With ``triangle`` only that one is read, and stands for a Hermitian matrix or, with ``complex_symmetric``, a
    symmetric one. ``ordering`` is "natural", "minimum_degree", "nested_dissection", or the rows in the order of their
    elimination. ``tolerance`` is the componentwise backward error at which refinement ends: 1e-12, or 3e-6 in single
    precision. With ``accept_nearly_singular`` a matrix that is singular only to working precision is solved all the
    same. ``one_solve`` chooses the ordering for the least total time, and not for the least fill. Factors that would
    take over ``max_bytes`` raise ``MemoryError`` before they are begun. ``progress`` shows a bar, in ``update`` too.

    >>> K = scipy.sparse.csr_array([[2.0, 0, 1], [0, 2, 1], [1, 1, 0]])
    >>> factors = trivet.factorize(K)
    >>> factors.solve(np.array([5.0, 7, 3])).round(6), factors.inertia
    (array([1., 2., 3.]), Inertia(positive=2, negative=1, zero=0))
    >>> factors.update(2 * K)
    >>> sign, logarithm = factors.slogdet()
    >>> round(sign * np.exp(logarithm))
    -32
    >>> batch = trivet.factorize(K, values=np.outer([1, 2], K.data))
    >>> batch.solve(np.array([[5.0, 7, 3], [5, 7, 3]])).round(6)
    array([[1. , 2. , 3. ],
           [0.5, 1. , 1.5]])
    """
    options, permutation = _options_of(
        ordering,
        kind=kind,
        triangle=triangle,
        complex_symmetric=complex_symmetric or None,
        pivot_threshold=pivot_threshold,
        tolerance=tolerance,
        accept_nearly_singular=accept_nearly_singular or None,
        one_solve=one_solve or None,
        max_bytes=max_bytes,
    )
    if values is None:
        return Factorization(A, device, options, permutation, progress=progress)
    return BatchFactorization(A, values, device, options, permutation, progress=progress)


def schur_complement(
    A: Matrix, rows: Array, *, device: str | None = None, progress: bool = False, **options: Setting | Array
) -> Array:
    """What is left of these rows and their columns once all the others are eliminated, as a dense matrix.

    It factors the others' block, with the options of `factorize`, and makes a checked solve for each of ``rows``,
    whose order the result has. If that block is singular it raises ``LinAlgError``.

    >>> A = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(3, 3))
    >>> trivet.schur_complement(A, [0, 2])
    array([[ 1.5, -0.5],
           [-0.5,  1.5]])
    """
    a = Sparse.of(A)
    chosen = _row_numbers(rows, "rows", a.shape[0], f"must be among A's {a.shape[0]}")
    dtype = float_type(a.dtype)
    s = a.kind.empty((len(chosen), len(chosen)), dtype)
    loaded = a.load(Place(device, a.kind).context(), dtype)
    with progress_bar(progress, "factors", "parts") as listener:
        _core.schur_complement(loaded, chosen, *_options_of(**options), a.kind.export(s), listener)
    return a.kind.result(s)
