#!/usr/bin/env python3
"""Times `trivet.solve` and `trivet.splu` beside SciPy's `spsolve` and `splu`. Run it with OMP_NUM_THREADS=1.

With --gpu it times instead a solve with the exact factors of a triangle mesh, beside SciPy's and CuPy's.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse.linalg
import systems
from side_by_side import Table, best_ms
from systems import Array, Matrix

import trivet


def problems(data: Path) -> Iterator[tuple[str, Matrix]]:
    import finite_elements as fem

    for file in sorted((data / "sparse").glob("*.mtx*")):
        rows, columns, _, _, field, _ = scipy.io.mminfo(file)
        if rows == columns and field != "pattern":
            a = Matrix(scipy.io.mmread(file))
            yield file.name.split(".")[0], a.astype(np.result_type(a.dtype, float))
    yield "plate", fem.plate(96)
    yield "stokes", fem.stokes(64)
    yield "helmholtz", fem.helmholtz(200, False)
    yield "helmholtz-complex", fem.helmholtz(200, True)
    yield "supg", fem.convection(200)
    yield "beam-0.49", fem.beam(8, 0.49)[0]


def check(a: Matrix, x: Array, b: Array, who: str) -> None:
    if not (residual := np.linalg.norm(b - a @ x) / np.linalg.norm(b)) <= 1.01e-8:
        raise SystemExit(f"{who} leaves a relative residual of {residual:.2g}")


def on_one_core(data: Path, names: list[str], table: Table) -> None:
    for name, a in problems(data):
        if names and name not in names:
            continue
        b, columns = a @ systems.right_hand_side(a), a.tocsc()
        ms, result = best_ms(partial(trivet.solve, a, b))
        check(a, result.x, b, f"trivet on {name}")
        peer_ms, x = best_ms(partial(scipy.sparse.linalg.spsolve, columns, b))
        check(a, x, b, f"SciPy on {name}")
        how = f"{result.strategy.method}, {result.strategy.precond}, {result.iterations} iterations"
        table.add("solve", name, ms, "SciPy", peer_ms, how)
        ms, ours = best_ms(partial(trivet.splu, columns))
        check(a, ours.solve(b), b, f"trivet's factors of {name}")
        peer_ms, theirs = best_ms(partial(scipy.sparse.linalg.splu, columns))
        fill = f"{ours.nnz} entries, {ours.report.predicted_entries:.0f} predicted, SciPy {theirs.nnz}"
        table.add("splu", name, ms, "SciPy", peer_ms, f"{ours.report.ordering}: {fill}")


def on_gpu(table: Table) -> None:
    import cupy
    import cupyx.scipy.sparse.linalg

    a = systems.triangles(500_000)
    b = systems.right_hand_side(a)
    ours = trivet.splu(a, device="gpu")
    theirs = scipy.sparse.linalg.splu(a.tocsc(), "MMD_AT_PLUS_A", options={"SymmetricMode": True})
    there = cupy.asarray(b)

    def waited(factors: "trivet.LuFactors") -> Array:
        x: Array = factors.solve(there)
        cupy.cuda.Device().synchronize()
        return x

    waited(ours)
    ms, x = best_ms(partial(waited, ours))
    check(a, cupy.asnumpy(x), b, "trivet")
    cupys = cupyx.scipy.sparse.linalg.SuperLU(theirs)
    waited(cupys)
    for peer, work in {"SciPy": partial(theirs.solve, b), "CuPy": partial(waited, cupys)}.items():
        peer_ms, x = best_ms(work)
        check(a, cupy.asnumpy(x), b, peer)
        table.add("lu-solve", "triangles-500k", ms, peer, peer_ms, f"{ours.nnz} entries, theirs {theirs.nnz}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the problems [all]")
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--data", type=Path, help="the folder with the real matrices in sparse/")
    where.add_argument("--gpu", action="store_true")
    parser.add_argument("--json", type=Path, help="where to write the rows")
    options = parser.parse_intermixed_args()
    table = Table("GPU" if options.gpu else "CPU")
    on_gpu(table) if options.gpu else on_one_core(options.data, options.names, table)
    table.finish(options.json)


if __name__ == "__main__":
    main()
