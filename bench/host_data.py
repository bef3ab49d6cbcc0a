#!/usr/bin/env python3
"""Times what arrays on the host add to calls on a GPU, beside the time of their bytes from pinned memory.

The figure is the call's time with SciPy's arrays, less its time with CuPy's, over that of the bytes which must cross.
"""

import argparse
from collections.abc import Callable
from typing import Any

import cupy
import cupyx
import cupyx.scipy.sparse
import scipy.sparse
import systems
from side_by_side import best_ms

import trivet

#: Of 7-point cubes, whose matrices take 11, 45 and 360 MB.
SIDES = [50, 80, 160]


def waited_ms(work: Callable[[], object]) -> float:
    def run() -> None:
        work()
        cupy.cuda.Device().synchronize()

    run()
    return best_ms(run, 150)[0]


def pinned_ms_for_a_byte() -> float:
    host, device = cupyx.empty_pinned(1 << 27, "uint8"), cupy.empty(1 << 27, "uint8")
    return waited_ms(lambda: device.set(host)) / (1 << 27)


def bytes_of(a: Any) -> int:  # noqa: ANN401 (a sparse matrix of either library)
    return int(a.data.nbytes + a.indices.nbytes + a.indptr.nbytes)


def calls(a: Any, lower: Any, b: Any) -> dict[str, tuple[Callable[[], object], int]]:  # noqa: ANN401 (likewise)
    """Each with the bytes that it takes and gives."""
    solver, triangle = trivet.Solver(a, precond="amg", device="gpu"), trivet.TriangularSolver(lower, device="gpu")
    whole, vectors = bytes_of(a), 2 * b.nbytes
    return {
        "solve": (lambda: trivet.solve(a, b, precond="amg", device="gpu"), whole + vectors),
        "Solver": (lambda: trivet.Solver(a, precond="jacobi", device="gpu"), whole),
        "Solver.update": (lambda: solver.update(a.data), a.data.nbytes),
        "Solver.solve": (lambda: solver.solve(b), vectors),
        "ilu0": (lambda: trivet.ilu0(a, device="gpu"), whole),
        "spsolve_triangular": (lambda: trivet.spsolve_triangular(lower, b, device="gpu"), bytes_of(lower) + vectors),
        "TriangularSolver.solve": (lambda: triangle.solve(b), vectors),
        "tocsc": (lambda: trivet.tocsc(a, device="gpu"), 2 * whole),
    }


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    rate = pinned_ms_for_a_byte()
    print(f"pinned memory moves {1e-6 / rate:.1f} GB/s\n{'call':<24}{'MB':>6}{'host ms':>10}{'GPU ms':>10}{'added':>8}")
    for side in SIDES:
        a = scipy.sparse.csr_matrix(systems.laplace(side, 3))
        lower, b = scipy.sparse.tril(a, format="csr"), systems.right_hand_side(a)
        on_gpu = calls(cupyx.scipy.sparse.csr_matrix(a), cupyx.scipy.sparse.csr_matrix(lower), cupy.asarray(b))
        for name, (call, size) in calls(a, lower, b).items():
            host, device = waited_ms(call), waited_ms(on_gpu[name][0])
            print(f"{name:<24}{size / 1e6:>6.0f}{host:>10.2f}{device:>10.2f}{(host - device) / (size * rate):>7.2f}x")


if __name__ == "__main__":
    main()
