"""with_jax.py [CELLS]: a conductivity recovered from potentials by gradients under `jax.jit`, beside JAX's own cg."""

import sys
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from compare import compare
from jax.scipy.sparse.linalg import cg

import trivet.jax

jax.config.update("jax_enable_x64", True)
CELLS = int(sys.argv[1]) if len(sys.argv) > 1 else 96
STEPS, RATE, MOMENTUM = 40, 0.2, 0.8
#: The share of the mean squared field that a cell counts with where there is none.
FLOOR = 0.1

# A square of cells, which is earthed all round. Each cell has a link to each side.
number = np.arange(CELLS**2).reshape(CELLS, CELLS)


def sides(field: Any, xp: Any = jnp, **padding: Any) -> Any:
    wide = xp.pad(field, 1, **padding)
    return [wide[:-2, 1:-1], wide[2:, 1:-1], wide[1:-1, :-2], wide[1:-1, 2:]]


neighbours = np.array(sides(number, np, constant_values=-1))
inside = neighbours >= 0
rows, columns = (
    np.r_[number.ravel(), np.broadcast_to(number, inside.shape)[inside]],
    np.r_[number.ravel(), neighbours[inside]],
)


def with_trivet(links: Any, sources: Any) -> Any:
    values = jnp.concatenate([links.sum(0).ravel(), -links[inside]])
    return trivet.jax.solve((values, (rows, columns)), sources.reshape(len(sources), -1).T).T.reshape(sources.shape)


def with_cg(links: Any, sources: Any) -> Any:
    """On the stencil, with Jacobi's preconditioner."""
    diagonal = links.sum(0)

    def times(u: Any) -> Any:
        return diagonal * u - sum(link * side for link, side in zip(links, sides(u), strict=True))

    return jax.lax.map(lambda source: cg(times, source, tol=1e-8, M=lambda r: r / diagonal)[0], sources)


def potentials(solve: Any, logarithm: Any) -> Any:
    return solve(jnp.exp((logarithm + jnp.array(sides(logarithm, mode="edge"))) / 2), sources)


def recovered(solve: Any, measured: Any) -> Any:
    """Descends with momentum, on the misfit of the potentials' differences."""

    def misfit(logarithm: Any) -> Any:
        miss = potentials(solve, logarithm) - measured
        return sum((jnp.diff(miss, axis=axis) ** 2 / weight).sum() for axis, weight in weights(measured)) / 2

    def step(state: Any, _: None) -> Any:
        logarithm, velocity = state
        velocity = MOMENTUM * velocity - RATE * jax.grad(misfit)(logarithm)
        return (logarithm + velocity, velocity), None

    return jax.lax.scan(step, (jnp.zeros((CELLS, CELLS)),) * 2, length=STEPS)[0][0]


def weights(measured: Any) -> Any:
    """The squared fields, so that each cell counts alike."""
    squares = [(jnp.diff(measured, axis=axis) ** 2).sum(0) for axis in (1, 2)]
    return [(axis, square + FLOOR * square.mean()) for axis, square in enumerate(squares, 1)]


x, y = np.meshgrid(*[np.linspace(0, 1, CELLS)] * 2)
sources = np.array([np.sin(np.pi * i * x) * np.sin(np.pi * j * y) for i in (1, 2) for j in (1, 2)])
truth = np.exp(-40 * ((x - 0.3) ** 2 + (y - 0.6) ** 2)) - np.exp(-60 * ((x - 0.7) ** 2 + (y - 0.3) ** 2))
measured = potentials(with_cg, truth)
default, ours = (
    partial(jax.jit(partial(recovered, f)).lower(measured).compile(), measured) for f in (with_cg, with_trivet)
)
compare(f"JAX on {jax.default_backend()}, {STEPS} steps to a conductivity of {CELLS**2} cells", default, ours, 1e-5)
error = np.linalg.norm(ours() - truth) / np.linalg.norm(truth)
print(f"  its logarithm is recovered to {error:.1%}")
assert error < 0.1
