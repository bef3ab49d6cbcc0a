#!/usr/bin/env python3
"""Times `trivet.nested_dissection` beside METIS, and compares the flops of their factors, which CXSparse counts.

METIS has one thread; OMP_NUM_THREADS sets trivet's. Both libraries come from the system.
With --growth there is no peer: it compares the time and the memory on five kinds of graph at two sizes.
"""

import argparse
import ctypes
import ctypes.util
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import direct_systems
import numpy as np
import scipy.io
import scipy.sparse
import scipy.spatial
import side_by_side
import systems
from side_by_side import Table, best_ms, host_memory_gauge
from systems import Array, Matrix

import trivet

Integers = ctypes.POINTER(ctypes.c_int32)


class Columns(ctypes.Structure):
    """CXSparse's `cs_di`, without values."""

    _fields_ = (
        *((name, ctypes.c_int32) for name in ("room", "rows", "columns")),
        ("offsets", Integers),
        ("indices", Integers),
        ("values", ctypes.c_void_p),
        ("triplets", ctypes.c_int32),
    )


def library(name: str) -> ctypes.CDLL:
    if not (path := ctypes.util.find_library(name)):
        raise SystemExit(f"lib{name} is not installed; see docs/benchmark.md")
    return ctypes.CDLL(path)


def pointer(array: Array) -> object:
    return array.ctypes.data_as(Integers)


def graph_of(a: Matrix) -> Matrix:
    ones = Matrix((np.ones(a.nnz), a.indices, a.indptr), a.shape)
    upper = scipy.sparse.triu(ones + ones.T, 1)
    return systems.canonical(upper + upper.T)


def metis(routine: Callable[..., int], graph: Matrix) -> Array:
    """Debian's build has 32-bit indices."""
    order, rank = np.empty((2, graph.shape[0]), np.int32)
    nodes = ctypes.byref(ctypes.c_int32(graph.shape[0]))
    if routine(nodes, pointer(graph.indptr), pointer(graph.indices), None, None, pointer(order), pointer(rank)) != 1:
        raise SystemExit("METIS failed")
    return np.asarray(order)


def flops(graph: Matrix, order: Array) -> float:
    """The sum of the squares of a Cholesky factor's column counts."""
    n, cs = graph.shape[0], library("cxsparse")
    if not np.array_equal(np.sort(order), np.arange(n)):
        raise SystemExit("an order is no permutation")
    a = systems.canonical(graph[order][:, order])
    columns = ctypes.byref(Columns(a.nnz, n, n, pointer(a.indptr), pointer(a.indices), None, -1))
    cs.cs_di_etree.restype = cs.cs_di_post.restype = cs.cs_di_counts.restype = Integers
    parents = cs.cs_di_etree(columns, 0)
    postorder = cs.cs_di_post(parents, n)
    counts = cs.cs_di_counts(columns, parents, postorder, 0)
    total = float((np.ctypeslib.as_array(counts, (n,)).astype(float) ** 2).sum())
    for array in (parents, postorder, counts):
        cs.cs_di_free(array)
    return total


def graded(element: str, dimensions: int, points: int) -> Matrix:
    """One of scikit-fem's elements, on a Delaunay mesh of a ball that is finest around a point off its centre."""
    import skfem

    dice = np.random.default_rng(5)
    x = dice.standard_normal((points, dimensions))
    x *= (dice.random(points) / np.linalg.norm(x, axis=1))[:, None]
    x[:, 0] += 0.4 * (1 - np.linalg.norm(x, axis=1))
    mesh = (skfem.MeshTri if dimensions == 2 else skfem.MeshTet)(
        x.T.copy(), scipy.spatial.Delaunay(x).simplices.T.copy()
    )
    unknowns = skfem.assembly.Dofs(mesh, getattr(skfem, element)()).element_dofs
    cells = np.broadcast_to(np.arange(unknowns.shape[1]), unknowns.shape)
    incidence = Matrix((np.ones(unknowns.size), (unknowns.ravel(), cells.ravel())))
    return Matrix(incidence @ incidence.T)


