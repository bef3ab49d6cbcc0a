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


def modes(
    K: Matrix,
    M: Matrix | None = None,
    k: int = 6,
    coordinates: Array | None = None,
    *,
    tol: float | None = None,
    near_nullspace: Array | None = None,
    route: Literal["auto", "lu", "amg"] = "auto",
    amg_options: Mapping[str, Setting] | None = None,
    lu_options: Mapping[str, Setting] | None = None,
    device: str | None = None,
    progress: bool = False,
) -> tuple[Array, Array]:
    """The k lowest eigenvalues w of K v = w M v, ascending, and their M-orthonormal vectors v[:, i].

    K may be singular, as for a free body or a graph in pieces, and M may have massless unknowns. It takes Lanczos on
    exact factors ("lu") or LOBPCG with multigrid ("amg"), whichever it predicts to be faster. For elasticity give
    ``coordinates``, as for `amg`. A pair has converged if |K v - w M v| is at most tol |w| |M v|, or a hundred times
    what rounding leaves; ``tol`` is 1e-8 by default, or 1e-4 in single precision. If not all do, SciPy's
    ``ArpackNoConvergence`` holds those that did.

    >>> K = scipy.sparse.csr_array([[1.0, -1.0, 0.0], [-1.0, 2.0, -1.0], [0.0, -1.0, 1.0]])
    >>> w, v = trivet.modes(K, k=2)
    >>> abs(w).round(6), v.shape
    (array([0., 1.]), (3, 2))
    """
    matrices = [Sparse.of(x, name) for x, name in [(K, "K"), (M, "M")] if x is not None or name == "K"]
    kind, order = matrices[0].kind, matrices[0].shape[0]
    if (k := whole_number(k, "k", 1)) > order:
        raise ValueError(f"k is {k}, but K has {order} eigenvalues")
    options = options_for(rtol=tol, precond=route, amg_options=amg_options, lu_options=lu_options)
    motions = Modes(coordinates, near_nullspace)
    context = Place(device, *(x.kind for x in matrices), *motions.kinds).context()
    dtype, index_type = float_type(*(x.dtype for x in matrices)), np.result_type(*(x.index_type for x in matrices))
    stiffness, *mass = (x.load(context, dtype, index_type) for x in matrices)
    w, rows = kind.empty((k,), np.finfo(dtype).dtype), kind.empty((k, order), dtype)
    with progress_bar(progress, "modes", "products", "converged") as listener:
        missed, complete, notes = _core.modes(
            stiffness,
            mass[0] if mass else None,
            options,
            *motions.export(),
            kind.export(w),
            kind.export(rows),
            listener,
        )
    require_convergence(missed, complete, kind, w, rows, "; ".join([*notes, "raise tol, or name the other route"]))
    return kind.result(w), kind.result(rows.T)
