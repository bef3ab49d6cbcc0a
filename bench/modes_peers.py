#!/usr/bin/env python3
"""Times `trivet.modes` for ten pairs beside the faster of two peers.

On the CPU, with OMP_NUM_THREADS=1, those are SciPy's shift-invert and its `lobpcg` with PyAMG. With --gpu they are
CuPy's `eigsh` and its `lobpcg` with Jacobi. A peer is cut off at --patience times trivet's time, and then counts as
having taken that.
"""

import argparse
import multiprocessing
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.io
import scipy.sparse.csgraph
import scipy.sparse.linalg
import systems
from side_by_side import Table, best_ms, deadline
from systems import Array, Matrix

import trivet

PAIRS, RTOL = 10, 1e-8


class Pencil(NamedTuple):
    k: Matrix
    m: Matrix | None = None
    coordinates: Array | None = None

    def is_solved_by(self, w: Array, v: Array, slack: float) -> bool:
        mv = v if self.m is None else self.m @ v
        floor = 110 * np.finfo(float).eps * abs(self.k).sum(1).max() * np.linalg.norm(v, axis=0)
        bounds = np.maximum(RTOL * abs(w) * np.linalg.norm(mv, axis=0), floor)
        return bool((np.linalg.norm(self.k @ v - mv * w, axis=0) <= slack * bounds).all())

    def scale(self) -> float:
        return float(self.k.diagonal().mean() / (1 if self.m is None else self.m.diagonal().mean()))

    def shifted(self, sigma: float) -> Matrix:
        return Matrix(self.k - sigma * (scipy.sparse.eye_array(self.k.shape[0]) if self.m is None else self.m))

    def absolute_tolerance(self, w: Array, v: Array) -> float:
        """What the lowest value that is not zero asks of `lobpcg`. A user would have to guess it."""
        mv = v if self.m is None else self.m @ v
        floor = 100 * np.finfo(float).eps * abs(self.k).sum(1).max() * np.linalg.norm(v, axis=0)
        bounds = RTOL * abs(w) * np.linalg.norm(mv, axis=0)
        return float(max(floor.min(), bounds[abs(w) > 1e-10 * self.scale()].min(initial=bounds.max())))


def on_cpu(data: Path) -> Iterator[tuple[str, Callable[[], Pencil]]]:
    import finite_elements as fem
    import skfem

    def graph(name: str) -> Pencil:
        edges = abs(Matrix(scipy.io.mmread(data / "sparse" / f"{name}.mtx.gz"))).astype(float)
        return Pencil(Matrix(scipy.sparse.csgraph.laplacian(edges)))

    yield "disc-p1", lambda: Pencil(*fem.membrane(skfem.MeshTri.init_circle(7), skfem.ElementTriP1()))
    yield "l-shape-p2", lambda: Pencil(*fem.membrane(skfem.MeshTri.init_lshaped().refined(6), skfem.ElementTriP2()))
    yield "triangles-200k", lambda: Pencil(systems.triangles(200_000))
    yield "beam-6", lambda: Pencil(*fem.beam(6, 0.3))
    yield "beam-12", lambda: Pencil(*fem.beam(12, 0.3))
    for name in "wing", "luxembourg_osm", "ca-CondMat", "dblp-2010":
        yield name, partial(graph, name)


def shift_invert(p: Pencil, _: float) -> tuple[Array, Array]:
    w, v = scipy.sparse.linalg.eigsh(p.k.tocsc(), PAIRS, p.m, sigma=-1e-9 * p.scale(), tol=RTOL)
    return w, v


def lobpcg_with_pyamg(p: Pencil, tolerance: float) -> tuple[Array, Array]:
    import pyamg

    a, motions = systems.canonical(p.shifted(-1e-9 * p.scale())), None
    if p.coordinates is not None:
        centred = p.coordinates - p.coordinates.mean(0)
        turns = [np.cross(axis, centred).ravel() for axis in np.eye(3)]
        a, motions = a.tobsr((3, 3)), np.column_stack([np.tile(np.eye(3), (len(centred), 1)), *turns])
    cycle = pyamg.smoothed_aggregation_solver(a, B=motions).aspreconditioner()
    start = np.random.default_rng(0).standard_normal((a.shape[0], PAIRS))
    w, v = scipy.sparse.linalg.lobpcg(p.k, start, p.m, cycle, tol=tolerance, maxiter=2000, largest=False)
    return w, v


