#!/usr/bin/env python3
"""Times trivet's multigrid beside PyAMG's and hypre's on one CPU core, with each system on a core of its own.

With --cores, trivet has so many threads and hypre so many ranks, one system at a time, and PyAMG is left out.

A time is the set-up and the solve from zero to a relative residual of 1e-8, which is checked here. Each peer has the
best of several recipes, and trivet its defaults. The JSON is that of `trivet-bench --json`.
"""

import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import systems
from side_by_side import deadline
from systems import Array, Matrix

import trivet

RTOL = 1e-8
# The peers stop on their recurrences, from which the true residual drifts.
ACCEPTED = 2 * RTOL
LONG_RUN_SECONDS = 3


@dataclass(frozen=True)
class System:
    a: Matrix
    b: Array
    symmetric: bool
    coordinates: Array | None

    def rotations(self) -> Array:
        """One a row."""
        if self.coordinates is None:
            return np.empty((0, len(self.b)))
        centred = self.coordinates - self.coordinates.mean(0)
        return np.array([np.cross(axis, centred).ravel() for axis in np.eye(3)])


@dataclass(frozen=True)
class Run:
    x: Array = field(repr=False)
    seconds: float
    iterations: int


Recipe: TypeAlias = Callable[[float], Run]
"""Takes a limit in seconds, and raises TimeoutError past it."""


def trivet_recipes(s: System) -> dict[str, Recipe]:
    def run(limit: float) -> Run:
        start = time.perf_counter()
        with deadline(limit):
            result = trivet.solve(s.a, s.b, rtol=RTOL, precond="amg", coordinates=s.coordinates, device="cpu")
        return Run(result.x, time.perf_counter() - start, result.iterations)

    return {"defaults": run}


def pyamg_recipes(s: System) -> dict[str, Recipe]:
    import pyamg  # which several cores do not need

    a, modes = s.a, None
    if s.coordinates is not None:
        a = a.tobsr((3, 3))
        modes = np.column_stack([np.tile(np.eye(3), (len(s.coordinates), 1)), s.rotations().T])

    def run(set_up: Callable[..., Any], limit: float) -> Run:
        residuals: list[float] = []
        own = a.copy()  # PyAMG keeps what it learns of a matrix in the matrix
        np.random.seed(0)  # for its estimates of spectral radii
        start = time.perf_counter()
        with deadline(limit):
            method = "cg" if s.symmetric else "bicgstab"
            x = set_up(own).solve(s.b, tol=RTOL, maxiter=1000, accel=method, residuals=residuals)
        return Run(x, time.perf_counter() - start, len(residuals) - 1)

    relax = "gauss_seidel" if modes is None else "block_gauss_seidel"
    # The default sweeps forth and back on each side of the correction. This halves the work, and is still symmetric.
    light = {"presmoother": (relax, {"sweep": "forward"}), "postsmoother": (relax, {"sweep": "backward"})}
    aggregation = {"B": modes, "symmetry": "hermitian" if s.symmetric else "nonsymmetric"}
    # Row sums as weights spare the set-up its Arnoldi steps.
    quick = aggregation | light | {"improve_candidates": None, "smooth": ("jacobi", {"weighting": "local"})}
    set_ups = {
        "aggregation, quick set-up": partial(pyamg.smoothed_aggregation_solver, **quick),
        "aggregation": partial(pyamg.smoothed_aggregation_solver, **aggregation),
        "root-node": partial(pyamg.rootnode_solver, **aggregation),
    }
    if modes is None:
        set_ups = {
            "classical, one sweep": partial(pyamg.ruge_stuben_solver, **light),
            "classical": pyamg.ruge_stuben_solver,
            "classical, direct interpolation": partial(pyamg.ruge_stuben_solver, interpolation="direct", **light),
            "aggregation, evolution": partial(pyamg.smoothed_aggregation_solver, strength="evolution", **quick),
        } | set_ups
    return {name: partial(run, set_up) for name, set_up in set_ups.items()}


