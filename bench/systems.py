#!/usr/bin/env python3
"""Writes the large systems of the multigrid benchmark, one process a system.

Each is NAME.npz for scipy.sparse.load_npz, NAME-b.npy and, for the beam, NAME-coordinates.npy and
mass/NAME.npz.
"""

import argparse
import bisect
import itertools
import math
import os
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
import scipy.spatial
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = scipy.sparse.csr_array
Point: TypeAlias = tuple[int, ...]
Stencil: TypeAlias = dict[Point, Array | float]
"""For each step on a grid, every node's coefficient on the node that the step leads to."""


def canonical(a: "scipy.sparse.sparray") -> Matrix:
    """Sorted, without duplicates or zeros, and with 32-bit indices."""
    a = a.tocsr()
    a.sum_duplicates()
    a.eliminate_zeros()
    return Matrix((a.data, a.indices.astype(np.int32, copy=False), a.indptr.astype(np.int32, copy=False)), a.shape)


def on_grid(grid: Point, stencil: Stencil, block: Point = ()) -> tuple[Array, Array, Array]:
    """The values, indices and offsets of a stencil's matrix, cut off at the grid's edge. The last axis runs fastest."""
    steps, nodes = sorted(stencil), math.prod(grid)
    values = np.empty((len(steps), *grid, *block))
    inside = np.ones((len(steps), *grid), bool)
    for k, step in enumerate(steps):
        values[k] = stencil[step]
        for axis, move in enumerate(step):
            if move:
                inside[k].swapaxes(0, axis)[0 if move < 0 else -1] = False
    kept = np.ascontiguousarray(inside.reshape(-1, nodes).T)
    jumps = np.array(steps) @ [math.prod(grid[axis + 1 :]) for axis in range(len(grid))]
    indices = (np.arange(nodes, dtype=np.int32)[:, None] + jumps.astype(np.int32))[kept]
    offsets = np.zeros(nodes + 1, np.int32)
    np.cumsum(kept.sum(1), out=offsets[1:])
    return values.reshape(-1, nodes, *block).swapaxes(0, 1)[kept], indices, offsets


def stencil_matrix(grid: Point, stencil: Stencil) -> Matrix:
    return canonical(Matrix(on_grid(grid, stencil), (math.prod(grid),) * 2))


def finite_volumes(grid: Point, conductance: Callable[[int, int], Array | float], mass: float = 0) -> Matrix:
    """conductance(axis, side) joins each cell to its neighbour on that side, -1 or 1. Outside the grid all is zero."""
    faces = {
        tuple(side if k == axis else 0 for k in range(len(grid))): conductance(axis, side)
        for axis in range(len(grid))
        for side in (-1, 1)
    }
    centre = mass + sum(faces.values())
    return stencil_matrix(grid, {step: -c for step, c in faces.items()} | {(0,) * len(grid): centre})


def laplace(n: int, dimensions: int) -> Matrix:
    return finite_volumes((n,) * dimensions, lambda axis, side: 1.0)


def laplace27(n: int) -> Matrix:
    steps = itertools.product((-1, 0, 1), repeat=3)
    return stencil_matrix((n, n, n), {step: -1.0 if any(step) else 26.0 for step in steps})


def heat(n: int) -> Matrix:
    """A short step of implicit Euler."""
    return finite_volumes((n, n, n), lambda axis, side: 0.5, mass=1)


def aniso(n: int) -> Matrix:
    """A square that conducts a thousandth as well across its rows as along them."""
    return finite_volumes((n, n), lambda axis, side: (1e-3, 1.0)[axis])


