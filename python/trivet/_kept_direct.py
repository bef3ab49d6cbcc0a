"""What the frameworks ask of the direct solver. Each call fills the outputs that it is given.

The values are a vector, with b of the shape (n, k), or have a row for each system, with b of the shape (batch, n, k).
Values that are not finite give NaN, as a scaler of gradients expects.
"""

import contextlib
import functools
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._factor_cache import FactorCache, Kept, Method, Role
from ._factorize import Trans
from ._kept_pattern import Indices
from ._kinds import Array

#: The keywords of `factorize` that leave the derivatives as they are.
_OPTIONS = ("kind", "ordering", "pivot_threshold", "tolerance", "accept_nearly_singular", "one_solve", "max_bytes")
NO_SECOND_DERIVATIVES = "logdet has no second derivatives, which would need all of A's inverse"


def check_options(options: Mapping[str, Any]) -> None:
    for name, value in options.items():
        if name not in _OPTIONS:
            raise TypeError(f"{name} is no option of the direct solver here; there are {', '.join(_OPTIONS)}")
        if not isinstance(value, str | int | float | None):
            raise TypeError(f"{name} is a {type(value).__name__}, but must be a name or a number here")


def check_shapes(order: int, entries: int, values: tuple[int, ...], b: tuple[int, ...] | None = None) -> None:
    """Of the caller's own arrays, whose b may have no axis for its columns."""
    if len(values) not in (1, 2) or values[-1] != entries:
        raise ValueError(
            f"the values have the shape {values}, but A stores {entries} entries; give ({entries},) or"
            f" (batch, {entries})"
        )
    wanted = (*values[:-1], order)
    if b is not None and (b[: len(wanted)] != wanted or len(b) > len(wanted) + 1):
        what = f"a batch of {values[0]} systems with {order} rows" if values[:-1] else f"a matrix with {order} rows"
        raise ValueError(f"b has the shape {b}, but {what} needs {wanted}, or that and a number of columns")


@contextlib.contextmanager
def _nan_unless_finite(values: Array, *outputs: Array) -> Iterator[None]:
    try:
        yield
    except ValueError:
        # A batch raises only if no system is fit to be analysed.
        if (abs(values) < math.inf).all(-1).any():
            raise
        for output in outputs:
            output[...] = math.nan


class DirectCalls:
    """On one matrix, or one batch. A single matrix that is singular raises ``LinAlgError``."""

    def __init__(
        self, cache: FactorCache, indices: Indices, values: Array, options: Mapping[str, Any], role: Role
    ) -> None:
        self._values, self._empty = values, indices.order == 0 or 0 in values.shape[:-1]
        self._lent = functools.partial(cache._lend, indices, values, Method(True, options), role)

    def solve(self, b: Array, trans: Trans, x: Array) -> None:
        if 0 not in b.shape:
            with _nan_unless_finite(self._values, x), self._lent() as kept:
                x[...] = kept.plan.solve(b, trans)

    def logdet(self, logarithm: Array | None, gradient: Array | None = None) -> None:
        """log |det A|, and the entries of A^-T at A's positions, which are NaN if A is singular."""
        outputs = [output for output in (logarithm, gradient) if output is not None]
        if self._empty:
            for output in outputs:
                output[...] = 0
            return
        with _nan_unless_finite(self._values, *outputs), self._lent() as kept:
            if logarithm is not None:
                found = kept.plan.slogdet()[1]
                logarithm[...] = kept.pattern.kind.array(found) if self._values.ndim == 2 else found
            if gradient is not None:
                _fill_gradient(kept, gradient)


def _fill_gradient(kept: Kept, gradient: Array) -> None:
    try:
        kept.pattern.scatter(kept.plan.selected_inverse_values("T"), gradient)
    except np.linalg.LinAlgError:
        gradient[...] = math.nan
