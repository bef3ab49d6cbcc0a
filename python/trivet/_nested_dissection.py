"""Fill-reducing orders."""

from typing import Literal

from . import _core
from ._kinds import Array, Matrix, float_type
from ._operands import Sparse
from ._place import Place


def nested_dissection(
    A: Matrix, *, effort: Literal["least_fill", "quick"] = "least_fill", device: str | None = None
) -> Array:
    """A permutation ``p`` that keeps the factors of ``A[p][:, p]`` sparse, as an array of A's library and index type.

    It reads the pattern of A + A^T, with any stored zeros, so one triangle serves as well as both. The result is the
    same on every run, on every device and for any number of threads. ``effort="quick"`` suits one solve: it works
    only on the separators whose flops repay that.

    >>> arrow = np.eye(4)
    >>> arrow[0] = 1
    >>> int(trivet.nested_dissection(scipy.sparse.csr_array(arrow))[0]) != 0  # the full row would fill all others
    True
    """
    if effort not in ("least_fill", "quick"):
        raise ValueError(f"effort is {effort!r}; use 'least_fill' or 'quick'")
    a = Sparse.of(A)
    matrix = a.load(Place(device, a.kind).context(), float_type(a.dtype))
    order = a.kind.empty((a.shape[0],), a.index_type)
    _core.nested_dissection(matrix, effort == "quick", a.kind.export(order))
    return order