def islands(n: int) -> Matrix:
    """A cube of 512 blocks, a random quarter of which have conductivity 1e6. A face takes the harmonic mean."""
    conductivity = np.where(np.random.default_rng(1).random((8, 8, 8)) < 0.25, 1e6, 1.0)
    cells = np.arange(n)

    def face(axis: int, side: int) -> Array:
        beyond = np.clip(cells + side, 0, n - 1)
        here = conductivity[np.ix_(*[8 * cells // n] * 3)]
        there = conductivity[np.ix_(*[8 * (beyond if k == axis else cells) // n for k in range(3)])]
        return np.asarray(2 * here * there / (here + there))

    return finite_volumes((n, n, n), face)


def convect(n: int) -> Matrix:
    """Unit diffusion and upwind convection, in a vortex that rises along the first axis."""
    x = (2 * np.arange(n) + 1 - n) / n
    y = x[:, None]
    velocity: list[Array | float] = [1.0, -4 * x * (1 - y * y), 4 * y * (1 - x * x)]
    return finite_volumes((n, n, n), lambda axis, side: 1 + np.maximum(-side * velocity[axis], 0))


def cube_integral(p: Point, a: int, q: Point, b: int) -> float:
    """Over the unit cube, the derivative along a of corner p's multilinear function times that along b of q's."""
    integral = 1.0
    for axis, (i, j) in enumerate(zip(p, q, strict=True)):
        slope_p, slope_q = 2 * i - 1, 2 * j - 1
        if axis == a == b:
            integral *= slope_p * slope_q
        elif axis in (a, b):
            integral *= (slope_p if axis == a else slope_q) / 2
        else:
            integral *= 1 / 3 if i == j else 1 / 6
    return integral


def cube_couplings(dimensions: int) -> list[tuple[Point, Point, Array]]:
    """For each pair of corners: the first, the step to the second, and the table of their cube_integral."""
    axes = range(dimensions)
    return [
        (p, difference(q, p), np.array([[cube_integral(p, a, q, b) for b in axes] for a in axes]))
        for p, q in itertools.product(itertools.product((0, 1), repeat=dimensions), repeat=2)
    ]


def difference(q: Point, p: Point) -> Point:
    return tuple(j - i for i, j in zip(p, q, strict=True))


def rotated(n: int) -> Matrix:
    """Bilinear elements, with conductivity 1 at 30 degrees to the first axis and 1e-3 across that direction."""
    strong = np.array([math.sqrt(3) / 2, 0.5])
    tensor = 1e-3 * np.eye(2) + 0.999 * np.outer(strong, strong)
    stencil: Stencil = defaultdict(float)
    for _, step, integrals in cube_couplings(2):
        stencil[step] += float((tensor * integrals).sum())
    return stencil_matrix((n, n), symmetrised(stencil))


def symmetrised(stencil: Stencil) -> Stencil:
    """Of constant coefficients, whose sums have rounded differently in opposite directions."""
    return {step: (c + stencil[tuple(-move for move in step)]) / 2 for step, c in stencil.items()}


def triangles(points: int) -> Matrix:
    """Linear elements on the Delaunay mesh of random points in a square, numbered in strips and fixed near the edge."""
    xy = np.random.default_rng(2).random((points, 2))
    per_side = points**0.5
    xy = xy[np.lexsort((xy[:, 0], np.floor(xy[:, 1] * per_side / 8)))]
    corners = scipy.spatial.Delaunay(xy).simplices.T
    first, second = corners[[1, 2, 0]], corners[[2, 0, 1]]
    # The edge that faces a corner has the weight cot(angle) / 2.
    u, v = xy[first] - xy[corners], xy[second] - xy[corners]
    twice_area = abs(u[0, :, 0] * v[0, :, 1] - u[0, :, 1] * v[0, :, 0])
    weights = (u * v).sum(-1) / (2 * twice_area)
    a = graph_laplacian(points, first.ravel(), second.ravel(), weights.ravel())
    free = np.flatnonzero((abs(xy - 0.5) <= 0.5 - 3 / per_side).all(1))
    return canonical(a[free][:, free])


def graph_laplacian(nodes: int, first: Array, second: Array, weights: Array, shift: float = 0) -> Matrix:
    edges = scipy.sparse.coo_array((weights, (first, second)), (nodes, nodes)).tocsr()
    edges += edges.T
    return canonical(scipy.sparse.diags_array(edges.sum(1) + shift) - edges)


def tetrahedra(n: int) -> Matrix:
    """Linear elements on Kuhn's six tetrahedra a cube, with each node moved by up to 0.2 and the outer ones fixed."""
    grid = (n + 2,) * 3
    xyz = np.indices(grid) + np.moveaxis(np.random.default_rng(3).uniform(-0.2, 0.2, (*grid, 3)), -1, 0)
    whole: dict[Point, Array] = defaultdict(partial(np.zeros, grid))

    def cells(corner: Point) -> tuple[slice, ...]:
        return tuple(slice(c, c + n + 1) for c in corner)

    def cross(u: Array, v: Array) -> Array:
        return np.array([u[k - 2] * v[k - 1] - u[k - 1] * v[k - 2] for k in range(3)])

    for path in itertools.permutations(range(3)):
        corners = [tuple(int(axis in path[:length]) for axis in range(3)) for length in range(4)]
        u, v, w = (xyz[:, *cells(corner)] - xyz[:, *cells(corners[0])] for corner in corners[1:])
        normals = [cross(v, w), cross(w, u), cross(u, v)]
        scale = 1 / (6 * abs(np.einsum("a...,a...", normals[0], u)))
        normals = [-(normals[0] + normals[1] + normals[2]), *normals]
        for (p, facing_p), (q, facing_q) in itertools.combinations(zip(corners, normals, strict=True), 2):
            coupling = np.einsum("a...,a...", facing_p, facing_q) * scale
            whole[difference(q, p)][cells(p)] += coupling
            whole[difference(p, q)][cells(q)] += coupling
    whole[0, 0, 0] = -sum(whole.values(), np.zeros(grid))
    return stencil_matrix((n, n, n), {step: c[1:-1, 1:-1, 1:-1] for step, c in whole.items()})


def beam(n: int) -> Matrix:
    """Elasticity with Poisson's ratio 0.3 on 4n x n x n trilinear cubes, clamped at one end, in whole 3 x 3 blocks."""
    lame, shear = 1.5, 1.0
    grid = (4 * n, n + 1, n + 1)
    # A node's blocks depend only on whether it is first, inner or last along each axis. The clamped nodes come before
    # the first free ones, which are therefore inner.
    by_kind: dict[Point, Array] = defaultdict(partial(np.zeros, (3, 3, 3, 3, 3)))
    for corner, step, g in cube_couplings(3):
        # Every integral is a multiple of 1/72, so these sums are exact.
        g = np.round(72 * g)
        by_kind[step][tuple(slice(c, c + 2) for c in corner)] += lame * g + shear * (g.T + np.trace(g) * np.eye(3))
    across = [0, *[1] * (n - 1), 2]
    kinds = np.ix_([*[1] * (4 * n - 1), 2], across, across)
    arrays = on_grid(grid, {step: (blocks / 72)[kinds] for step, blocks in by_kind.items()}, block=(3, 3))
    return scipy.sparse.bsr_array(arrays, (3 * math.prod(grid),) * 2).tocsr()


def beam_mass(n: int) -> Matrix:
    """The consistent one, at unit density."""

    def line(cells: int) -> Matrix:
        inner = np.r_[2, np.full(cells - 1, 4), 2]
        return (
            scipy.sparse.diags_array(
                [1, inner, 1], offsets=[-1, 0, 1], shape=(cells + 1,) * 2, format="csr", dtype=float
            )
            / 6
        )

    across = scipy.sparse.kron(line(n), scipy.sparse.kron(line(n), scipy.sparse.eye_array(3), "csr"), "csr")
    return canonical(scipy.sparse.kron(line(4 * n)[1:, 1:], across, "csr"))


def beam_coordinates(n: int) -> Array:
    """One row a free node."""
    return np.ascontiguousarray(np.mgrid[1 : 4 * n + 1, : n + 1, : n + 1].reshape(3, -1).T, np.float64)


def network(nodes: int) -> Matrix:
    """0.01 I plus the Laplacian of a graph with eight edges a node, whose degrees follow a power law."""
    dice = np.random.default_rng(4)
    label = dice.permutation(nodes).astype(np.int32)
    first, second = label[(nodes * dice.random((2, 8 * nodes)) ** 3).astype(int)]
    return graph_laplacian(nodes, first, second, np.ones(8 * nodes), shift=0.01)


def right_hand_side(a: Matrix) -> Array:
    return np.random.default_rng(0).standard_normal(int(a.shape[0]))


@dataclass(frozen=True)
class Family:
    make: Callable[[int], Matrix]
    size: int
    """That of the benchmark."""
    rows: Callable[[int], int]
    """For a size; for triangles, about."""
    coordinates: Callable[[int], Array] | None = None
    mass: Callable[[int], Matrix] | None = None

    def size_for(self, rows: float) -> int:
        """The size that comes nearest to so many rows."""
        above = bisect.bisect(range(2**40), rows, lo=2, key=self.rows)
        return min(above - 1, above, key=lambda size: abs(math.log(self.rows(size) / rows)))


def power(exponent: int) -> Callable[[int], int]:
    return lambda n: int(n**exponent)


SYSTEMS = {
    "2d-2000": Family(partial(laplace, dimensions=2), 2000, power(2)),
    "3d7-160": Family(partial(laplace, dimensions=3), 160, power(3)),
    "3d27-100": Family(laplace27, 100, power(3)),
    "islands-128": Family(islands, 128, power(3)),
    "aniso-1024": Family(aniso, 1024, power(2)),
    "rotated-1024": Family(rotated, 1024, power(2)),
    "convect-128": Family(convect, 128, power(3)),
    "triangles-1m": Family(triangles, 10**6, power(1)),
    "tetrahedra-100": Family(tetrahedra, 100, power(3)),
    "beam-40": Family(beam, 40, lambda n: 12 * n * (n + 1) ** 2, beam_coordinates, beam_mass),
    "heat-128": Family(heat, 128, power(3)),
    "network-1m": Family(network, 10**6, power(1)),
}
FOR_MULTIGRID = list(SYSTEMS)[:10]
"""On the other two, Jacobi converges before a hierarchy is built."""


def write(name: str, folder: Path, rows: int | None, fraction: float) -> str:
    family = SYSTEMS[name]
    size = family.size_for(fraction * (rows or family.rows(family.size)))
    a = family.make(size)
    scipy.sparse.save_npz(folder / f"{name}.npz", a, compressed=False)
    np.save(folder / f"{name}-b.npy", right_hand_side(a))
    if family.coordinates:
        np.save(folder / f"{name}-coordinates.npy", family.coordinates(size))
    if family.mass:
        (folder / "mass").mkdir(exist_ok=True)
        scipy.sparse.save_npz(folder / "mass" / f"{name}.npz", family.mass(size), compressed=False)
    return f"{name}: size {size}, {a.shape[0]} rows, {a.nnz} entries"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(SYSTEMS)} [all]")
    sizes = parser.add_mutually_exclusive_group()
    sizes.add_argument("--rows", type=int, help="about so many rows in each; the files keep their names")
    sizes.add_argument("--fraction", type=float, default=1, help="about this share of each one's rows")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="each takes up to 2 GB [cores]")
    options = parser.parse_intermixed_args()
    if unknown := set(options.names) - set(SYSTEMS):
        parser.error(f"there is no system {', '.join(sorted(unknown))}; use {', '.join(SYSTEMS)}")
    if not 0 < options.fraction < math.inf or options.jobs < 1 or (options.rows is not None and options.rows < 1):
        parser.error("--rows, --fraction and --jobs must be positive")
    options.folder.mkdir(parents=True, exist_ok=True)
    job = partial(write, folder=options.folder, rows=options.rows, fraction=options.fraction)
    with ProcessPoolExecutor(options.jobs) as pool:
        for line in pool.map(job, options.names or SYSTEMS):
            print(line, flush=True)


if __name__ == "__main__":
    main()
