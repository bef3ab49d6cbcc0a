#!/usr/bin/env python3
"""Times `lsmr`, `svds`, `eigs` and 150 `modes` to 1e-8: beside SciPy's with OMP_NUM_THREADS=1, or with --gpu CuPy's.

The peer's `lsmr` takes as many iterations as trivet's, so both reach the same true residuals. On a GPU the matrices
have ten times the entries. The time is the process's on a CPU, and the wall's on a GPU.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg
import scipy.spatial
import side_by_side
from side_by_side import Table, best_ms
from systems import Array, Matrix

import trivet

PAIRS, MODES, RTOL = 6, 150, 1e-8


def tomography(n: int, seed: int = 0) -> tuple[Matrix, Array]:
    """2 n^2 random straight rays through n by n pixels: (A, noisy data)."""
    rng = np.random.default_rng(seed)
    rays = 2 * n * n
    angle, offset = rng.uniform(0, np.pi, (rays, 1)), rng.uniform(-0.6, 0.6, (rays, 1))
    along = np.linspace(-0.75, 0.75, 3 * n)
    i = np.floor(n * (0.5 + offset * np.cos(angle) - along * np.sin(angle))).astype(int)
    j = np.floor(n * (0.5 + offset * np.sin(angle) + along * np.cos(angle))).astype(int)
    inside = (np.minimum(i, j) >= 0) & (np.maximum(i, j) < n)
    a = Matrix(
        sp.coo_array(
            (np.full(inside.sum(), 0.5 / n), (np.nonzero(inside)[0], (n * i + j)[inside])), shape=(rays, n * n)
        )
    )
    image = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, n)] * 2)).ravel() < 0.6
    return a, a @ image + 1e-3 * rng.standard_normal(rays)


def bundle_adjustment(n: int, seed: int = 0) -> tuple[Matrix, Array]:
    """The Jacobian of n cameras of 9 unknowns and 100 n points, each seen 4 times: (J, residual)."""
    rng = np.random.default_rng(seed)
    point = np.repeat(np.arange(100 * n), 4)
    camera = (point // 100 + rng.integers(1, 4, (100 * n, 4)).cumsum(1).ravel()) % n
    columns = np.repeat(np.c_[9 * camera[:, None] + np.arange(9), 9 * n + 3 * point[:, None] + np.arange(3)], 2, 0)
    values = rng.standard_normal(columns.shape) * np.array([1e3] * 3 + [1e2] * 3 + [1, 1e-1, 1e-2] + [1e2, 1e2, 1])
    j = sp.coo_array((values.ravel(), (np.repeat(np.arange(len(columns)), 12), columns.ravel())))
    return Matrix(j), rng.standard_normal(len(columns))


def tandem_queue(n: int) -> Matrix:
    """The generator Q of two queues in a row, each with n places; its rows add up to zero."""
    up, one = sp.eye_array(n, k=1), sp.eye_array(n)
    rates = 0.9 * sp.kron(up, one) + sp.kron(up.T, up) + 1.1 * sp.kron(one, up.T)
    return Matrix(rates - sp.diags_array(rates.sum(1)))


def convection_diffusion(n: int, peclet: float = 20.0) -> Matrix:
    """Central differences for -Laplace + a constant wind on n by n points, whose spectrum is known."""
    line = sp.diags_array([-1 - peclet / (2 * n), 2, -1 + peclet / (2 * n)], offsets=[-1, 0, 1], shape=(n, n))
    return Matrix(n * n * sp.kronsum(line, line))


def bumpy_surface(n: int, seed: int = 0) -> tuple[Matrix, Matrix]:
    """A closed surface on n random vertices, with many obtuse triangles: (cotangent Laplacian, lumped mass)."""
    points = np.random.default_rng(seed).standard_normal((n, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    faces = scipy.spatial.ConvexHull(points).simplices
    points = points * (1 + 0.2 * np.sin(4 * points[:, :1]) * np.cos(3 * points[:, 1:2])) * [2, 1, 0.7]
    opposite = points[np.roll(faces, -2, 1)] - points[np.roll(faces, -1, 1)]
    area = np.linalg.norm(np.cross(opposite[:, 0], opposite[:, 1]), axis=1) / 2
    local = np.einsum("fax,fbx->fab", opposite, opposite) / (4 * area[:, None, None])
    laplacian = sp.coo_array((local.ravel(), (np.repeat(faces, 3, 1).ravel(), np.tile(faces, 3).ravel())))
    return Matrix(laplacian), Matrix(sp.diags_array(np.bincount(faces.ravel(), np.repeat(area / 3, 3))))


def race(table: Table, routine: str, name: str, ours: Callable[[], Any], theirs: Callable[[], Any]) -> None:
    """Both return values, or x."""
    on_gpu = table.device == "GPU"

    def on_host(work: Callable[[], Any]) -> Array:
        return np.asarray(work().get() if on_gpu else work())

    (ms, found), (peer_ms, other) = (best_ms(partial(on_host, work), 3000) for work in (ours, theirs))
    apart = abs(np.sort(abs(found)) - np.sort(abs(other))).max() / abs(found).max()
    table.add(routine, name, ms, "CuPy" if on_gpu else "SciPy", peer_ms, f"the answers differ by {apart:.0e}")


def rectangular(table: Table, name: str, a: Matrix, b: Array, limit: int) -> None:
    linalg, tol = scipy.sparse.linalg, RTOL**0.5
    if table.device == "GPU":
        import cupy
        import cupyx.scipy.sparse.linalg

        a, b, linalg = cupyx.scipy.sparse.csr_matrix(a), cupy.asarray(b), cupyx.scipy.sparse.linalg
        # CuPy's tolerance is on the absolute residual in A^H A.
        tol = RTOL * float(trivet.svds(a, PAIRS)[1][0]) ** 2
    solve = partial(trivet.lsmr, a, b, atol=RTOL, btol=RTOL, maxiter=limit)
    same = partial(linalg.lsmr, a, b, atol=0, btol=0, maxiter=solve()[2])
    race(table, "lsmr", name, lambda: solve()[0], lambda: same()[0])
    race(
        table, "svds", name, lambda: trivet.svds(a, PAIRS, tol=RTOL**0.5)[1], lambda: linalg.svds(a, PAIRS, tol=tol)[1]
    )


def near_zero(table: Table, name: str, a: Matrix) -> None:
    ours, theirs = (partial(library.eigs, a, PAIRS, sigma=0, tol=RTOL) for library in (trivet, scipy.sparse.linalg))
    race(table, "eigs", name, lambda: ours()[0], lambda: theirs()[0])


def many_modes(table: Table, k: Matrix, m: Matrix) -> None:
    theirs = partial(scipy.sparse.linalg.eigsh, k.tocsc(), MODES, m, sigma=-1e-3, tol=RTOL)
    race(table, "modes", "bumpy-surface", lambda: trivet.modes(k, m, MODES)[0], lambda: theirs()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--iterations", type=int, default=100_000, help="the most for lsmr [%(default)s]")
    parser.add_argument("--json", type=Path, help="where to write the rows")
    options = parser.parse_args()
    table = Table("GPU" if options.gpu else "CPU")
    if not options.gpu:
        side_by_side.clock = time.process_time
    rectangular(table, "tomography", *tomography(138 if options.gpu else 64), options.iterations)
    rectangular(table, "bundle", *bundle_adjustment(1000 if options.gpu else 100), options.iterations)
    if not options.gpu:
        near_zero(table, "tandem-queue", tandem_queue(250))
        near_zero(table, "convection", convection_diffusion(250))
        many_modes(table, *bumpy_surface(30_000))
    table.finish(options.json)


if __name__ == "__main__":
    main()
