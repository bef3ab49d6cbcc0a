#!/usr/bin/env python3
"""Times what is done with factors. OMP_NUM_THREADS sets the threads, and times are in ms.

batches: refactoring and solving many systems of one pattern, beside a loop over SciPy's `spsolve`, or on a GPU
         beside cuDSS's uniform batch.
inverse: the selected inverse, beside a refactorisation of the same matrix.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import direct_solvers
import direct_systems
import numpy as np
import scipy.sparse.linalg
import side_by_side
import systems
from direct_peers import backward_error, built
from direct_solvers import Cudss, Trivet
from side_by_side import Result, Table, best_ms
from systems import Array, Matrix

import trivet

BATCHES: dict[str, tuple[Callable[[], Matrix], int]] = {
    "powerflow-30": (partial(direct_systems.power_flow, 30), 2000),
    "powerflow-1000": (partial(direct_systems.power_flow, 1000), 1000),
    "triangles-5000": (partial(systems.triangles, 5000), 1000),
}
INVERTED = ["matern-300", "triangles-1m", "3d7-80", "powerflow-200k"]
#: SciPy's loop is timed on so many entries, and scaled to the batch.
SAMPLED_ENTRIES = 10**6


def waited(on: direct_solvers.Solver, work: Callable[[], Result]) -> Callable[[], Result]:
    def run() -> Result:
        result = work()
        on.wait()
        return result

    run()
    return run


def cudss_batch(a: Matrix, values: Array, b: Array) -> tuple[float, Array]:
    """The ms of refactoring and solving, and x. It is told that a symmetric A is definite."""
    peer = Cudss("general" if (a != a.T).nnz else "definite", True, "plain")
    rows = a.tocoo().row
    kept = (rows <= a.indices) | (peer.kind == "general")
    pattern = peer.placed(Matrix((a.data[kept], (rows[kept], a.indices[kept])), a.shape))
    there, sides = peer.arrays.asarray(values[:, kept], order="C"), peer.dense(b.T)
    peer.factor(pattern, there)
    refactor_ms = best_ms(waited(peer, partial(peer.execute, peer.REFACTORIZATION, *peer.unused)))[0]
    solve_ms, x = best_ms(waited(peer, partial(peer.solve, sides)))
    peer.release()
    return refactor_ms + solve_ms, peer.on_host(x).T


def time_batch(name: str, on: Trivet, table: Table, options: argparse.Namespace) -> None:
    make, count = BATCHES[name]
    a, rng = make(), np.random.default_rng(0)
    # Each system has its own scales and its own diagonal, and keeps any symmetry.
    scales, rows = rng.uniform(0.9, 1.1, (count, a.shape[0])), a.tocoo().row
    values = a.data * scales[:, rows] * scales[:, a.indices] * (1 + 0.01 * scales[:, rows] * (rows == a.indices))
    b = rng.standard_normal((count, a.shape[0]))
    pattern, there, sides = on.matrix(a), on.arrays.asarray(values), on.arrays.asarray(b)
    first_ms, batch = best_ms(waited(on, lambda: trivet.factorize(pattern, values=there)), 0)
    update_ms = best_ms(waited(on, partial(batch.update, there)))[0]
    solve_ms, x = best_ms(waited(on, partial(batch.solve, sides)))

    some = min(count, SAMPLED_ENTRIES // a.nnz)
    matrices = [Matrix((values[k], a.indices, a.indptr), a.shape).tocsc() for k in range(some)]
    error = max(map(backward_error, matrices, on.on_host(x[:some]), b))
    if options.gpu:
        peer, (peer_ms, theirs) = "cuDSS", cudss_batch(a, values, b)
        list(map(backward_error, matrices, theirs, b))
    else:
        peer, peer_ms = "SciPy", best_ms(lambda: list(map(scipy.sparse.linalg.spsolve, matrices, b)))[0] * count / some
    remark = f"{count} of {a.shape[0]} rows: first {first_ms:.3g}, update {update_ms:.3g}, solve {solve_ms:.3g}"
    remark += f"; error {error:.1e}, {batch.report.apart.sum()} apart"
    table.add("batch", name, update_ms + solve_ms, peer, peer_ms, remark)


def time_inverse(name: str, on: Trivet, table: Table, options: argparse.Namespace) -> None:
    a = direct_systems.matern_precision(300) if name == "matern-300" else built(name, options.fraction, options.cache)
    stored = on.matrix(a)
    factors = trivet.factorize(stored)
    ms, inverse = best_ms(waited(on, partial(factors.selected_inverse_values, "T")))
    update_ms = best_ms(waited(on, partial(factors.update, stored.data)))[0]
    # Each row's terms are those of a 1 on the diagonal of A A^-1.
    terms = Matrix((a.data * on.on_host(inverse), a.indices, a.indptr), a.shape)
    error = np.max(abs(terms.sum(1) - 1) / abs(terms).sum(1))
    if not error <= 1e-9:
        raise SystemExit(f"the inverse of {name} is wrong by {error:.2g}")
    table.add("inverse", name, ms, "update", update_ms, f"{ms / update_ms:.2f} updates; error {error:.1e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", choices=["batches", "inverse"])
    parser.add_argument("names", nargs="*", metavar="NAME", help="for the inverse, any of direct_peers.py's large too")
    parser.add_argument("--gpu", action="store_true", help="trivet runs there, on CuPy's arrays")
    parser.add_argument("--libraries", type=Path, action="append", default=[], help="a folder with cuDSS's libraries")
    parser.add_argument("--fraction", type=float, default=1, help="about this share of each large system's rows")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the large systems between runs")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.add_argument("--json", type=Path, help="where to write the rows")
    options = parser.parse_intermixed_args()
    run, usual = (time_batch, list(BATCHES)) if options.set == "batches" else (time_inverse, INVERTED)
    known = usual if options.set == "batches" else [usual[0], *direct_systems.LARGE]
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no {', '.join(unknown)}; there are {', '.join(known)}")
    direct_solvers.FOLDERS[:0] = options.libraries
    if options.cpu_time:
        side_by_side.clock = time.process_time
    table = Table("GPU" if options.gpu else "CPU")
    for name in options.names or usual:
        run(name, Trivet("general", options.gpu, ""), table, options)
    table.finish(options.json)


if __name__ == "__main__":
    main()
