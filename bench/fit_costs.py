#!/usr/bin/env python3
"""Measures the constants of the automatic choice on this machine, and prints each under its name in the source.

Times are in ns, and a CPU's are those of one thread: set OMP_NUM_THREADS=1. Each fit is by least squares of the
relative error, with no negative constant, and is followed by the range of its predictions over the measurements.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import direct_systems
import numpy as np
import scipy.optimize
import side_by_side
import systems
from direct_solvers import Trivet
from side_by_side import best_ms
from systems import Array, Matrix

import trivet

#: As in src/precond/cost.cpp.
BYTES_OF_PACKED_ENTRY, VECTORS_OF_PASS = 11, 10
MESHES = "2d-2000", "3d7-160", "3d27-100", "triangles-1m", "tetrahedra-100"

Fit = tuple[str, tuple[str, ...]]
"""The file, and the names of the constants."""
Samples = dict[Fit, list[tuple[Sequence[float], float]]]
"""What multiplies each constant, and the time."""

CG = "matrix/machine.cpp", ("1 / bandwidth", "latency")
SET_UP = "precond/amg/cost.cpp", ("passes_to_set_up", "launches_to_set_up")
CYCLE = "precond/amg/cost.cpp", ("passes_of_cycle", "launches_of_cycle")
ANALYSIS = "precond/lu/cost.cpp", ("analysis.least", "analysis.row", "analysis.entry", "matching")
NUMERIC = "precond/lu/cost.cpp", ("numeric.least", "numeric.row", "numeric.entry", "1 / flop_rate")
SOLVE = "precond/lu/cost.cpp", ("solve.least", "solve.row", "1 / (efficiency bandwidth)")


def ns(place: Trivet, work: Callable[[], object]) -> float:
    def whole() -> None:
        work()
        place.wait()

    whole()
    return 1e6 * best_ms(whole, 100)[0]


def fitted(fit: Fit, samples: Samples) -> Array:
    terms = np.array([np.divide(multipliers, taken) for multipliers, taken in samples[fit]])
    scale = terms.max(0).clip(1e-300)
    constants: Array = scipy.optimize.nnls(terms / scale, np.ones(len(terms)))[0] / scale
    ratios = terms @ constants
    values = ", ".join(f"{name} = {value:.3g}" for name, value in zip(fit[1], constants, strict=True))
    print(f"src/{fit[0]}: {values}; {ratios.min():.2f} to {ratios.max():.2f}", flush=True)
    return constants


def bytes_of_pass(a: Matrix) -> float:
    return float(BYTES_OF_PACKED_ENTRY * a.nnz + 8 * VECTORS_OF_PASS * a.shape[0])


def iteration_ns(place: Trivet, a: Matrix) -> float:
    solver, b = (
        trivet.Solver(place.matrix(a), method="cg", precond="jacobi", device=place.device, check_scaled_residual=False),
        place.dense(systems.right_hand_side(a)),
    )
    times, counts = zip(
        *((ns(place, partial(solver.solve, b, rtol=t)), solver.solve(b, rtol=t).iterations) for t in (0.5, 1e-4)),
        strict=True,
    )
    return float((times[1] - times[0]) / (counts[1] - counts[0]))


def fit_iterations(place: Trivet, meshes: Sequence[Matrix]) -> None:
    samples: Samples = defaultdict(list)
    launches_of_cg = 3
    samples[CG] = [((bytes_of_pass(a), launches_of_cg), iteration_ns(place, a)) for a in meshes]
    for_a_byte, latency = fitted(CG, samples)
    for a in meshes:
        terms = for_a_byte * bytes_of_pass(a), latency
        make = partial(trivet.amg, place.matrix(a), device=place.device)
        samples[SET_UP].append((terms, ns(place, make)))
        samples[CYCLE].append((terms, ns(place, partial(make().matvec, place.dense(np.ones(a.shape[0]))))))
    for fit in SET_UP, CYCLE:
        fitted(fit, samples)


def fit_factors(place: Trivet, matrices: Sequence[Matrix]) -> None:
    samples: Samples = defaultdict(list)
    for a in matrices:
        stored, rows = place.matrix(a), a.shape[0]
        first = ns(place, partial(place.factor, stored, one_solve=True))
        again = ns(place, partial(place.refactor, stored))
        report = place.factors.report
        entries = report.entries * (1 if report.kind == "lu" else 2)
        samples[ANALYSIS].append(((1, rows, a.nnz, 0 if a.diagonal().all() else rows), first - again))
        samples[NUMERIC].append(((1, rows, entries, report.flops), again))
        solve = ns(place, partial(place.solve, place.dense(np.ones(rows)))) / (1 + place.factors.report.refinements)
        samples[SOLVE].append(((1, rows, a.dtype.itemsize * entries), solve))
    for fit in ANALYSIS, NUMERIC, SOLVE:
        fitted(fit, samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--rows", type=int, nargs="+", help="the sizes [2,000 and 30,000; on a GPU 10,000 and 300,000]")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    options = parser.parse_args()
    if options.cpu_time:
        side_by_side.clock = time.process_time
    sizes = options.rows or ((10_000, 300_000) if options.gpu else (2000, 30_000))
    place = Trivet("general", options.gpu, "")
    families = [systems.SYSTEMS[name] for name in MESHES]
    meshes = [family.make(family.size_for(rows)) for family in families for rows in sizes]
    fit_iterations(place, meshes)
    others = [
        a
        for rows in sizes
        for a in (
            direct_systems.circuit(rows),
            direct_systems.power_flow(rows // 2),
            direct_systems.flow(round((rows / 3) ** 0.5), 2),
        )
    ]
    fit_factors(place, meshes + others)


if __name__ == "__main__":
    main()
