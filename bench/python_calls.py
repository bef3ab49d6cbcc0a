#!/usr/bin/env python3
"""Times the package's calls from Python, beside CuPy's or SciPy's, and prints JSON as `trivet-bench --json` does."""

import argparse
import importlib
import json
import subprocess
import sys
import tempfile
import time
import timeit
import unittest.mock
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from python_peers import LONG_RUN_MS, MESHES, Matrix, as_laplacian, median_ms, summaries
from side_by_side import deadline

import trivet

Work = Callable[[], Any]
#: trivet's call; the peer's, of which the fastest counts; and the relative residual of a result.
Contest = tuple[Work, list[Work], Callable[[Any], float]]


class Peer:
    def __init__(self, on_gpu: bool) -> None:
        self.name = "CuPy" if on_gpu else "SciPy"
        self.xp = importlib.import_module("cupy" if on_gpu else "numpy")
        self.sparse = importlib.import_module("cupyx.scipy.sparse" if on_gpu else "scipy.sparse")
        self.linalg = importlib.import_module(f"{self.sparse.__name__}.linalg")
        self.wait = self.xp.cuda.runtime.deviceSynchronize if on_gpu else lambda: None

    def operands(self, a: Matrix) -> tuple[Matrix, Matrix]:
        b = np.random.default_rng(1).standard_normal(a.shape[0])
        return self.sparse.csr_matrix(scipy.sparse.csr_matrix(a)), self.xp.asarray(b)

    def gap(self, found: Matrix, wanted: Matrix) -> float:
        return float(self.xp.linalg.norm(found - wanted) / self.xp.linalg.norm(wanted))

    def ms(self, work: Work, gap: Callable[[Any], float], repeats: int, limit: float = 0) -> float:
        """The run that is checked is the warm-up or, if it is long, the one that counts."""
        start = time.perf_counter()
        with deadline(limit):
            result, _ = work(), self.wait()
        first = 1e3 * (time.perf_counter() - start)
        if not (found := gap(result)) <= 1e-7:
            raise ArithmeticError(f"a result has the relative residual {found}")
        return first if first > 4 * LONG_RUN_MS else median_ms(lambda: (work(), self.wait()), repeats)

    def row(self, call: str, matrix: Matrix, repeats: int, limit: float) -> dict[str, Any]:
        """A peer that is stopped counts with the limit, so its ratio is a lower bound."""
        ours, theirs, gap = getattr(self, call)(matrix)
        row: dict[str, Any] = {"ms": self.ms(ours, gap, repeats), "peer": self.name}
        times = []
        for work in theirs:
            try:
                times.append(self.ms(work, gap, repeats, limit))
            except TimeoutError:
                times.append(1e3 * limit)
            except ArithmeticError as fault:
                row["peer_fault"] = str(fault)
        if times:
            row |= {"peer_ms": min(times), "ratio": min(times) / row["ms"], "peer_stopped": min(times) == 1e3 * limit}
        return row

    def spsolve_triangular(self, matrix: Matrix) -> Contest:
        a, b = self.operands(scipy.sparse.tril(matrix, format="csr"))
        theirs: Work = lambda: self.linalg.spsolve_triangular(a, b)  # noqa: E731
        return lambda: trivet.spsolve_triangular(a, b), [theirs], lambda x: self.gap(a @ x, b)

    def tocsc(self, matrix: Matrix) -> Contest:
        a, x = self.operands(matrix)
        return lambda: trivet.tocsc(a), [a.tocsc], lambda turned: self.gap(turned @ x, a @ x)

    def solve(self, matrix: Matrix) -> Contest:
        a, b = self.operands(matrix)
        theirs: list[Work] = [
            lambda: self.linalg.cg(a, b, rtol=1e-8)[0],
            lambda: self.linalg.cg(a, b, rtol=1e-8, M=self.sparse.diags(1 / a.diagonal()))[0],
        ]
        return lambda: trivet.solve(a, b, rtol=1e-8).x, theirs, lambda x: self.gap(a @ x, b)

    def eigsh(self, matrix: Matrix) -> Contest:
        a, _ = self.operands(matrix)
        # CuPy's tolerance is absolute, so it gets the one that the largest eigenvalue could have.
        tol = 1e-8 * (abs(matrix).sum(axis=1).max() if self.name == "CuPy" else 1)
        return (
            lambda: trivet.eigsh(a, 10, which="LA", tol=1e-8),
            [lambda: self.linalg.eigsh(a, 10, which="LA", tol=tol)],
            lambda pairs: self.gap(a @ pairs[1], pairs[1] * pairs[0]),
        )

    def plan_call_us(self) -> float:
        """The whole of a call on a plan of four rows, which bounds what Python adds to one."""
        a, b = self.operands(scipy.sparse.eye_array(4))
        plan, calls = trivet.TriangularSolver(a), 20_000
        plan.solve(b)
        start = time.perf_counter()
        for _ in range(calls):
            plan.solve(b)
        self.wait()
        return 1e6 * (time.perf_counter() - start) / calls

    def solve_overhead_us(self) -> float:
        """What `solve` takes outside the library's solver, with the check of the indices, on four rows."""
        a, b = self.operands(scipy.sparse.eye_array(4))
        solver, calls, inside = trivet._core.solve, 500, []

        def timed(*arguments: Any) -> object:  # noqa: ANN401
            start = time.perf_counter()
            result = solver(*arguments)
            inside.append(time.perf_counter() - start)
            return result

        with unittest.mock.patch.object(trivet._core, "solve", timed):
            whole = timeit.repeat(lambda: trivet.solve(a, b), number=1, repeat=calls)
        return 1e6 * float(np.median(np.subtract(whole, inside)))


def matrices(program: Path, names: list[str]) -> Iterator[tuple[str, Matrix]]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "a.npz")
        for name in names:
            command: list[str | Path] = [program, "convert", name, "--to=csr", "--device=cpu", "-o", file]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            yield name, scipy.sparse.load_npz(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", nargs="+", choices=["spsolve_triangular", "tocsc", "solve", "eigsh"])
    parser.add_argument("--matrix", action="append", help="a file or a generated problem; may be repeated")
    parser.add_argument("--gpu", action="store_true", help="beside CuPy, on its arrays")
    parser.add_argument("--program", type=Path, default="trivet", help="the command, which makes the matrices")
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--limit", type=float, default=600, help="seconds, after which a peer is stopped")
    options = parser.parse_args()
    peer = Peer(options.gpu)
    _, small = next(matrices(options.program, ["laplace2d:30"]))
    for call in options.calls:
        peer.row(call, small, 1, 600)  # CuPy compiles its kernels at their first use
    rows: list[dict[str, Any]] = []
    for name, matrix in matrices(options.program, options.matrix or MESHES):
        for call in options.calls:
            given = as_laplacian(matrix) if name in MESHES and call in ("solve", "eigsh") else matrix
            job = {"routine": "python", "variant": call, "set": None, "workload": Path(name).name}
            rows.append(job | peer.row(call, given, options.repeats, options.limit))
            print(json.dumps(rows[-1]), file=sys.stderr)
    device = peer.xp.cuda.runtime.getDeviceProperties(0)["name"].decode() if options.gpu else "CPU"
    overheads = {"plan_call_us": peer.plan_call_us(), "solve_overhead_us": peer.solve_overhead_us()}
    report = {"device": device, **overheads, "rows": rows}
    print(json.dumps(report | {"summaries": summaries([row for row in rows if "ratio" in row])}, indent=1))


if __name__ == "__main__":
    main()