PROBLEMS: dict[str, Callable[[], Matrix]] = {
    "triangles-1m": partial(systems.triangles, 10**6),
    "2d-700": partial(systems.laplace, 700, 2),
    "3d7-80": partial(systems.laplace, 80, 3),
    "3d27-50": partial(systems.laplace27, 50),
    "tetrahedra-60": partial(systems.tetrahedra, 60),
    "beam-24": partial(systems.beam, 24),
    "network-50k": partial(systems.network, 50_000),
    "quadratic-2d": partial(graded, "ElementTriP2", 2, 50_000),
    "edges-2d": partial(graded, "ElementTriN1", 2, 60_000),
    "linear-3d": partial(graded, "ElementTetP1", 3, 60_000),
    "quadratic-3d": partial(graded, "ElementTetP2", 3, 10_000),
    "edges-3d": partial(graded, "ElementTetN0", 3, 15_000),
    "faces-3d": partial(graded, "ElementTetRT0", 3, 10_000),
}


def real_problems(data: Path) -> dict[str, Callable[[], Matrix]]:
    files = {file: scipy.io.mminfo(file) for file in sorted((data / "sparse").glob("*.mtx*"))}
    square = (file for file, (rows, columns, *_) in files.items() if rows == columns > 1500)
    return {file.name.split(".")[0]: partial(scipy.io.mmread, file) for file in square}


def arrow(rows: int) -> Matrix:
    """A chain, and four rows that are full."""
    border = np.ones((4, rows))
    return Matrix(scipy.sparse.block_array([[direct_systems.laplacian(rows), border.T], [border, None]]))


GROWING: dict[str, Callable[[int], Matrix]] = {
    "triangles": systems.triangles,
    "cube": lambda rows: systems.laplace(round(rows ** (1 / 3)), 3),
    "circuit": direct_systems.circuit,
    "arrow": arrow,
    "power-law": systems.network,
}


def report_growth(name: str, rows: int) -> None:
    """Every run starts with no free memory in the heap, and the sizes take turns."""
    graphs = [graph_of(GROWING[name](size)) for size in (rows, 10 * rows)]
    for effort in "quick", "least_fill":
        runs = np.empty((2, len(graphs), 2))
        for turn, k in np.ndindex(*runs.shape[:2]):
            taken = host_memory_gauge()
            ms = best_ms(partial(trivet.nested_dissection, graphs[k], effort=effort, device="cpu"), 0)[0]
            runs[turn, k] = ms, taken() / 1e6
        small, large = runs.min(0)
        times, memory = large / small * 10 * graphs[0].shape[0] / graphs[1].shape[0]
        print(
            f"{name:<10}{effort:<11}{small[0]:.0f} to {large[0]:.0f} ms, {small[1]:.0f} to {large[1]:.0f} MB: "
            f"for ten times the rows, {times:.1f} and {memory:.1f} times",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the problems [all]")
    parser.add_argument("--data", type=Path, help="take the real matrices in this folder's sparse/ instead")
    parser.add_argument("--device", default="cpu", help="trivet's; the matrix starts on the host [cpu]")
    parser.add_argument("--json", type=Path, help="where to write the rows")
    parser.add_argument("--growth", type=int, metavar="ROWS", help="on the CPU, from so many rows to ten times as many")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    options = parser.parse_intermixed_args()
    if options.cpu_time:
        side_by_side.clock = time.process_time
    if options.growth:
        if unknown := set(options.names) - set(GROWING):
            parser.error(f"there is no {min(unknown)}; use {', '.join(GROWING)}")
        for name in options.names or GROWING:
            report_growth(name, options.growth)
        return
    problems = real_problems(options.data) if options.data else PROBLEMS
    if unknown := set(options.names) - set(problems):
        parser.error(f"there is no {min(unknown)}; use {', '.join(problems)}")
    table, routine = Table(options.device.upper()), library("metis").METIS_NodeND
    ratios: dict[Any, list[float]] = {"least_fill": [], "quick": []}
    for name in options.names or problems:
        graph = graph_of(Matrix(problems[name]()))
        peer_ms, theirs = best_ms(partial(metis, routine, graph))
        peer_flops = flops(graph, theirs)
        for effort, found in ratios.items():
            work = partial(trivet.nested_dissection, graph, effort=effort, device=options.device)
            work()
            ms, ours = best_ms(work)
            found.append(flops(graph, ours) / peer_flops)
            table.add(f"{effort:<11}", name, ms, "METIS", peer_ms, f"{found[-1]:.2f} of its flops")
    table.finish(options.json)
    for effort, found in ratios.items():
        print(f"{effort}: {statistics.geometric_mean(found):.2f} of METIS's flops, and {max(found):.2f} at most")


if __name__ == "__main__":
    main()
