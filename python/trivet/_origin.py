"""What the argument of a plan's ``update`` means: a matrix, or values in the order of one.

SciPy and CuPy sort a matrix in place in calls as harmless as ``A.sum()``, and then ``A.data`` has another order than
the plan was made from.
"""

import dataclasses
from typing import Self

import numpy as np

from ._kinds import Array, DType, Matrix, float_type, kind_of
from ._operands import Dense, Sparse


def _is_multiple(x: Dense, a: Sparse) -> bool:
    """Whether ``x`` is a number times the values of ``a``, but for rounding."""
    if x.array.shape != a.data.shape:
        return False
    dtype = float_type(x.dtype, a.dtype)
    new, old = (a.kind.cast(a.kind.array(values), dtype).reshape(-1) for values in (x.array, a.data))
    if a.kind.equal(new, old):
        return True
    largest = abs(old).argmax()
    scaled = old / old[largest] * new[largest] if old[largest] != 0 else old
    return bool((abs(new - scaled) <= 8 * float(np.finfo(float_type(x.dtype)).eps) * abs(scaled)).all())


@dataclasses.dataclass(frozen=True)
class Origin:
    """The matrix that a plan was given last."""

    name: str
    #: The caller's object, if it may be reordered in place.
    given: Matrix | None
    #: As it was then.
    entries: Sparse
    #: The caller's index arrays, once they are known to be those of `entries` and in order. Sorting leaves them alone,
    #: and other changes replace them, so they need not be compared again. On a GPU that would stall each update.
    settled: tuple[Array, Array] | tuple[None, None] = (None, None)

    @classmethod
    def of(cls, a: Matrix, name: str = "A", *, square: bool = True) -> Self:
        entries = Sparse.of(a, name, square=square)
        return cls(name, a if hasattr(a, "sum_duplicates") else None, entries.with_own_pattern())

    def updated(self, argument: Array | Matrix, dtype: DType) -> tuple["Origin", Sparse]:
        """The origin from now on, and the new matrix, for a plan that computes in ``dtype``."""
        old = self.entries
        if kind_of(argument).is_sparse(argument) or Dense(argument, "values", 1, 2, 3).array.ndim == 2:
            new = Sparse.of(argument, self.name, square=False)
            if new.shape != old.shape:
                raise ValueError(f"{self.name} has the shape {new.shape}, but the plan was made for {old.shape}")
            same = new.has_pattern_of(old)
            new = dataclasses.replace(new, first=old.first, second=old.second) if same else new.with_own_pattern()
            origin = Origin(self.name, argument if hasattr(argument, "sum_duplicates") else None, new)
        elif old.as_given:
            origin, new = self._with_values(Dense(argument, "values", old.data.ndim))
        else:
            raise TypeError("values alone need a plan that was made from a CSR, CSC, COO or BSR matrix; pass a matrix")
        if float_type(new.dtype).kind == "c" and dtype.kind != "c":
            raise TypeError("the values are complex, but the plan is real")
        return origin, new

    def _with_values(self, values: Dense) -> tuple["Origin", Sparse]:
        name, old = self.name, self.entries
        present = old if self.given is None else Sparse.of(self.given, name, square=False)
        settled = present.first is self.settled[0] and present.second is self.settled[1]
        reordered = not settled and present.shape == old.shape and not present.has_pattern_of(old)
        if reordered and _is_multiple(values, present):
            return self, present.with_own_pattern().with_data(present.kind.array(values.array))
        if (shape := tuple(values.array.shape)) != old.data.shape:
            raise ValueError(
                f"values has the shape {shape}, but {name}'s had {tuple(old.data.shape)}; pass the whole matrix"
            )
        if reordered:
            raise ValueError(
                f"{name} was reordered in place since the plan got it, as even {name}.sum() does, so the order of these"
                " values is unknown; pass the whole matrix"
            )
        settles = not settled and present.shape == old.shape and getattr(self.given, "has_canonical_format", False)
        origin = dataclasses.replace(self, settled=(present.first, present.second)) if settles else self
        return origin, old.with_data(old.kind.array(values.array))
