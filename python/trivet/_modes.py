"""The lowest modes of a structure or a graph."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from . import _core
from ._amg import Modes, Setting
from ._eigsh import require_convergence
from ._kinds import Array, Matrix, float_type
from ._operands import Sparse, whole_number
from ._place import Place
from ._progress import progress_bar
from ._solve import options_for


class Eigenpairs(tuple[Array, Array]):
    """What `modes` returns: the values and the vectors, with word of how they were found."""

    #: "lu" or "amg", or "none" if neither was needed.
    route: str
    #: The inertia of exact factors shows that no wanted eigenvalue below this is missing. Other routes have None.
    counted_below: float | None
    #: For people.
    notes: list[str]


def modes(
    K: Matrix,
    M: Matrix | None = None,
    k: int | None = None,
    coordinates: Array | None = None,
    *,
    between: tuple[float, float] | None = None,
    tol: float | None = None,
    near_nullspace: Array | None = None,
    route: Literal["auto", "lu", "amg"] = "auto",
    amg_options: Mapping[str, Setting] | None = None,
    lu_options: Mapping[str, Setting] | None = None,
    device: str | None = None,
    progress: bool = False,
) -> Eigenpairs:
    """The k lowest eigenvalues w of K v = w M v, ascending, and their M-orthonormal vectors v[:, i].

    k is 6 by default. With ``between=(a, b)`` it gives every pair in that interval, or the k lowest of those.

    K may be singular, as for a free body or a graph in pieces, and M may have massless unknowns. It takes Lanczos on
    exact factors ("lu") or LOBPCG with multigrid ("amg"), whichever it predicts to be faster. For elasticity give
    ``coordinates``, as for `amg`. A pair has converged if |K v - w M v| is at most tol |w| |M v|, or a hundred times
    what rounding leaves; ``tol`` is 1e-8 by default, or 1e-4 in single precision. If not all do, SciPy's
    ``ArpackNoConvergence`` holds those that did.

    >>> K = scipy.sparse.csr_array([[1.0, -1.0, 0.0], [-1.0, 2.0, -1.0], [0.0, -1.0, 1.0]])
    >>> w, v = trivet.modes(K, k=2)
    >>> abs(w).round(6), v.shape
    (array([0., 1.]), (3, 2))
    >>> trivet.modes(K, between=(0.5, 4))[0].round(6)
    array([1., 3.])
    """
    matrices = [Sparse.of(x, name) for x, name in [(K, "K"), (M, "M")] if x is not None or name == "K"]
    kind, order = matrices[0].kind, matrices[0].shape[0]
    if between is not None:
        if np.shape(between) != (2,):
            raise ValueError(f"between is {between!r}, but must be the two ends of an interval")
        between = float(between[0]), float(between[1])
        k = order if k is None else whole_number(k, "k", 1, order)
    elif (k := whole_number(6 if k is None else k, "k", 1)) > order:
        raise ValueError(f"k is {k}, but K has {order} eigenvalues")
    options = options_for(rtol=tol, precond=route, amg_options=amg_options, lu_options=lu_options)
    motions = Modes(coordinates, near_nullspace)
    context = Place(device, *(x.kind for x in matrices), *motions.kinds).context()
    dtype, index_type = float_type(*(x.dtype for x in matrices)), np.result_type(*(x.index_type for x in matrices))
    stiffness, *mass = (x.load(context, dtype, index_type) for x in matrices)
    with progress_bar(progress, "modes", "products", "converged") as listener:
        found = _core.modes(stiffness, mass[0] if mass else None, k, options, between, *motions.export(), listener)
    w, rows = kind.empty((found.count,), np.finfo(dtype).dtype), kind.empty((found.count, order), dtype)
    missed, complete, notes = found.deliver(kind.export(w), kind.export(rows))
    require_convergence(missed, complete, kind, w, rows, "; ".join([*notes, "raise tol, or name the other route"]))
    pairs = Eigenpairs((kind.result(w), kind.result(rows.T)))
    pairs.route, pairs.counted_below, pairs.notes = found.route, found.counted_below, notes
    return pairs
