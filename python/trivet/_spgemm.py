"""Products of two sparse matrices."""

import numpy as np

from . import _core
from ._convert import as_csr
from ._kinds import Array, DType, Matrix, float_type
from ._operands import Sparse
from ._origin import Origin
from ._place import Home, Place


def _index_type(a: Sparse, b: Sparse) -> DType:
    return np.promote_types(a.index_type, b.index_type)


def _load(a: Sparse, b: Sparse, context: _core.Context, dtype: DType) -> tuple[_core.Matrix, _core.Matrix]:
    if (a.kind.name, a.kind.ordinal) != (b.kind.name, b.kind.ordinal):
        raise TypeError(f"A is {a.kind.name}'s and B is {b.kind.name}'s; they need one library and one device")
    if a.shape[1] != b.shape[0]:
        raise ValueError(f"A has the shape {a.shape} and B {b.shape}, but A needs as many columns as B has rows")
    index_type = _index_type(a, b)
    return a.load(context, dtype, index_type), b.load(context, dtype, index_type)


def spgemm(A: Matrix, B: Matrix, *, device: str | None = None) -> Matrix:
    """A B as a new CSR matrix of the same library, with sorted rows and no duplicates.

    It stores every entry that the patterns give, also one whose terms cancel. Integers are multiplied as float64. Every
    run gives the same bits. For several products with the same patterns, `SpgemmPlan` is faster.

    >>> A = scipy.sparse.csr_array([[1.0, 2.0], [0.0, 3.0]])
    >>> trivet.spgemm(A, A).toarray()
    array([[1., 8.],
           [0., 9.]])
    """
    a, b = Sparse.of(A, square=False), Sparse.of(B, "B", square=False)
    dtype = float_type(a.dtype, b.dtype)
    product = _core.spgemm(*_load(a, b, Place(device, a.kind).context(), dtype))
    return as_csr(product, a.kind, dtype, _index_type(a, b), A)


class SpgemmPlan:
    """The product of `spgemm`, whose pattern is found once for many values.

    >>> A = scipy.sparse.csr_array([[1.0, 2.0], [0.0, 3.0]])
    >>> plan = trivet.SpgemmPlan(A, A)
    >>> C = plan.product()
    >>> plan.update(2 * A, A)
    >>> C.data = plan.values()
    >>> C.toarray()
    array([[ 2., 16.],
           [ 0., 18.]])
    """

    #: The product's.
    shape: tuple[int, int]
    #: The type that the plan computes in.
    dtype: DType

    def __init__(self, A: Matrix, B: Matrix, *, device: str | None = None) -> None:
        self._origins = Origin.of(A, square=False), Origin.of(B, "B", square=False)
        self._sources = a, b = self._origins[0].entries, self._origins[1].entries
        self.shape, self.dtype = (a.shape[0], b.shape[1]), float_type(a.dtype, b.dtype)
        self._home = Home(Place(device, a.kind))
        self._plan = _core.PlannedProduct.analyse(*_load(a, b, self._home.context, self.dtype))

    def update(self, A: Array | Matrix, B: Array | Matrix) -> None:
        """Multiplies new matrices of the same shapes, or new values, as `TriangularSolver.update` takes them."""
        self._update(A, B)

    def _update(self, A: Array | Matrix, B: Array | Matrix) -> None:
        with self._home.lock:
            self._home.follow(self._sources[0].kind)
            left, a = self._origins[0].updated(A, self.dtype)
            right, b = self._origins[1].updated(B, self.dtype)
            self._home.follow(a.kind)
            loaded = _load(a, b, self._home.context, self.dtype)
            if a.has_pattern_of(self._sources[0]) and b.has_pattern_of(self._sources[1]):
                self._plan.update(*loaded)
            else:
                self._plan = _core.PlannedProduct.analyse(*loaded)
            self._origins, self._sources = (left, right), (a, b)

    def product(self) -> Matrix:
        """A copy of the latest product."""
        with self._home.lock:
            a, b = self._sources
            self._home.follow(a.kind)
            return as_csr(self._plan.product, a.kind, self.dtype, _index_type(a, b), self._origins[0].given)

    def values(self) -> Array:
        """A copy of its values alone."""
        with self._home.lock:
            kind, product = self._sources[0].kind, self._plan.product
            self._home.follow(kind)
            values = kind.empty((product.sizes[2],), self.dtype)
            product.copy_values(kind.export(values))
            return values
