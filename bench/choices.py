#!/usr/bin/env python3
"""Times `trivet.solve` with its defaults, and prints what it chose. OMP_NUM_THREADS sets the threads. Times are in ms.

hard:   the twelve systems of direct_systems.py.
large:  the twelve of systems.py.
stokes: flow in a cube of 96^3 cells.
real:   the real matrices of --data, and six of scikit-fem.
design: a kept `Solver` through 35 steps of topology optimisation, beside PARDISO on a CPU.
files:  each NAME.npz of --files, with NAME-b.npy if there is one.
"""

import argparse
import contextlib
import time
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import direct_peers
import direct_solvers
import direct_systems
import numpy as np
import scipy.sparse
import side_by_side
import systems
from direct_solvers import PEERS, Pardiso, Solver, Trivet
from side_by_side import Table, best_ms, deadline
from systems import Array, Matrix

import trivet

Problem = tuple[Matrix, Array]
NAMED = "lu", "amg", "schur", "jacobi", "ic0", "ilu0", "ilut"
#: Of a named preconditioner's time limit: the ms to load its kernels.
LOADING_MS = 150
#: A solve is repeated until its runs have taken so long.
ENOUGH_MS = 100


def hard(name: str, fraction: float, cache: Path | None) -> Problem:
    return direct_systems.with_solution(direct_peers.built(name, fraction, cache))


def large(name: str, fraction: float) -> Problem:
    family = systems.SYSTEMS[name]
    a = family.make(family.size_for(fraction * family.rows(family.size)))
    return a, systems.right_hand_side(a)


def stokes(fraction: float) -> Problem:
    return direct_systems.with_solution(direct_systems.flow(round(96 * fraction ** (1 / 3)), 3))


def from_file(file: Path) -> Problem:
    a, side = Matrix(scipy.sparse.load_npz(file)), file.with_name(f"{file.stem}-b.npy")
    return (a, np.load(side)) if side.exists() else direct_systems.with_solution(a)


def real(name: str, data: Path) -> Problem:
    a = Matrix(dict(direct_peers.real_problems(data))[name]())
    return direct_systems.with_solution(a.astype(np.result_type(a.dtype, float)))


def makers(kind: str, options: argparse.Namespace) -> dict[str, Callable[[], Problem]]:
    if kind == "hard":
        return {name: partial(hard, name, options.fraction, options.cache) for name in direct_systems.LARGE}
    if kind == "large":
        return {name: partial(large, name, options.fraction) for name in systems.SYSTEMS}
    if kind == "stokes":
        return {"stokes-96": partial(stokes, options.fraction)}
    if kind == "real":
        return {name: partial(real, name, options.data) for name, _ in direct_peers.real_problems(options.data)}
    if kind == "design":
        return {}
    return {file.stem: partial(from_file, file) for file in sorted(options.files.glob("*.npz"))}


class Placed:
    """A problem with its arrays on the device."""

    def __init__(self, problem: Problem, place: Trivet) -> None:
        (self.a, self.b), self.place = problem, place
        self.solve = partial(trivet.solve, place.matrix(self.a), place.dense(self.b), device=place.device)

    def timed(self, precond: str = "auto", limit_ms: float = 0) -> tuple[float, trivet.SolveResult]:
        """The time is infinite unless x is right. The first run loads the kernels, and does not count."""
        solve = partial(self.solve, precond=precond)
        with deadline(limit_ms / 1e3):
            result = solve()
        residual = np.linalg.norm(self.b - self.a @ self.place.on_host(result.x))
        if not (result.converged and residual <= 1.01e-8 * np.linalg.norm(self.b)):
            return np.inf, result
        return best_ms(solve, ENOUGH_MS)

    def ranking(self, preconds: Sequence[str], limit_ms: float) -> list[tuple[float, str]]:
        """Those that find x in time, the fastest first."""
        times = []
        for precond in preconds:
            with contextlib.suppress(TimeoutError, MemoryError):
                times.append((self.timed(precond, limit_ms)[0], precond))
        return sorted(entry for entry in times if entry[0] < np.inf)


def peer_ms(peer: type[Solver], kind: direct_systems.Kind, a: Matrix, b: Array) -> float:
    """The first solve, by the best recipe that is right."""
    times = [np.inf]
    for recipe in peer.recipes(kind):
        solver = peer(kind, False, recipe)
        stored, side = solver.matrix(a), solver.dense(b)

        def first(solver: Solver = solver, stored: Matrix = stored, side: Array = side) -> None:
            solver.factor(stored)
            solver.solve(side)

        with contextlib.suppress(RuntimeError):
            first()
            direct_peers.refine_until_right(solver, a, b)
            solver.release()
            times.append(best_ms(first, 0)[0])
        solver.release()
    return min(times)


