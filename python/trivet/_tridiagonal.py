"""Eigenpairs of real symmetric tridiagonal matrices."""

from collections.abc import Callable, Sequence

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


def _check_driver(driver: str, values_only: bool, selected: bool) -> None:
    """Refuses what SciPy refuses, so that a program moves either way."""
    if not isinstance(driver, str):
        raise TypeError(f"lapack_driver is {driver!r}, but must be a string")
    known = ["auto", "stebz", "stemr"] + ([] if selected else ["stev", "stevd"] + ["sterf"] * bool(values_only))
    if driver not in known:
        raise ValueError(f"lapack_driver is {driver!r}; for this problem use one of {', '.join(map(repr, known))}")


def _over_batch(d: Dense, e: Dense, solve: Callable[[Dense, Dense], list[Array]]) -> list[Array]:
    """Broadcasts all axes but the last, and stacks the results."""
    if d.array.ndim == e.array.ndim == 1:
        return solve(d, e)
    batch = np.broadcast_shapes(d.array.shape[:-1], e.array.shape[:-1])
    if 0 in batch:
        raise ValueError(f"the batch has the shape {batch}, and so no matrix to give the results their shape")

    def member(x: Dense, index: tuple[int, ...]) -> Dense:
        axes = x.array.shape[:-1]
        return Dense(x.array[tuple(i % n for i, n in zip(index[len(batch) - len(axes) :], axes, strict=True))], x.name)

    stacks: list[Array] = []
    for index in np.ndindex(batch):
        found = solve(member(d, index), member(e, index))
        stacks = stacks or [d.kind.empty((*batch, *part.shape), d.kind.dtype(part)) for part in found]
        if found[0].shape[0] != stacks[0].shape[-1]:
            raise ValueError("select_range holds more eigenvalues of one matrix than of another; select by index")
        for stack, part in zip(stacks, found, strict=True):
            stack[index] = part
    return stacks


def _solve(
    diagonal: Dense,
    beside: Dense,
    eigvals_only: bool,
    select: str | int,
    select_range: Sequence[float] | None,
    tol: float,
    device: str | None,
    progress: bool,
) -> list[Array]:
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
            return [w]
        v = kind.empty((count, order), dtype).T
        if failed := _core.tridiag_pairs(*problem, kind.export(w), kind.export(v), listener):
            raise np.linalg.LinAlgError(f"{len(failed)} eigenvectors failed their check; the first is {failed[0]}")
    return [w, v]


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

    ``d`` is the diagonal and ``e`` lies beside it; axes before the last make a batch. ``select`` is "a" for all, "v"
    for those in (min, max], or "i" for those numbered min to max. ``tol`` is an error that will do; pairs always get
    every digit. The method is bisection, whatever ``lapack_driver`` names. NaN and Inf are refused whatever
    ``check_finite`` says, and vectors that fail trivet's own check raise ``LinAlgError``.

    >>> w, v = trivet.eigh_tridiagonal([2.0, 2.0], [-1.0])
    >>> w.round(6), abs(v[:, 0]).round(6)
    (array([1., 3.]), array([0.707107, 0.707107]))
    """
    _check_driver(lapack_driver, eigvals_only, select_range is not None)
    diagonal, beside = Dense(d, "d"), Dense(e, "e")
    found = _over_batch(
        diagonal, beside, lambda d, e: _solve(d, e, eigvals_only, select, select_range, tol, device, progress)
    )
    return diagonal.kind.result(found[0]) if eigvals_only else tuple(map(diagonal.kind.result, found))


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
