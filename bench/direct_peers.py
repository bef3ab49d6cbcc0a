#!/usr/bin/env python3
"""Times trivet's direct solver beside its peers. OMP_NUM_THREADS sets the threads of all.

large: on twelve large systems, the first solve (analysis, factors and x), refactoring, one solve and a block.
small: the same on the real matrices and six of scikit-fem.
loops: refactoring and solving through four sequences of matrices, beside the fastest right peer.
real:  `spsolve`, `solve` and `splu` beside SciPy's, on the real matrices and six of scikit-fem.

trivet's first solve is timed twice: as "first" with the ordering for one solve, and as "kept" with that for kept
factors, which serves the other figures. A peer counts with the best of its recipes that leave a relative residual of
1e-8, or a componentwise backward error of 1e-12. Times are in ms.
"""

import argparse
import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import direct_solvers
import direct_systems
import numpy as np
import scipy.io
import scipy.sparse.linalg
import side_by_side
from direct_solvers import PEERS, Solver, Trivet
from direct_systems import LARGE, LOOPS, Kind
from side_by_side import Table, best_ms
from systems import Array, Matrix

import trivet

Times = dict[str, float]


class WrongAnswer(RuntimeError):
    pass


def backward_error(a: Matrix, x: Array, b: Array) -> float:
    """Componentwise. Raises unless x counts as right."""
    with np.errstate(all="ignore"):
        r = b - a @ x
        error = float(np.max(np.where(r == 0, 0, abs(r) / (abs(a) @ abs(x) + abs(b)))))
        # Not by NumPy's BLAS, whose threads would go on spinning through the next timing.
        residual = np.sqrt(np.sum(abs(r) ** 2) / np.sum(abs(b) ** 2))
    if not (residual <= 1.01e-8 or error <= 1e-12):
        raise WrongAnswer(f"wrong, with a relative residual of {residual:.2g}")
    return error


def refine_until_right(solver: Solver, a: Matrix, b: Array) -> float:
    """Leaves the solver with the fewest steps of refinement that make x right."""
    while True:
        try:
            return backward_error(a, solver.on_host(solver.solve(solver.dense(b))), b)
        except WrongAnswer:
            if solver.steps == solver.refinements[-1]:
                raise
            solver.steps = solver.refinements[solver.refinements.index(solver.steps) + 1]


def memory_gauge(solver: Solver) -> Callable[[], float]:
    """Of the bytes taken from now on: the process's peak or, on a GPU, what the pools have come to hold."""
    if solver.arrays is not np:
        trivet.release_gpu_memory()
        free = solver.arrays.cuda.Device().mem_info[0]
        return lambda: float(free - solver.arrays.cuda.Device().mem_info[0])
    return side_by_side.host_memory_gauge()


def time_system(solver: Solver, a: Matrix, b: Array, columns: int) -> tuple[Times, str]:
    stored, side = solver.matrix(a), solver.dense(b)

    def first() -> None:
        solver.factor(stored)
        solver.solve(side)

    taken = memory_gauge(solver)
    first_ms = best_ms(first, 0)[0]
    peak, error = taken(), refine_until_right(solver, a, b)
    remark = f"error {error:.1e}, {peak / 1e6:.0f} MB; {solver.remark()}"
    if isinstance(solver, Trivet):
        allowed = 2 * solver.factors.report.entries * a.dtype.itemsize + 6 * (a.data.nbytes + a.indices.nbytes)
        remark += f"; {peak / allowed:.2f} of twice the factors' bytes and six times A's"
    # On a GPU the first run also loads or compiles the kernels.
    if solver.arrays is not np or solver.steps > 0 or first_ms < 300:
        solver.release()
        first_ms = best_ms(first, 0)[0]
    times = {"first": first_ms, "kept": first_ms}
    if isinstance(solver, Trivet):
        times["first"], x = best_ms(partial(solver.solve_once, stored, side), 0)
        backward_error(a, solver.on_host(x), b)
    if solver.arrays is not np:
        solver.refactor(stored)
    times["refactor"] = best_ms(partial(solver.refactor, stored))[0]
    times["solve"], x = best_ms(partial(solver.solve, side))
    backward_error(a, solver.on_host(x), b)
    if columns > 1:
        block = solver.dense(b[:, None] * np.linspace(1, 2, columns))
        solver.solve(block)
        times["block"], x = best_ms(partial(solver.solve, block))
        backward_error(a, solver.on_host(x[:, -1]), 2 * b)
    return times, remark


