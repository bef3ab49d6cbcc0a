"""A matrix, a LinearOperator, a callable or, as M, factors with a ``solve``, as the extension's solvers take it."""

import contextlib
import functools
import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import scipy.sparse.linalg

from . import _core
from ._kinds import HOST, Array, DType, Kind, Matrix, float_type
from ._operands import Dense, Sparse
from ._place import Place
from ._plan import Preconditioner


def _solve_with_superlu(factors: scipy.sparse.linalg.SuperLU, dtype: DType, trans: str, x: Array) -> Array:
    """SuperLU itself refuses vectors that its own type cannot hold."""
    x = np.asarray(x)
    if x.dtype.kind == "c" and dtype.kind != "c":
        return factors.solve(x.real.astype(dtype), trans) + 1j * factors.solve(x.imag.astype(dtype), trans)
    return factors.solve(x.astype(dtype, copy=False), trans)


#: A matrix, a function or neither.
Operand: TypeAlias = tuple[_core.Matrix | None, _core.LinearMap | None]


class Operator:
    """``order`` and ``dtype`` are None where the object does not tell them."""

    def __init__(self, a: Matrix, name: str, *, width: int = 0, square: bool = True) -> None:
        """With a ``width``, a function gets blocks of up to so many columns, and never a vector."""
        self.name, self.source, self._width = name, a, width
        self.function: Callable[[Array], Array] | None = getattr(a, "matvec", a if callable(a) else None)
        self._adjoint: Callable[[Array], Array] | None = getattr(a, "rmatvec", None)
        if width and hasattr(a, "matmat"):
            self.function = a.matmat
        # A tensor has a method of that name too.
        if name in ("M", "Minv", "OPinv") and self.function is None and hasattr(a, "solve") and not hasattr(a, "ndim"):
            self.function = a.solve
        self.entries = None if self.function is not None else Sparse.of(a, name, square=square)
        described = self.entries or a
        shape, dtype = getattr(described, "shape", None), getattr(described, "dtype", None)
        if shape is not None and (len(shape) != 2 or (square and shape[0] != shape[1])):
            raise ValueError(f"{name} has the shape {tuple(shape)}, but must be {'square' if square else 'a matrix'}")
        self._shape = None if shape is None else (int(shape[0]), int(shape[1]))
        self.order: int | None = None if shape is None else int(shape[0])
        self.dtype: DType | None = None if dtype is None else np.dtype(dtype)
        self.kind = self.entries.kind if self.entries else HOST
        self._host_only = isinstance(a, scipy.sparse.linalg.SuperLU)
        if self._host_only:
            self.dtype = a.solve(np.zeros(a.shape[0], np.float32)).dtype
            self.function, self._adjoint = (functools.partial(_solve_with_superlu, a, self.dtype, op) for op in "NH")

    def operands(self, context: _core.Context, kind: Kind, order: int, dtype: DType) -> Operand:
        """One of the two is None. A function gets arrays of ``kind``."""
        if self.order not in (None, order):
            raise ValueError(f"{self.name} has order {self.order}, but the system has {order}")
        return self._operand(context, kind, (order, order), dtype)

    def known_shape(self) -> tuple[int, int]:
        if self._shape is None:
            raise ValueError(f"{self.name} has no shape; give a LinearOperator with matvec and rmatvec")
        return self._shape

    def rectangular(self, context: _core.Context, kind: Kind, dtype: DType) -> Operand:
        """As `operands`, for any shape."""
        return self._operand(context, kind, self.known_shape(), dtype)

    def _operand(self, context: _core.Context, kind: Kind, shape: tuple[int, int], dtype: DType) -> Operand:
        if self.entries:
            return self.entries.load(context, dtype), None
        kind = HOST if self._host_only else kind
        argument, name = kind.empty((max(self._width, 1), max(shape)), dtype), f"the result of {self.name}"
        vectors = argument[0, : shape[1]], argument[0, : shape[0]]
        # Another library may take its arrays to be immutable.
        hand_over = kind.result if kind.guest is None else kind.snapshot

        def call(count: int, adjoint: bool) -> object:
            function = self._adjoint if adjoint else self.function
            vector, order = vectors[adjoint], shape[adjoint]
            if function is None:
                raise TypeError(f"this solve needs the adjoint of {self.name}; give a LinearOperator with rmatvec")
            if self._width:
                y = Dense(function(hand_over(argument[:count].T)), name, 1, 2)
                if math.prod(y.array.shape) != order * count or len(y.array) != order:
                    raise ValueError(f"{name} has the shape {tuple(y.array.shape)}, but needs {(order, count)}")
                y.array = y.array.reshape(order, count).T
            else:
                y = Dense.vector(function(hand_over(vector)), name, order)
            if y.dtype.kind == "c" and dtype.kind != "c":
                raise TypeError(f"{self.name} returns complex values, but the system is real")
            return y.export(dtype)

        return None, _core.callback(context, *shape, kind.export(argument), call)

    def times(self, x: Dense, device: str | None) -> Array:
        if self.function is not None:
            return self.function(x.array)
        assert self.entries
        dtype = float_type(self.entries.dtype, x.dtype)
        y = x.kind.empty(x.array.shape, dtype)
        matrix = self.entries.load(Place(device, self.kind, x.kind).context(), dtype)
        matrix.multiply(x.export(dtype), x.kind.export(y))
        return y

    def borrowed(
        self, place: Place, context: _core.Context, kind: Kind, order: int, dtype: DType, held: contextlib.ExitStack
    ) -> Operand:
        """As `operands`, but one of trivet's own on the solver's device is applied without a trip through Python."""
        m = self.source
        if isinstance(m, Preconditioner) and (m._home.ordinal, self.order, m.dtype) == (place.ordinal, order, dtype):
            held.enter_context(m._home.lock)
            m._home.move_to(place.leader.stream())
            return None, m._map
        return self.operands(context, kind, order, dtype)

    def preconditioner(
        self,
        place: Place,
        context: _core.Context,
        kind: Kind,
        order: int,
        dtype: DType,
        held: contextlib.ExitStack,
    ) -> _core.LinearMap:
        matrix, function = self.borrowed(place, context, kind, order, dtype, held)
        if function:
            return function
        assert matrix
        return _core.product(matrix)