def time_problem(name: str, problem: Placed, table: Table, options: argparse.Namespace) -> bool:
    """Returns whether the default found x."""
    ms, result = problem.timed()
    how = f"{result.strategy.method} with {result.strategy.precond}, {result.iterations} iterations"
    rows = len(table.rows)
    preconds = () if ms == np.inf or options.named is None else options.named or NAMED
    if ranking := problem.ranking(preconds, LOADING_MS + options.patience * ms):
        others = ", ".join(f"{precond} {taken:.3g}" for taken, precond in ranking)
        table.add("solve", name, ms, "named", ranking[0][0], f"{how}; {others}")
    if ms < np.inf and options.peer and name in direct_systems.LARGE:
        peer, kind = "cuDSS" if options.gpu else "PARDISO", direct_systems.LARGE[name][0]
        if (theirs := peer_ms(PEERS[peer], kind, problem.a, problem.b)) < np.inf:
            table.add("definite" if kind == "definite" else "others", name, ms, peer, theirs, how)
    if len(table.rows) == rows:
        print(f"{'solve':<9}{name:<18}{ms:>10.2f}  {how}", flush=True)
    for note in result.notes if options.notes else ():
        print(f"#   {note}")
    return ms < np.inf


def time_design(place: Trivet, table: Table) -> None:
    """Both pay for their first analysis."""
    steps, peer = list(direct_systems.design_steps(14)), Pardiso("definite", False, "")
    stored = [(place.matrix(a), peer.matrix(a)) for a, _ in steps]
    load, used = steps[0][1], []

    def ours() -> list[Array]:
        solver, side, found = trivet.Solver(stored[0][0], device=place.device), place.dense(load), []
        for step, (a, _) in enumerate(stored):
            if step:
                solver.update(a.data)
            result = solver.solve(side)
            found.append(place.on_host(result.x))
            used.append(result.strategy.precond)
        return found

    def theirs() -> list[Array]:
        found = []
        for step, (_, a) in enumerate(stored):
            (peer.refactor if step else peer.factor)(a)
            found.append(peer.solve(load))
        return found

    times = []
    for loop in ours, theirs:
        ms, found = best_ms(loop)
        for (a, b), x in zip(steps, found, strict=True):
            direct_peers.backward_error(a, x, b)
        times.append(ms)
    table.add(
        "loop",
        "design-14",
        times[0],
        "PARDISO",
        times[1],
        ", ".join(f"{n} by {name}" for name, n in Counter(used[: len(steps)]).items()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", choices=("hard", "large", "stokes", "real", "design", "files"))
    parser.add_argument("--only", nargs="+", metavar="NAME", default=[], help="the problems [all]")
    parser.add_argument("--gpu", action="store_true", help="on CuPy's arrays")
    parser.add_argument("--named", nargs="*", choices=NAMED, help="beside the best of these preconditioners [all]")
    parser.add_argument("--patience", type=float, default=2, help="stop those at so many times the default's time [2]")
    parser.add_argument("--peer", action="store_true", help="hard: beside the first solve of PARDISO, or of cuDSS")
    parser.add_argument("--libraries", type=Path, action="append", default=[], help="a folder with a peer's library")
    parser.add_argument("--seconds", type=float, default=np.inf, help="start on no problem after timing for so long")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the hard systems between runs")
    parser.add_argument("--notes", action="store_true", help="print why it chose so")
    parser.add_argument("--fraction", type=float, default=1, help="about this share of each generated system's rows")
    parser.add_argument("--data", type=Path, help="the folder with the real matrices in sparse/")
    parser.add_argument("--files", type=Path)
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.add_argument("--json", type=Path, help="where to write the rows that have a peer")
    options = parser.parse_args()
    if ("real" in options.sets and not options.data) or ("files" in options.sets and not options.files):
        parser.error("real needs --data, and files needs --files")
    direct_solvers.FOLDERS[:0] = options.libraries
    if options.cpu_time:
        side_by_side.clock = time.process_time
    warnings.simplefilter("ignore", trivet.ConvergenceWarning)
    every = {name: make for kind in options.sets for name, make in makers(kind, options).items()}
    if unknown := set(options.only) - set(every):
        parser.error(f"there is no {', '.join(sorted(unknown))}; use {', '.join(every)}")
    # All are built before any is timed.
    with ProcessPoolExecutor() as pool:
        built = {name: pool.submit(every[name]) for name in options.only or every}
    place, table, failed = Trivet("general", options.gpu, ""), Table("GPU" if options.gpu else "CPU"), []
    end = time.perf_counter() + options.seconds
    for name, made in built.items():
        if time.perf_counter() > end:
            print(f"# {name} is skipped, for lack of time")
        elif not time_problem(name, Placed(made.result(), place), table, options):
            failed.append(name)
    if "design" in options.sets:
        time_design(place, table)
    table.finish(options.json)
    if failed:
        raise SystemExit(f"trivet failed on {', '.join(failed)}")


if __name__ == "__main__":
    main()