def time_loop(solver: Solver, steps: Sequence[tuple[Matrix, Array]], peer_totals: list[float]) -> tuple[Times, str]:
    """Each step has its own count of refinements, and the least of three times. The analysis is the first step's.

    A peer is stopped once it has taken longer than an earlier one did in all.
    """
    total, worst = 0.0, 0.0
    solver.factor(solver.matrix(steps[0][0]))
    for a, b in steps:
        stored, side, solver.steps = solver.matrix(a), solver.dense(b), 0

        def step(stored: Matrix = stored, side: Array = side) -> None:
            solver.refactor(stored)
            solver.solve(side)

        ms = best_ms(step, 0)[0]
        worst = max(worst, refine_until_right(solver, a, b))
        # A step that made trivet search for pivots counts in full.
        if not (isinstance(solver, Trivet) and solver.factors.report.pivoted):
            ms = min(best_ms(step, 0)[0] for _ in range(2))
        total += ms
        if peer_totals and total > min(peer_totals):
            return {}, f"stopped after {total:.0f} ms, as another peer is faster"
    if not isinstance(solver, Trivet):
        peer_totals.append(total)
    return {"loop": total}, f"error {worst:.1e}; {solver.remark()}"


def compare(
    name: str, kind: Kind, a: Matrix, timer: Callable[[Solver], tuple[Times, str]], options: argparse.Namespace
) -> Iterator[tuple[str, Times]]:
    """Yields trivet's times, and then the best of each peer that is right."""
    for who in "trivet", *options.peers:
        cls = PEERS.get(who, Trivet)
        best: Times = {}
        for recipe in cls.recipes(kind) if kind in cls.kinds and (cls.takes_complex or a.dtype.kind != "c") else ():
            try:
                with contextlib.ExitStack() as stack:
                    solver = cls(kind, options.gpu and cls is Trivet, recipe)
                    stack.callback(solver.release)
                    times, remark = timer(solver)
            except (RuntimeError, ImportError, OSError, MemoryError, ValueError) as failure:
                times, remark = {}, f"{recipe} FAILS: {failure}"
            print(f"# {name:<15}{who:<8}", *(f"{k} {ms:.4g}," for k, ms in times.items()), remark, flush=True)
            best = {k: min(ms, best.get(k, ms)) for k, ms in times.items()} or best
        if best:
            yield who, best
        elif cls is Trivet:
            options.failed = True
            return


def built(name: str, fraction: float, cache: Path | None) -> Matrix:
    file = cache / f"{name}-{fraction:g}.npz" if cache else None
    if file and file.exists():
        return Matrix(scipy.sparse.load_npz(file))
    a = direct_systems.large(name, fraction)
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        scipy.sparse.save_npz(file, a, compressed=False)
    return a


def add_system(name: str, kind: Kind, a: Matrix, options: argparse.Namespace, table: Table) -> None:
    timer = partial(time_system, a=a, b=direct_systems.with_solution(a)[1], columns=options.columns)
    found = dict(compare(name, kind, a, timer, options))
    ours = found.pop("trivet", {})
    for peer, times in found.items():
        for routine, ms in times.items():
            table.add(routine, name, ours[routine], peer, ms)


def run_large(options: argparse.Namespace, table: Table) -> None:
    names = options.names or list(LARGE)
    with ProcessPoolExecutor() as pool:
        matrices = list(pool.map(partial(built, fraction=options.fraction, cache=options.cache), names))
    for name, a in zip(names, matrices, strict=True):
        add_system(name, LARGE[name][0], a, options, table)


def run_loops(options: argparse.Namespace, table: Table) -> None:
    for name in options.names or LOOPS:
        kind, steps = LOOPS[name][0], list(LOOPS[name][1]())
        timer = partial(time_loop, steps=steps, peer_totals=[])
        found = {who: times["loop"] for who, times in compare(name, kind, steps[0][0], timer, options)}
        if (ours := found.pop("trivet", None)) and found:
            fastest = min(found, key=found.__getitem__)
            table.add("loop", name, ours, "best", found[fastest], fastest)


