"""Sparse solves and log-determinants that JAX can compile, differentiate and map.

A matrix is a ``BCOO`` or a ``BCSR``, one of SciPy's, or its arrays in SciPy's order: ``(values, (rows, columns))`` or
``(values, columns, offsets)``. Duplicates add up. ``values=`` replaces the matrix's own, and may have a row for each
system of a batch.

>>> import jax, jax.numpy as jnp, trivet.jax
>>> rows, columns = jnp.array([0, 1, 1]), jnp.array([0, 0, 1])
>>> def last(values):
...     return trivet.jax.solve((values, (rows, columns)), jnp.array([2.0, 9.0]))[1]
>>> jax.jit(jax.grad(last))(jnp.array([2.0, 1.0, 4.0])).tolist()
[0.125, -0.25, -0.5]
"""

from typing import Any

import jax
import jax.numpy as jnp

from ._factor_cache import factor_cache
from ._jax_operands import Operands
from ._jax_primitives import logdet_p, solve_p
from ._kinds import Array, Matrix

__all__ = ["factor_cache", "logdet", "solve"]


def solve(A: Matrix, b: Array, *, values: Array | None = None, **options: Any) -> jax.Array:
    """x with A x = b, by `trivet.factorize`, with derivatives of any order to the values and to b.

    ``b`` is a vector or has several columns; for a batch it has the shape (batch, n) or (batch, n, k). A pattern is
    analysed once, and derivatives use the factors of x. A singular matrix gives NaN and a ``RuntimeWarning``. The
    options are those of `trivet.factorize`, but for ``triangle``, ``complex_symmetric``, ``device`` and ``progress``.

    >>> import jax.numpy as jnp, trivet.jax
    >>> from jax.experimental.sparse import BCOO
    >>> A = BCOO.fromdense(jnp.array([[2.0, 0.0], [1.0, 4.0]]))
    >>> trivet.jax.solve(A, jnp.array([2.0, 9.0])).tolist()
    [1.0, 2.0]
    """
    b = jnp.asarray(b)
    a = Operands.of(A, values, options, b=b)
    block = b if b.ndim > a.values.ndim else b[..., None]
    (x,) = solve_p.bind(*a.arrays, block.astype(a.values.dtype), layout=a.layout, transposed=False, role="plain")
    return jnp.reshape(x, b.shape)


def logdet(A: Matrix, *, values: Array | None = None, n: int | None = None, **options: Any) -> jax.Array:
    """log |det A|, for one matrix or for each of a batch, with its first derivatives to the values.

    Those are the entries of A^-T at A's positions. It shares its factors with a `solve` of the same matrix and
    options. ``n`` is the number of rows, which ``(values, (rows, columns))`` does not tell.

    >>> import jax, jax.numpy as jnp, trivet.jax
    >>> columns, offsets = jnp.array([0, 1]), jnp.array([0, 1, 2])
    >>> jax.grad(lambda values: trivet.jax.logdet((values, columns, offsets)))(jnp.array([2.0, 4.0])).tolist()
    [0.5, 0.25]
    """
    a = Operands.of(A, values, options, order=n)
    logarithm: jax.Array = logdet_p.bind(*a.arrays, layout=a.layout, with_gradient=False)[0]
    return logarithm
