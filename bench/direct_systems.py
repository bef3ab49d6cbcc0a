"""The systems that people give to a direct solver: twelve large ones, and four loops that factor one pattern often."""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, TypeAlias

import numpy as np
import scipy.ndimage
import scipy.sparse as sp
import scipy.spatial
import systems
from scipy.sparse.csgraph import minimum_spanning_tree
from systems import Array, Matrix, canonical

import trivet

Kind: TypeAlias = Literal["definite", "symmetric", "general"]
"""A symmetric matrix may be complex."""


def along(sizes: Sequence[int], axis: int, operator: Matrix) -> Matrix:
    factors = [operator if k == axis else sp.eye_array(n) for k, n in enumerate(sizes)]
    return functools.reduce(lambda a, b: sp.kron(a, b, "csr"), factors)


def difference(n: int) -> Matrix:
    """From the n - 1 inner points of a line to its n intervals."""
    return sp.eye_array(n, n - 1) - sp.eye_array(n, n - 1, k=-1)


def on_axes(sizes: Sequence[int], axis: int, stencil: Sequence[float] = (-1, 2, -1)) -> Matrix:
    return along(sizes, axis, sp.diags_array(stencil, offsets=[-1, 0, 1], shape=(sizes[axis],) * 2, dtype=float))


def laplacian(*sizes: int) -> Matrix:
    return canonical(sum(on_axes(sizes, axis) for axis in range(len(sizes))))


def incidence(ends: Array, nodes: int) -> Matrix:
    edges = ends.shape[1]
    return Matrix((np.repeat([1.0, -1.0], edges), (np.tile(np.arange(edges), 2), ends.ravel())), (edges, nodes))


