#!/usr/bin/env python3
"""Times SciPy beside the rows of trivet-bench, and prints JSON as `trivet-bench --json` does."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

MESHES = ["2d-100", "2d-2000", "3d7-160", "3d27-100", "fem3-50"]
WORKLOADS = {
    "csr2csc": [*MESHES, "random", "rmat"],
    "csr2bsr": [*MESHES, "random", "rmat"],
    "solve-auto": ["3d27-100", "3d7-160", "2d-2000", "jump-128", "aniso-1024", "convect-128"],
    "eigs": ["laplace3d:101x100x99"],
}
LONG_RUN_MS = 500
Matrix: TypeAlias = scipy.sparse.csr_array


def median_ms(work: Callable[[], object], repeats: int) -> float:
    times: list[float] = []
    while len(times) < repeats and not (times and times[0] > LONG_RUN_MS):
        start = time.perf_counter()
        result = work()
        times.append(1e3 * (time.perf_counter() - start))
        del result
    return statistics.median(times)


def as_laplacian(mesh: Matrix) -> Matrix:
    a = mesh.copy()
    a.data[:] = -1
    a.setdiag(np.diff(a.indptr).max() - 1)
    return a


def convert_ms(a: Matrix, variant: str, repeats: int) -> float:
    """SciPy needs whole blocks, so the matrix is padded beforehand; it leaves its blocks unsorted."""
    if not variant.startswith("block-"):
        return median_ms(a.tocsc, repeats)
    block = int(variant.removeprefix("block-"))
    a = a.copy()
    a.resize(*(size + -size % block for size in a.shape))
    return median_ms(lambda: a.tobsr((block, block)), repeats)


def solve_ms(a: Matrix) -> float:
    """The faster of CG or BiCGStab with Jacobi and with nothing. The second may take as long as the first."""
    b = np.random.default_rng(1).standard_normal(a.shape[0])
    method = scipy.sparse.linalg.bicgstab if (a != a.conj().T).nnz else scipy.sparse.linalg.cg
    best = np.inf
    for scaled in [True, False]:
        start = time.perf_counter()

        def watch(_: object, deadline: float = start + best) -> None:
            if time.perf_counter() > deadline:
                raise TimeoutError

        try:
            x, _ = method(a, b, rtol=1e-8, M=scipy.sparse.diags(1 / a.diagonal()) if scaled else None, callback=watch)
        except TimeoutError:
            continue
        seconds = time.perf_counter() - start
        if np.linalg.norm(b - a @ x) <= 1e-7 * np.linalg.norm(b):
            best = min(best, seconds)
    return 1e3 * best


def eigs_ms(a: Matrix, repeats: int) -> float:
    return median_ms(lambda: scipy.sparse.linalg.eigsh(a, 10, which="LA", tol=1e-8), repeats)


def summaries(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    found = []
    for variant in dict.fromkeys(row["variant"] for row in rows):
        ratios = {row["workload"]: row["ratio"] for row in rows if row["variant"] == variant}
        found.append(
            {key: rows[0].get(key) for key in ["routine", "peer", "threads"]}
            | {"variant": variant, "count": len(ratios), "geometric_mean": statistics.geometric_mean(ratios.values())}
            | {"least": min(ratios.values()), "least_at": min(ratios, key=ratios.__getitem__)}
        )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder that holds trivet and trivet-bench")
    parser.add_argument("routine", choices=WORKLOADS)
    parser.add_argument("matrices", nargs="*", help="files or generated problems")
    parser.add_argument("--threads", type=int, default=1, help="trivet's")
    parser.add_argument("--variant", default="direct,block-3,block-4,block-8")
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_intermixed_args()

    def run(program: str, *arguments: str | Path) -> None:
        subprocess.run([options.programs.resolve() / program, *arguments], check=True, stdout=subprocess.DEVNULL)

    rows: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as folder:
        arrays, figures = Path(folder, "a.npz"), Path(folder, "figures.json")
        choices = ["--device=cpu", f"--threads={options.threads}"]
        choices += ["--peer=none", f"--variant={options.variant}", f"--repeats={options.repeats}", f"--json={figures}"]
        for matrix in options.matrices or WORKLOADS[options.routine]:
            run("trivet", "convert", matrix, "--to=csr", "--device=cpu", "-o", arrays)
            run("trivet-bench", options.routine, f"--matrix={matrix}", *choices)
            a, report = scipy.sparse.load_npz(arrays), json.loads(figures.read_text())
            if matrix in MESHES and not options.routine.startswith("csr2"):
                a = as_laplacian(a)
            for row in report["rows"]:
                if options.routine == "eigs":
                    peer_ms = eigs_ms(a, options.repeats)
                elif options.routine == "solve-auto":
                    peer_ms = solve_ms(a)
                else:
                    peer_ms = convert_ms(a, row["variant"], options.repeats)
                rows.append(row | {"peer": "SciPy", "peer_ms": peer_ms, "ratio": peer_ms / row["ms"]})
    print(json.dumps(report | {"rows": rows, "summaries": summaries(rows)}, indent=1))


if __name__ == "__main__":
    main()
