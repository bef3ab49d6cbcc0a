"""Eigenpairs of real symmetric tridiagonal matrices."""

from collections.abc import Sequence

import numpy as np

from . import _core
from ._kinds import Array, float_type
from ._operands import Dense
from ._place import Place
from ._progress import progress_bar

_SELECTIONS = {"a": "a", "all": "a", 0: "a", "v": "v", "value": "v", 1: "v", "i": "i", "index": "i", 2: "i"}


def _range(select: str | int, select_range: Sequence[float] | None, order: int) -> tuple[_core.Range, int | None]:
    """The range and, unless it goes by value, how many eigenvalues it holds."""
    by = _SELECTIONS.get(select.lower() if isinstance(select, str) else select)
    if by is None:
        raise ValueError(f"select is {select!r}; use 'a', 'v' or 'i'")
    if by == "a":
        if select_range is not None:
            raise ValueError("select_range needs select='v' or select='i'")
        return _core.Range.all(), order
    ends = np.asarray(select_range)
    if ends.shape != (2,) or not ends[0] <= ends[1]:
        raise ValueError(f"select_range is {select_range!r}; give two numbers, the lower first")
    low, high = ends.tolist()
    if by == "v":
        return _core.Range.by_value(low, high), None
    if ends.dtype.kind not in "iu" or low < 0 or high >= order:
        raise ValueError(f"select_range is {select_range!r}; select='i' needs integers from 0 to {order - 1}")
    return _core.Range.by_index(low, high - low + 1), high - low + 1


def eigh_tridiagonal(
    d: Array,
    e: Array,
    eigvals_only: bool = False,
    select: str | int = "a",
    select_range: Sequence[float] | None = None,
    check_finite: bool = True,
    tol: float = 0.0,
    lapack_driver: str = "auto",
    *,
    device: str | None = None,
    progress: bool = False,
) -> Array:
    """Ascending eigenvalues w and their vectors v[:, i], as ``scipy.linalg.eigh_tridiagonal`` gives them.

    ``d`` is the diagonal and ``e`` lies beside it. ``select`` is "a" for all, "v" for those in (min, max], or "i" for
    those numbered min to max. ``tol`` is an error that will do; pairs always get every digit. The method is bisection,
    so ``lapack_driver`` is "auto" or "stebz". NaN and Inf are refused whatever ``check_finite`` says, and vectors that
    fail trivet's own check raise ``LinAlgError``.

    >>> w, v = trivet.eigh_tridiagonal([2.0, 2.0], [-1.0])
    >>> w.round(6), abs(v[:, 0]).round(6)
    (array([1., 3.]), array([0.707107, 0.707107]))
    """
    if lapack_driver not in ("auto", "stebz"):
        raise NotImplementedError(f"lapack_driver={lapack_driver!r} is not supported; use 'auto' or 'stebz'")
    diagonal, beside = Dense(d, "d", 1), Dense(e, "e", 1)
    kind, order, dtype = diagonal.kind, len(diagonal.array), float_type(diagonal.dtype, beside.dtype)
    if dtype.kind == "c":
        raise TypeError("d and e must be real")
    if len(beside.array) != max(order - 1, 0):
        raise ValueError(f"d has {order} entries and e has {len(beside.array)}, but e needs one fewer")
    wanted, count = _range(select, select_range, order)
    context = Place(device, kind, beside.kind).context()
    if count is None:
        count = _core.tridiag_count(context, diagonal.export(dtype), beside.export(dtype), wanted)
    w = kind.empty((count,), dtype)
    problem = context, diagonal.export(dtype), beside.export(dtype), wanted
    with progress_bar(progress, "eigenvalues", "groups") as listener:
        if eigvals_only:
            _core.tridiag_values(*problem, max(float(tol), 0.0), kind.export(w), listener)
            return kind.result(w)
        v = kind.empty((count, order), dtype).T
        if failed := _core.tridiag_pairs(*problem, kind.export(w), kind.export(v), listener):
            raise np.linalg.LinAlgError(f"{len(failed)} eigenvectors failed their check; the first is {failed[0]}")
    return kind.result(w), kind.result(v)


def eigvalsh_tridiagonal(
    d: Array,
    e: Array,
    select: str | int = "a",
    select_range: Sequence[float] | None = None,
    check_finite: bool = True,
    tol: float = 0.0,
    lapack_driver: str = "auto",
    *,
    device: str | None = None,
    progress: bool = False,
) -> Array:
    """The eigenvalues alone of `eigh_tridiagonal`, in O(n) memory.

    >>> trivet.eigvalsh_tridiagonal([2.0, 2.0], [-1.0], select="i", select_range=(1, 1)).round(6)
    array([3.])
    """
    return eigh_tridiagonal(
        d, e, True, select, select_range, check_finite, tol, lapack_driver, device=device, progress=progress
    )
