"""Singular triplets of matrices and operators, under SciPy's name."""

from collections.abc import Mapping

import numpy as np

from . import _core
from ._eigsh import drawn_start, kind_for, require_convergence
from ._kinds import Array, Matrix, float_type
from ._operands import whole_number
from ._operators import Operator
from ._place import Place
from ._progress import progress_bar


def svds(
    A: Matrix,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: Array | None = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    solver: str = "arpack",
    rng: np.random.Generator | int | None = None,
    options: Mapping[str, object] | None = None,
    *,
    random_state: np.random.RandomState | np.random.Generator | int | None = None,
    device: str | None = None,
    progress: bool = False,
) -> Array:
    """The k largest ("LM") or smallest ("SM") singular triplets, as ``scipy.sparse.linalg.svds``: u, s ascending, vh.

    It finds every copy of a repeated value, and k may be the smaller side of A. Every ``solver`` means Lanczos. A
    triplet has converged if its true residuals are at most tol^2 s, or a hundred times what rounding leaves. If not all
    do within ``maxiter`` restarts, SciPy's ``ArpackNoConvergence`` holds those values and their right vectors that did.
    Every run gives the same bits, unless ``rng`` draws the start. An operator needs ``rmatvec``.

    >>> u, s, vh = trivet.svds(scipy.sparse.diags_array([1.0, 5.0, -5.0, 2.0], shape=(6, 4)), k=3)
    >>> s.round(6), u.shape, vh.shape
    (array([2., 5., 5.]), (6, 3), (3, 4))
    """
    for name, given, choices in [
        ("which", which, ("LM", "SM")),
        ("solver", solver, ("arpack", "lobpcg", "propack")),
        ("return_singular_vectors", return_singular_vectors, (True, False, "u", "vh")),
    ]:
        if given not in choices:
            raise ValueError(f"{name} is {given!r}; use one of {choices}")
    if not 0 <= tol < np.inf:
        raise ValueError(f"tol is {tol}, but must be finite, and 0 or more")
    a = Operator(A, "A", square=False)
    rows, columns = a.known_shape()
    count = min(rows, columns)
    if (k := whole_number(k, "k", 1)) > count:
        raise ValueError(f"k is {k}, but A has {count} singular values")
    start = drawn_start(a, v0, random_state if rng is None else rng, count)
    dtype = float_type(a.dtype if a.dtype is not None else start.dtype if start else np.dtype(float))
    if start and start.dtype.kind == "c" and dtype.kind != "c":
        raise TypeError("v0 is complex, but A is real")
    settings = _core.EigsOptions()
    settings.which, settings.tolerance = _core.End["LA" if which == "LM" else "SA"], float(tol) ** 2
    if ncv is not None:
        settings.basis = max(whole_number(ncv, "ncv", min(k + 1, count)), k + 2)
    if maxiter is not None:
        settings.max_restarts = whole_number(maxiter, "maxiter", 1)
    kind = kind_for(a, start)
    context = Place(device, kind, *([start.kind] if start else [])).context()
    s, left, right = (
        kind.empty((k,), np.finfo(dtype).dtype),
        kind.empty((k, rows), dtype),
        kind.empty((k, columns), dtype),
    )
    with progress_bar(progress, "svds", "products", "converged") as listener:
        missed, complete, _ = _core.svds(
            context,
            a.rectangular(context, kind, dtype),
            start.export(dtype) if start else np.empty(0, dtype),
            kind.export(s),
            kind.export(left),
            kind.export(right),
            settings,
            listener,
        )
    require_convergence(missed, complete, kind, s, right, "raise maxiter, ncv or tol")
    if not return_singular_vectors:
        return kind.result(s)
    if dtype.kind == "c":
        imaginary = right.imag
        imaginary *= -1
    u = None if return_singular_vectors == "vh" else kind.result(left.T)
    return u, kind.result(s), None if return_singular_vectors == "u" else kind.result(right)
