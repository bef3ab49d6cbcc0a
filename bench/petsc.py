"""Times trivet beside PETSc's own factors under block Jacobi, in one run, and prints JSON as trivet-bench does.

mpirun -n 2 python3 bench/petsc.py A.npz... -dll_append libtrivet_petsc.so [-repeats 5] [OPTION...]

The files are CSR matrices from `trivet convert --to csr`. A symmetric one is solved by CG, and the others by GMRES.
Set-up includes the first application of the factors. With `-mat_type aijcusparse`, PETSc works on the GPU too.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import petsc4py
import scipy.sparse
from python_peers import summaries

petsc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402

WORLD = PETSc.COMM_WORLD
OPTIONS = PETSc.Options()
MATRIX_TYPE = OPTIONS.getString("mat_type", "aij")


def distribute(whole: scipy.sparse.csr_array) -> PETSc.Mat:
    n = whole.shape[0]
    own = whole[n * WORLD.rank // WORLD.size : n * (WORLD.rank + 1) // WORLD.size]
    arrays = own.indptr.astype(PETSc.IntType), own.indices.astype(PETSc.IntType), own.data
    return PETSc.Mat().createAIJ(2 * [(own.shape[0], n)], csr=arrays).convert(MATRIX_TYPE)


def wait() -> None:
    if MATRIX_TYPE == "aijcusparse":
        PETSc.DeviceContext.getCurrent().synchronize()
    WORLD.barrier()


def slowest_ms(work: Callable[[], object]) -> float:
    wait()
    start = time.perf_counter()
    work()
    wait()
    return 1e3 * (time.perf_counter() - start)


def measure(a: PETSc.Mat, b: PETSc.Vec, method: str, inner: str) -> dict[str, float]:
    OPTIONS["sub_pc_type"] = inner
    x = b.duplicate()
    x.set(0)
    ksp = PETSc.KSP().create()
    ksp.setOperators(a)
    ksp.setType(method)
    ksp.setNormType(PETSc.KSP.NormType.UNPRECONDITIONED)
    ksp.setTolerances(rtol=1e-8)
    ksp.getPC().setType("bjacobi")
    ksp.setFromOptions()

    def set_up() -> None:
        ksp.setUp()
        ksp.setUpOnBlocks()
        ksp.getPC().apply(b, x)

    figures = {"set-up": slowest_ms(set_up)}
    figures["apply"] = slowest_ms(lambda: [ksp.getPC().apply(b, x) for _ in range(10)]) / 10
    figures["solve"] = slowest_ms(lambda: ksp.solve(b, x))
    if not (b - a * x).norm() <= 1e-7 * b.norm():
        sys.exit(f"{inner} did not converge")
    figures["steps"] = ksp.getIterationNumber()
    a.scale(1 + 2**-20)
    figures["new values"] = slowest_ms(set_up)
    ksp.destroy()
    return figures


def main() -> None:
    peer = "icc" if OPTIONS.getString("sub_pc_trivet_type", "") == "ic0" else "ilu"
    rows: list[dict[str, Any]] = []
    for path in map(Path, takewhile(lambda argument: not argument.startswith("-"), sys.argv[1:])):
        whole = scipy.sparse.load_npz(path)
        a = distribute(whole)
        b = a.createVecLeft()
        method = "gmres" if (whole != whole.T).nnz else "cg"
        b.setArray(np.random.default_rng(WORLD.rank).standard_normal(b.getLocalSize()))
        # The two take turns, so that a busy spell on the machine falls on both.
        runs = [
            [measure(a, b, method, inner) for inner in ["trivet", peer]] for _ in range(OPTIONS.getInt("repeats", 5))
        ]
        ours, theirs = (
            {key: statistics.median(run[side][key] for run in runs) for key in runs[0][side]} for side in [0, 1]
        )
        rows += [
            {"routine": "petsc", "variant": key, "set": None, "workload": path.stem, "threads": WORLD.size}
            | {"steps": ours["steps"], "peer_steps": theirs["steps"], "ms": ours[key], "peer": f"PETSc {peer}"}
            | {"peer_ms": theirs[key], "ratio": theirs[key] / ours[key]}
            for key in ["set-up", "new values", "apply", "solve"]
        ]
        a.destroy()
    if not rows:
        sys.exit(__doc__)
    PETSc.Sys.Print(json.dumps({"device": f"{WORLD.size} ranks", "rows": rows, "summaries": summaries(rows)}, indent=1))


if __name__ == "__main__":
    main()
