"""The solve and the log-determinant as JAX's primitives, with their rules for derivatives and for `vmap`.

The operands are two vectors of indices, the values and, for a solve, b. `_kept_direct` has their shapes.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ._factor_cache import Role, factor_cache
from ._jax_buffers import call_in_place
from ._kept_direct import NO_SECOND_DERIVATIVES, DirectCalls
from ._kept_pattern import Indices
from ._kinds import Array
from ._mapped import mapped


@dataclasses.dataclass(frozen=True)
class Layout:
    """What is known of a matrix while it is traced. The first three are as in `Indices`."""

    format: Literal["csr", "coo"]
    order: int
    padded: bool
    options: tuple[tuple[str, Any], ...]

    def calls(self, first: Array, second: Array, values: Array, role: Role) -> DirectCalls:
        indices = Indices(self.format, self.order, first, second, self.padded)
        return DirectCalls(factor_cache, indices, values, dict(self.options), role)

    def times(self, first: jax.Array, second: jax.Array, values: jax.Array, x: jax.Array, flip: bool) -> jax.Array:
        """A X, or A^T X."""
        rows, columns = first, second
        if self.format == "csr":
            # XLA would take long to fold these steps for constant offsets.
            ends = jax.lax.optimization_barrier(first)[1:]
            rows = jnp.zeros(len(second), jnp.promote_types(first.dtype, jnp.int32))
            rows = rows.at[ends].add(1, mode="drop", indices_are_sorted=True).cumsum(dtype=rows.dtype)
        rows, columns = (columns, rows) if flip else (rows, columns)
        terms = values[..., None] * x.at[..., columns, :].get(mode="fill", fill_value=0)
        return jnp.zeros_like(x).at[..., rows, :].add(terms, mode="drop")


def _primitive(name: str, results: Callable[..., list[Any]], fill: Callable[..., None]) -> Primitive:
    """Given the operands and the parameters, ``results`` has the outputs' types. ``fill`` gets the outputs too."""

    def call(*operands: jax.Array, **parameters: Any) -> list[jax.Array]:
        return call_in_place(functools.partial(fill, **parameters), results(*operands, **parameters), *operands)

    primitive = Primitive(name)
    primitive.multiple_results = True
    primitive.def_abstract_eval(results)
    primitive.def_impl(jax.jit(call, static_argnames=("layout", "transposed", "role", "with_gradient")))
    mlir.register_lowering(primitive, mlir.lower_fun(call, multiple_results=True))
    batching.primitive_batchers[primitive] = functools.partial(_vmap, primitive)
    return primitive


def _vmap(
    primitive: Primitive, operands: Sequence[jax.Array], axes: Sequence[int | None], **parameters: Any
) -> tuple[list[jax.Array], list[int]]:
    """Patterns that differ take turns."""
    if axes[0] is None and axes[1] is None:
        call = functools.partial(primitive.bind, *operands[:2], **parameters)
        return mapped(jnp.moveaxis, jnp.broadcast_to, call, operands[2:], axes[2:])
    stacks = {i: jnp.moveaxis(operands[i], axis, 0) for i, axis in enumerate(axes) if axis is not None}
    found = jax.lax.map(
        lambda one: primitive.bind(*(one.get(i, x) for i, x in enumerate(operands)), **parameters), stacks
    )
    return found, [0] * len(found)


def _solve_results(_first: Any, _second: Any, _values: Any, b: Any, **_: Any) -> list[Any]:
    return [jax.core.ShapedArray(b.shape, b.dtype)]


def _fill_solve(
    first: Array, second: Array, values: Array, b: Array, x: Array, *, layout: Layout, transposed: bool, role: Role
) -> None:
    layout.calls(first, second, values, role).solve(b, "T" if transposed else "N", x)


def _solve_jvp(
    operands: Sequence[Any], tangents: Sequence[Any], *, layout: Layout, transposed: bool, role: Role
) -> tuple[list[jax.Array], list[jax.Array]]:
    """dx = A^-1 (db - dA x)."""
    (first, second, values, b), (_, _, dvalues, db) = operands, tangents
    inverse = functools.partial(solve_p.bind, first, second, values, layout=layout, transposed=transposed)
    (x,) = inverse(b, role="forward" if role == "plain" else role)
    right = db
    if type(dvalues) is not ad.Zero:
        right = layout.times(first, second, dvalues, -x, transposed)
        right = right if type(db) is ad.Zero else right + db
    return [x], inverse(ad.instantiate_zeros(right), role="derivative")


def _solve_transpose(
    cotangents: Sequence[Any], first: Any, second: Any, values: Any, b: Any, *, transposed: bool, **parameters: Any
) -> list[jax.Array | None]:
    if ad.is_undefined_primal(values):
        raise TypeError("a solve is linear in b, but not in the values")
    (dx,) = cotangents
    if type(dx) is ad.Zero:
        return [None] * 4
    return [None, None, None, *solve_p.bind(first, second, values, dx, transposed=not transposed, **parameters)]


def _logdet_results(_first: Any, _second: Any, values: Any, *, with_gradient: bool, **_: Any) -> list[Any]:
    logarithm = jax.core.ShapedArray(values.shape[:-1], jnp.finfo(values.dtype).dtype)
    return [logarithm, *[jax.core.ShapedArray(values.shape, values.dtype)] * with_gradient]


def _fill_logdet(first: Array, second: Array, values: Array, *outputs: Array, layout: Layout, **_: Any) -> None:
    layout.calls(first, second, values, "plain").logdet(*outputs)


def _logdet_jvp(
    operands: Sequence[Any], tangents: Sequence[Any], *, layout: Layout, with_gradient: bool
) -> tuple[list[jax.Array], list[jax.Array]]:
    """d log |det A| = Re trace(A^-1 dA)."""
    if with_gradient:
        raise NotImplementedError(NO_SECOND_DERIVATIVES)
    logarithm, gradient = logdet_p.bind(*operands, layout=layout, with_gradient=True)
    return [logarithm], [(gradient * ad.instantiate_zeros(tangents[2])).sum(-1).real]


solve_p = _primitive("trivet_solve", _solve_results, _fill_solve)
ad.primitive_jvps[solve_p] = _solve_jvp
ad.primitive_transposes[solve_p] = _solve_transpose

logdet_p = _primitive("trivet_logdet", _logdet_results, _fill_logdet)
ad.primitive_jvps[logdet_p] = _logdet_jvp