def in_child(peer: Callable[[], tuple[Array, Array]], limit_s: float) -> tuple[float, Array, Array]:
    """A factorisation cannot be interrupted, but a process can be ended."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()

    def work() -> None:
        ms, pairs = best_ms(peer)
        theirs.send((ms, *pairs))

    child = context.Process(target=work)
    child.start()
    try:
        if not ours.poll(limit_s + 0.5):
            raise TimeoutError
        found: tuple[float, Array, Array] = ours.recv()
        return found
    finally:
        child.kill()


def beside_scipy(name: str, p: Pencil, patience: float, table: Table) -> None:
    ms, (w, v) = best_ms(partial(trivet.modes, p.k, p.m, PAIRS, p.coordinates))
    if not p.is_solved_by(w, v, 1):
        raise SystemExit(f"trivet is wrong on {name}")
    least, outcomes = patience * ms, []
    for peer in shift_invert, lobpcg_with_pyamg:
        try:
            peer_ms, *pairs = in_child(partial(peer, p, p.absolute_tolerance(w, v)), least / 1e3)
        except TimeoutError:
            outcomes.append(f"{peer.__name__} cut off")
            continue
        # The peers are excused a few digits of their residuals, and missed copies.
        right = p.is_solved_by(pairs[0], pairs[1], 1000)
        outcomes.append(f"{peer.__name__} {peer_ms:.0f} ms{'' if right else ', wrong'}")
        least = min(least, peer_ms) if right else least
    table.add("modes", name, ms, "SciPy", least, "; ".join(outcomes))


def beside_cupy(file: Path, patience: float, table: Table) -> None:
    import cupy
    import cupyx.scipy.sparse
    import cupyx.scipy.sparse.linalg as linalg

    mass, points = file.parent / "mass" / file.name, file.with_name(f"{file.stem}-coordinates.npy")
    p = Pencil(
        scipy.sparse.load_npz(file),
        scipy.sparse.load_npz(mass) if mass.exists() else None,
        np.load(points) if points.exists() else None,
    )
    k, m = (None if a is None else cupyx.scipy.sparse.csr_matrix(a) for a in p[:2])
    assert k is not None
    ours = partial(trivet.modes, k, m, PAIRS, p.coordinates)
    ours()
    ms, pairs = best_ms(ours)
    w, v = map(cupy.asnumpy, pairs)
    if not p.is_solved_by(w, v, 1):
        raise SystemExit(f"trivet is wrong on {file.stem}")
    tolerance, start = p.absolute_tolerance(w, v), cupy.asarray(np.random.default_rng(0).standard_normal(v.shape))
    jacobi = cupyx.scipy.sparse.diags(1 / k.diagonal(), format="csr")
    peers: dict[str, Callable[[], Any]] = {
        "lobpcg": partial(linalg.lobpcg, k, start, m, jacobi, tol=tolerance, maxiter=10**6, largest=False)
    }
    if m is None:
        peers["eigsh"] = partial(linalg.eigsh, k, PAIRS, which="SA", tol=tolerance)
    least, outcomes = patience * ms, []
    for name, peer in peers.items():
        began = time.perf_counter()
        try:
            with deadline(least / 1e3):
                their_w, their_v = map(cupy.asnumpy, peer())
        except TimeoutError:
            outcomes.append(f"{name} cut off")
            continue
        peer_ms, right = 1e3 * (time.perf_counter() - began), p.is_solved_by(their_w, their_v, 1000)
        outcomes.append(f"{name} {peer_ms:.0f} ms{'' if right else ', wrong'}")
        least = min(least, peer_ms) if right else least
    table.add("modes", file.stem, ms, "CuPy", least, "; ".join(outcomes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the problems for the CPU [all]")
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--data", type=Path, help="the folder with the real matrices in sparse/")
    where.add_argument("--gpu", type=Path, nargs="+", metavar="FILE", help="matrices that systems.py wrote")
    parser.add_argument("--patience", type=float, default=25, help="[%(default)s]")
    parser.add_argument("--json", type=Path, help="where to write the rows")
    options = parser.parse_intermixed_args()
    warnings.simplefilter("ignore", UserWarning)  # the results are checked
    table = Table("GPU" if options.gpu else "CPU")
    for file in options.gpu or []:
        beside_cupy(file, options.patience, table)
    for name, make in on_cpu(options.data) if options.data else []:
        if name in options.names or not options.names:
            beside_scipy(name, make(), options.patience, table)
    table.finish(options.json)


if __name__ == "__main__":
    main()