def hypre_recipes(s: System, program: Path, cores: int, folder: Path) -> dict[str, Recipe]:
    rotations = s.rotations()
    with open(folder / "system", "wb") as file:
        for whole in [s.a.shape[0], s.a.nnz, len(rotations)], np.diff(s.a.indptr), s.a.indices:
            np.asarray(whole, np.int32).tofile(file)
        for real in s.a.data, s.b, rotations:
            real.tofile(file)

    def run(settings: str, limit: float) -> Run:
        words = [*settings.split(), f"symmetric={s.symmetric:d}", f"rtol={RTOL}"]
        start_and_load = 1 + 1e-7 * s.a.nnz + 0.2 * (cores - 1)
        launcher = ["mpiexec", "-n", str(cores)] if cores > 1 else []
        try:
            printed = subprocess.check_output(
                [*launcher, program, folder / "system", folder / "x", *words],
                text=True,
                timeout=limit + start_and_load,
                env=os.environ | {"TMPDIR": str(folder)},  # or MPI's processes race for one folder
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        set_up_ms, solve_ms, iterations = printed.split()
        return Run(np.fromfile(folder / "x"), (float(set_up_ms) + float(solve_ms)) / 1e3, int(iterations))

    if s.coordinates is None:
        recipes = {
            "HMIS": "",
            "HMIS, strength 0.5": "strength=0.5",
            "HMIS, aggressive, multipass": "aggressive=1",
            "HMIS, aggressive, two-stage": "aggressive=1 agg_interp=5 agg_pmax=4",
            "PMIS": "coarsen=8",
            "Falgout, classical interpolation": "coarsen=6 interp=0 pmax=0",
        }
    else:
        recipes = {
            "by unknowns": "functions=3",
            "by unknowns, strength 0.5": "functions=3 strength=0.5",
            "by unknowns, aggressive": "functions=3 aggressive=1",
            "by nodes, with rotations": "functions=3 nodal=4 rotations=1 strength=0.5",
        }
    return {name: partial(run, settings) for name, settings in recipes.items()}


def best_of(s: System, recipes: dict[str, Recipe], limit: float) -> dict[str, Any]:
    """A recipe is cut off once it cannot win. The winner runs again unless it is long, and its better time counts."""
    outcomes: dict[str, str] = {}
    runs: dict[str, Run] = {}

    def attempt(name: str) -> None:
        nonlocal limit
        try:
            run = recipes[name](limit)
        except TimeoutError:
            outcomes.setdefault(name, f"cut off at {1e3 * limit:.0f} ms")
            return
        residual = np.linalg.norm(s.b - s.a @ run.x) / np.linalg.norm(s.b)
        outcomes[name] = f"{1e3 * run.seconds:.0f} ms, {run.iterations} iterations, residual {residual:.1e}"
        if residual <= ACCEPTED and (name not in runs or run.seconds < runs[name].seconds):
            runs[name] = run
            limit = min(limit, run.seconds)

    for name in recipes:
        attempt(name)
    if not runs:
        return {"tried": outcomes}
    winner = min(runs, key=lambda name: runs[name].seconds)
    if runs[winner].seconds < LONG_RUN_SECONDS:
        attempt(winner)
    return {
        "ms": 1e3 * runs[winner].seconds,
        "iterations": runs[winner].iterations,
        "recipe": winner,
        "tried": outcomes,
    }


def compare(name: str, rows: int, hypre: Path, cores: int, limit: float) -> list[dict[str, Any]]:
    family = systems.SYSTEMS[name]
    size = family.size_for(rows / 3 if family.coordinates else rows)
    a = family.make(size)
    coordinates = family.coordinates(size) if family.coordinates else None
    s = System(a, systems.right_hand_side(a), (a != a.T).nnz == 0, coordinates)
    ours = best_of(s, trivet_recipes(s), limit)
    with tempfile.TemporaryDirectory() as folder:
        peers = {"hypre": best_of(s, hypre_recipes(s, hypre, cores, Path(folder)), limit)}
    if cores == 1:
        peers["PyAMG"] = best_of(s, pyamg_recipes(s), limit)
    found = []
    for peer, theirs in peers.items():
        variant = "one-core" if cores == 1 else f"{cores}-cores"
        row = {"routine": "solve-amg", "variant": variant, "workload": name, "rows": a.shape[0], "nnz": a.nnz}
        row |= {"threads": cores, "peer": peer} | ours | {f"peer_{key}": value for key, value in theirs.items()}
        if "ms" in ours and "ms" in theirs:
            row["ratio"] = theirs["ms"] / ours["ms"]
        else:
            row["fault"] = f"{peer if 'ms' in ours else 'trivet'} reached no answer"
        found.append(row)
    return found


def describe(row: dict[str, Any]) -> str:
    start = f"{row['workload']:<15}{row['rows']:>9}  {row['peer']:<6}"
    if "fault" in row:
        return f"{start}{row['fault']}: {row['tried']}, {row['peer_tried']}"
    return (
        f"{start}{row['ms']:>8.0f} ({row['iterations']:>3}){row['peer_ms']:>8.0f} ({row['peer_iterations']:>3})"
        f"{row['ratio']:>7.2f}x  {row['peer_recipe']}"
    )


def summaries(rows: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for peer in dict.fromkeys(row["peer"] for row in rows if "ratio" in row):
        ratios = {row["workload"]: row["ratio"] for row in rows if row["peer"] == peer and "ratio" in row}
        yield (
            {key: rows[0][key] for key in ["routine", "variant", "threads"]}
            | {"peer": peer, "count": len(ratios), "geometric_mean": statistics.geometric_mean(ratios.values())}
            | {"least": min(ratios.values()), "least_at": min(ratios, key=ratios.__getitem__)}
        )


def build_hypre_peer(prefix: Path, program: Path) -> Path:
    include, source = prefix / "include", Path(__file__).with_name("hypre_peer.c")
    flags = [f"-I{include}", f"-I{include / 'hypre'}", f"-L{prefix / 'lib'}", f"-Wl,-rpath,{prefix / 'lib'}"]
    subprocess.run(["mpicc", "-O2", source, "-o", program, *flags, "-lHYPRE"], check=True)
    return program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(systems.SYSTEMS)} [the first ten]")
    parser.add_argument("--rows", type=int, default=250_000, help="in each; a third in the beam [%(default)s]")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="systems at a time [cores]")
    parser.add_argument("--cores", type=int, default=1, help="for each solver [%(default)s]")
    parser.add_argument("--limit", type=float, default=60, help="seconds for one recipe [%(default)s]")
    parser.add_argument("--hypre-prefix", type=Path, default=Path("/usr"), help="where hypre is installed [/usr]")
    parser.add_argument("--hypre-peer", type=Path, help="hypre_peer.c, already compiled")
    parser.add_argument("--json", type=Path, help="where to write the rows, with every recipe's outcome")
    options = parser.parse_intermixed_args()
    if unknown := set(options.names) - set(systems.SYSTEMS):
        parser.error(f"there is no system {', '.join(sorted(unknown))}; use {', '.join(systems.SYSTEMS)}")

    # Libraries read these as they load, so the workers are started afresh.
    os.environ.update(OMP_NUM_THREADS=str(options.cores), OPENBLAS_NUM_THREADS="1")
    rows: list[dict[str, Any]] = []
    print(f"{'system':<15}{'rows':>9}  {'peer':<6}{'trivet ms':>14}{'peer ms':>14}{'ratio':>8}  the peer's best")
    jobs = options.jobs if options.cores == 1 else 1
    with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(jobs) as pool:
        hypre = options.hypre_peer or build_hypre_peer(options.hypre_prefix, Path(folder, "hypre_peer"))
        job = partial(compare, rows=options.rows, hypre=hypre.resolve(), cores=options.cores, limit=options.limit)
        for pair in pool.imap(job, options.names or systems.FOR_MULTIGRID):
            print(*map(describe, pair), sep="\n", flush=True)
            rows += pair
    means = list(summaries(rows))
    for mean in means:
        print(
            "{peer}: {geometric_mean:.2f}x on {count} systems; the least is {least:.2f}x, on {least_at}".format(**mean)
        )
    if options.json:
        report = {"device": f"CPU, {options.cores} thread{'s' * (options.cores > 1)}", "rows": rows, "summaries": means}
        options.json.write_text(json.dumps(report, indent=1))
    if any("fault" in row for row in rows):
        parser.exit(1, "a solver reached no answer\n")


if __name__ == "__main__":
    main()
