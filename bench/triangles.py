#!/usr/bin/env python3
"""Writes lower triangles of other shapes than the benchmark generates, as NAME.npz, for `trivet-bench --matrix`."""

import argparse
import math
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import scipy.sparse
import scipy.sparse.linalg
from systems import Matrix, canonical, laplace, tetrahedra, triangles

ON_THE_DIAGONAL = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}


def exact_factor(a: Matrix) -> Matrix:
    """SuperLU's L, in a minimum-degree order."""
    return canonical(scipy.sparse.linalg.splu(a.tocsc(), permc_spec="MMD_AT_PLUS_A", **ON_THE_DIAGONAL).L)


def threshold_factor(a: Matrix) -> Matrix:
    """The L of SuperLU's threshold ILU, in the natural order."""
    return canonical(scipy.sparse.linalg.spilu(a.tocsc(), drop_tol=1e-3, permc_spec="NATURAL", **ON_THE_DIAGONAL).L)


def side(rows: float, dimensions: int) -> int:
    return max(3, round(math.pow(rows, 1 / dimensions)))


#: Each takes a share of its full number of rows.
TRIANGLES: dict[str, Callable[[float], Matrix]] = {
    "delaunay": lambda share: triangles(max(16, round(1e6 * share))),
    "tetrahedra": lambda share: tetrahedra(side(1e6 * share, 3)),
    "lu-2d": lambda share: exact_factor(laplace(side(250_000 * share, 2), 2)),
    "lu-3d": lambda share: exact_factor(laplace(side(32**3 * share, 3), 3)),
    "ilut": lambda share: threshold_factor(laplace(side(490_000 * share, 2), 2)),
}


def write(name: str, folder: Path, fraction: float) -> str:
    lower = canonical(scipy.sparse.tril(TRIANGLES[name](fraction)))
    scipy.sparse.save_npz(folder / f"{name}.npz", lower, compressed=False)
    return f"{name}: {lower.shape[0]} rows, {lower.nnz} entries"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fraction", type=float, default=1, help="about this share of each one's rows")
    options = parser.parse_args()
    if not 0 < options.fraction < math.inf:
        parser.error("--fraction must be positive")
    options.folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        for line in pool.map(partial(write, folder=options.folder, fraction=options.fraction), TRIANGLES):
            print(line, flush=True)


if __name__ == "__main__":
    main()