def real_problems(data: Path) -> Iterator[tuple[str, Callable[[], Matrix]]]:
    import finite_elements as fem

    for file in sorted((data / "sparse").glob("*.mtx*")):
        rows, columns, _, _, field, _ = scipy.io.mminfo(file)
        if rows == columns and field != "pattern":
            yield file.name.split(".")[0], partial(scipy.io.mmread, file)
    yield "plate", lambda: fem.plate(96)
    yield "stokes", lambda: fem.stokes(64)
    yield "helmholtz", lambda: fem.helmholtz(200, False)
    yield "helmholtz-complex", lambda: fem.helmholtz(200, True)
    yield "supg", lambda: fem.convection(200)
    yield "beam-0.49", lambda: fem.beam(8, 0.49)[0]


def chosen_real_problems(options: argparse.Namespace) -> Iterator[tuple[str, Matrix]]:
    for name, make in real_problems(options.data):
        if not options.names or name in options.names:
            a = Matrix(make())
            yield name, a.astype(np.result_type(a.dtype, float))


def run_small(options: argparse.Namespace, table: Table) -> None:
    for name, a in chosen_real_problems(options):
        kind: Kind = "general"
        if (a != a.T).nnz == 0:
            kind = "definite" if trivet.factorize(a, device="cpu").report.kind == "cholesky" else "symmetric"
        add_system(name, kind, a, options, table)


def run_real(options: argparse.Namespace, table: Table) -> None:
    for name, given in chosen_real_problems(options):
        a, b = direct_systems.with_solution(given)
        columns = a.tocsc()
        peer_ms, x = best_ms(partial(scipy.sparse.linalg.spsolve, columns, b))
        backward_error(a, x, b)
        ms, x = best_ms(partial(trivet.spsolve, columns, b))
        table.add("spsolve", name, ms, "SciPy", peer_ms, f"error {backward_error(a, x, b):.1e}")
        ms, result = best_ms(partial(trivet.solve, a, b))
        backward_error(a, result.x, b)
        how = f"{result.strategy.method}, {result.strategy.precond}, {result.iterations} iterations"
        table.add("solve", name, ms, "SciPy", peer_ms, how)
        ms, ours = best_ms(partial(trivet.splu, columns))
        backward_error(a, ours.solve(b), b)
        peer_ms, theirs = best_ms(partial(scipy.sparse.linalg.splu, columns))
        table.add("splu", name, ms, "SciPy", peer_ms, f"{ours.nnz} entries, SciPy {theirs.nnz}")


def main() -> None:
    runs = {"large": run_large, "small": run_small, "loops": run_loops, "real": run_real}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", choices=runs)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the problems [all]")
    parser.add_argument("--gpu", action="store_true", help="trivet runs there, on CuPy's arrays")
    parser.add_argument(
        "--peers", nargs="*", choices=PEERS, help="[cuDSS on a GPU; else PARDISO, and for loops all three]"
    )
    parser.add_argument("--libraries", type=Path, action="append", default=[], help="a folder with a peer's library")
    parser.add_argument("--columns", type=int, default=32, help="of the block; 1 leaves it out [32]")
    parser.add_argument("--fraction", type=float, default=1, help="about this share of each large system's rows")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the large systems between runs")
    parser.add_argument("--data", type=Path, help="the folder with the real matrices in sparse/")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.add_argument("--json", type=Path, help="where to write the rows")
    options = parser.parse_intermixed_args(namespace=argparse.Namespace(failed=False))
    from_files = options.set in ("small", "real")
    if from_files and not options.data:
        parser.error("the real matrices need --data")
    if not from_files and (unknown := set(options.names) - set(LARGE if options.set == "large" else LOOPS)):
        parser.error(f"there is no {', '.join(unknown)}; large has {', '.join(LARGE)}, and loops {', '.join(LOOPS)}")
    if options.peers is None:
        on_cpu = ["PARDISO", "CHOLMOD", "QDLDL"] if options.set == "loops" else ["PARDISO"]
        options.peers = ["cuDSS"] if options.gpu else on_cpu
    direct_solvers.FOLDERS[:0] = options.libraries
    if options.cpu_time:
        side_by_side.clock = time.process_time
    table = Table("GPU" if options.gpu else "CPU")
    runs[options.set](options, table)
    table.finish(options.json)
    if options.failed:
        raise SystemExit("trivet failed on a system")


if __name__ == "__main__":
    main()