def transmission_lines(nodes: int, rng: np.random.Generator) -> Array:
    """A spanning tree of near neighbours, 30% more near lines and a few long ones."""
    points = rng.random((nodes, 2))
    search = scipy.spatial.cKDTree(points)
    distance, near = search.query(points, 9)
    i, j = np.repeat(np.arange(nodes), 8), near[:, 1:].ravel()
    tree = minimum_spanning_tree(sp.coo_array((distance[:, 1:].ravel(), (i, j)), (nodes, nodes))).tocoo()
    more, start = rng.choice(len(i), nodes * 3 // 10), rng.choice(nodes, nodes // 100)
    far = search.query(points[start] + rng.normal(0, 10 / nodes**0.5, (len(start), 2)))[1]
    ends = np.hstack([[tree.row, tree.col], [i[more], j[more]], [start, far]])
    return np.asarray(ends[:, ends[0] != ends[1]])


def bilaplace(points: int) -> Matrix:
    """Thin-plate smoothing on an irregular mesh, with one node in a thousand held."""
    a = systems.triangles(points)
    square = a @ a
    return canonical((square + square.T) / 2 + sp.diags_array(1.0 * (np.arange(a.shape[0]) % 1000 == 0)))


def flow(n: int, dimensions: int, viscosity: float = 0) -> Matrix:
    """Stokes on a staggered grid or, given a viscosity, Oseen in a vortex. One pressure is fixed."""
    blocks, divergence = [], []
    for c in range(dimensions):
        sizes = [n - (k == c) for k in range(dimensions)]
        block = laplacian(*sizes)
        if viscosity:
            x, y = (2 * (i.ravel() + 1) / (m + 1) - 1 for i, m in zip(np.indices(sizes)[:2], sizes, strict=False))
            wind = 2 * y * (1 - x * x), -2 * x * (1 - y * y)
            carried = sum(sp.diags_array(w) @ on_axes(sizes, k, (-0.5, 0, 0.5)) for k, w in enumerate(wind))
            block = viscosity * n * block + carried
        blocks.append(block)
        divergence.append(along([n] * dimensions, c, difference(n)))
    b = sp.hstack(divergence, "csr")[1:]
    return canonical(sp.block_array([[sp.block_diag(blocks), b.T], [b, None]]))


def control(n: int) -> Matrix:
    """An interior-point step for heating a cube: temperature, bounded control and multiplier at each node."""
    a, one = laplacian(n, n, n), sp.eye_array(n**3)
    barrier = sp.diags_array(1e-4 + 10 ** np.random.default_rng(1).uniform(-6, 6, n**3))
    return canonical(sp.block_array([[one, None, a], [None, barrier, -one], [a, -one, None]]))


def dispatch(buses: int) -> Matrix:
    """A late interior-point step of optimal power flow: angles, flows and generators, with a zero block."""
    rng = np.random.default_rng(2)
    d, plants = incidence(transmission_lines(buses, rng), buses), sp.eye_array(buses, format="csc")[:, ::5]
    lines = d.shape[0]
    ohm = sp.diags_array(10 ** rng.uniform(0, 2, lines)) @ d
    constraints = sp.block_array([[ohm, -sp.eye_array(lines), None], [None, d.T, -plants]])
    barrier = np.r_[np.full(buses, 1e-4), 10 ** rng.uniform(-6, 6, lines + plants.shape[1])]
    return canonical(sp.block_array([[sp.diags_array(barrier), constraints.T], [constraints, None]]))


def maxwell(n: int) -> Matrix:
    """Curl curl less a mass term, on the edges of a metal box that holds a dielectric: 20 cells to a wavelength."""

    def part(face: int, edge: int) -> Matrix | None:
        if face == edge:
            return None
        axis = 3 - face - edge
        sign = 1 if (axis - face) % 3 == 1 else -1
        return sign * along([n - (k != edge) for k in range(3)], axis, difference(n))

    curl = sp.block_array([[part(face, edge) for edge in range(3)] for face in range(3)], format="csr")
    places = [np.indices([n - (k != edge) for k in range(3)]) / n for edge in range(3)]
    inside = np.concatenate([(abs(where - 0.4) < 0.2).all(0).ravel() for where in places])
    return canonical(curl.T @ curl - sp.diags_array((np.pi / 10) ** 2 * (1 + 3 * inside)))


def helmholtz(n: int) -> Matrix:
    """Complex symmetric: waves in layered rock, 10 cells to the shortest, with an absorbing rim."""
    where = (np.indices((n,) * 3) + 0.5) / n
    rim = np.maximum(0, 8 * abs(where - 0.5).max(0) - 3) ** 2
    k = np.pi / 5 / (1 + np.floor(4 * where[0] + where[1]) / 4)
    return canonical(laplacian(n, n, n) - sp.diags_array((k * k * (1 + 1j * rim)).ravel()))


def power_flow(buses: int) -> Matrix:
    """The Jacobian of the AC equations, angle and voltage side by side, with one bus in 500 a slack."""
    rng = np.random.default_rng(3)
    d = incidence(transmission_lines(buses, rng), buses)
    impedance = 10 ** rng.uniform(-2.5, -0.5, d.shape[0]) * (0.2 + 1j)
    y = d.T @ sp.diags_array(1 / impedance) @ d + 0.01 * sp.eye_array(buses)
    v = rng.uniform(0.995, 1.005, buses) * np.exp(0.005j * rng.standard_normal(buses))
    volts, unit, amps = sp.diags_array(v), sp.diags_array(v / abs(v)), sp.diags_array(y @ v)
    by_angle, by_size = 1j * volts @ (amps - y @ volts).conj(), volts @ (y @ unit).conj() + amps.conj() @ unit
    parts = {(0, 0): by_angle.real, (0, 1): by_size.real, (1, 0): by_angle.imag, (1, 1): by_size.imag}
    whole = Matrix(sum(sp.kron(p, sp.coo_array(([1.0], ([r], [c])), (2, 2)), "csr") for (r, c), p in parts.items()))
    free = np.flatnonzero(np.arange(2 * buses) // 2 % 500)
    return canonical(whole[free][:, free])


def circuit(nodes: int) -> Matrix:
    """Nodal analysis: local resistors, one-way gains, four supply rails, and voltage sources."""
    rng = np.random.default_rng(4)
    ends, gates = transmission_lines(nodes, rng), np.arange(4, nodes, 10)
    d = incidence(np.hstack([ends, [gates, gates % 4]]), nodes)
    g = d.T @ sp.diags_array(10 ** rng.uniform(-5, 0, d.shape[0])) @ d + 1e-6 * sp.eye_array(nodes)
    driver = rng.choice(ends.shape[1], nodes // 3)
    load = np.array(abs(d[: ends.shape[1]]).T.argmax(1)).ravel()[ends[1, driver]]
    gain = sp.coo_array((10 ** rng.uniform(-5, -2, len(driver)), (ends[0, load], ends[0, driver])), (nodes, nodes))
    sources = sp.eye_array(nodes, format="csr")[np.r_[0:4, 7:nodes:200]]
    return canonical(sp.block_array([[g + gain, sources.T], [sources, None]]))


LARGE: dict[str, tuple[Kind, Callable[[int], Matrix], int, int]] = {
    "triangles-1m": ("definite", systems.triangles, 10**6, 1),
    "bilaplace-500k": ("definite", bilaplace, 500_000, 1),
    "3d7-80": ("definite", lambda n: laplacian(n, n, n), 80, 3),
    "beam-24": ("definite", systems.beam, 24, 3),
    "stokes-40": ("symmetric", lambda n: flow(n, 3), 40, 3),
    "control-48": ("symmetric", control, 48, 3),
    "dispatch-200k": ("symmetric", dispatch, 200_000, 1),
    "maxwell-48": ("symmetric", maxwell, 48, 3),
    "helmholtz-64": ("symmetric", helmholtz, 64, 3),
    "oseen-400": ("general", lambda n: flow(n, 2, 1e-3), 400, 2),
    "powerflow-200k": ("general", power_flow, 200_000, 1),
    "circuit-500k": ("general", circuit, 500_000, 1),
}
"""The kind, the builder, its size, and the power of that with which the rows grow."""


def large(name: str, fraction: float) -> Matrix:
    _, build, size, power = LARGE[name]
    return build(round(size * fraction ** (1 / power)))


def with_solution(a: Matrix) -> tuple[Matrix, Array]:
    return a, a @ systems.right_hand_side(a)


def barrier_steps(n: int) -> Iterable[tuple[Matrix, Array]]:
    """Quasi-definite: the bounded control of Poisson's equation, as barrier terms spread to 1e-8 and 1e8."""
    one, regularisation = sp.eye_array(n * n), 1e-9
    a = sp.block_array([[laplacian(n, n), -100 / n**2 * one, None], [None, one, one]])
    rng = np.random.default_rng(0)
    spread = rng.choice([-1, 1], 3 * n * n) * rng.uniform(0.7, 1, 3 * n * n)
    for decades in np.linspace(0, 8, 13):
        p = sp.diags_array(np.repeat([1.0, 1e-3, 0.0], n * n) + 10 ** (decades * spread) + regularisation)
        yield with_solution(canonical(sp.block_array([[p, a.T], [a, -regularisation * sp.eye_array(2 * n * n)]])))


def design_steps(n: int) -> Iterable[tuple[Matrix, Array]]:
    """35 steps of topology optimisation of a 2n by n by n cantilever of bricks, to a contrast of 1e9."""
    corners, element = np.array(list(itertools.product((0, 1), repeat=3))), np.zeros((24, 24))
    for point in itertools.product(0.5 + np.array([-0.5, 0.5]) / 3**0.5, repeat=3):
        hats = np.where(corners, point, 1 - np.array(point))
        g = (2 * corners - 1) * hats.prod(1, keepdims=True) / hats
        shear = np.einsum("aj,bi->aibj", g, g).reshape(24, 24) + np.kron(g @ g.T, np.eye(3))
        element += (0.3 / (1.3 * 0.4) * np.outer(g, g) + shear / 2.6) / 8
    node = np.arange((2 * n + 1) * (n + 1) ** 2).reshape(2 * n + 1, n + 1, n + 1)
    cells = np.stack([node[i : i + 2 * n, j : j + n, k : k + n].ravel() for i, j, k in corners], 1)
    held, size = 3 * (n + 1) ** 2, 3 * (node.size - (n + 1) ** 2)
    unknowns = (3 * cells[:, :, None] + np.arange(3)).reshape(-1, 24) - held
    rows, columns = np.repeat(unknowns, 24, 1).ravel(), np.tile(unknowns, 24).ravel()
    live = (rows >= 0) & (columns >= 0)
    keys, slot = np.unique(rows[live] * size + columns[live], return_inverse=True)
    pattern = (keys % size).astype(np.int32), np.searchsorted(keys // size, np.arange(size + 1)).astype(np.int32)
    load = np.zeros(size)
    load[3 * node[-1, :, 0] + 2 - held] = -1
    density, factors = np.full((2 * n, n, n), 0.2), None
    for _ in range(35):
        k = Matrix((np.bincount(slot, np.outer(1e-9 + density.ravel() ** 3, element).ravel()[live]), *pattern))
        yield k, load
        if factors:
            factors.update(k)
        else:
            factors = trivet.factorize(k, device="cpu")
        local = np.r_[np.zeros(held), factors.solve(load)][unknowns + held]
        energies = ((local @ element) * local).sum(1).reshape(density.shape)
        gain = scipy.ndimage.gaussian_filter(3 * density**3 * energies, 0.6, truncate=2) / np.maximum(density, 1e-3)
        low, high = 1e-12, 1e12
        while high > 1.001 * low:
            price = (low * high) ** 0.5
            trial = np.clip(density * np.sqrt(np.maximum(gain, 0) / price), density - 0.2, density + 0.2).clip(0, 1)
            low, high = (price, high) if trial.mean() > 0.2 else (low, price)
        density = trial


def planar_circuit(n: int) -> tuple[Matrix, Array]:
    """Modified nodal analysis of a planar network with transconductances, a supply rail and voltage sources."""
    rng = np.random.default_rng(0)
    points = rng.random((n, 2))
    t = scipy.spatial.Delaunay(points).simplices
    pairs = np.unique(np.sort(np.r_[t[:, :2], t[:, 1:], t[:, ::2]], 1), axis=0)
    lengths = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    tree = minimum_spanning_tree(Matrix((lengths, tuple(pairs.T)), (n, n))).tocoo()
    links = incidence(np.r_[np.c_[tree.row, tree.col], pairs[rng.random(len(pairs)) < 0.15]].T, n)
    one = sp.eye_array(n, format="csr")
    g = links.T @ sp.diags_array(10 ** rng.uniform(-6, 1, links.shape[0])) @ links + 1e-12 * one
    rail = one[np.arange(1, n, 10)] - one[np.zeros(len(range(1, n, 10)), int)]
    gain = sp.triu(links.T @ links, 1).tocsr()
    gain.data = 1e-4 * (rng.random(gain.nnz) < 0.2) * rng.standard_normal(gain.nnz)
    sources = one[np.arange(0, n, 50)]
    a = sp.block_array([[g + gain + 1e-3 * rail.T @ rail, sources.T], [sources, None]])
    return canonical(a), np.r_[np.zeros(n), rng.uniform(0, 5, sources.shape[0])]


def matern_precision(n: int) -> Matrix:
    """Of a Matern field on n by n points, with a range of 20 cells."""
    root = laplacian(n, n) + 8 / 20**2 * sp.eye_array(n * n)
    return canonical(root @ root)


LOOPS: dict[str, tuple[Kind, Callable[[], Iterable[tuple[Matrix, Array]]]]] = {
    "barrier-100": ("symmetric", lambda: barrier_steps(100)),
    "design-14": ("definite", lambda: design_steps(14)),
    "circuit-100k": ("general", lambda: [planar_circuit(100_000)] * 10),
    "matern-300": ("definite", lambda: [with_solution(matern_precision(300))] * 10),
}
