"""with_cvxopt.py [CELLS_2D CELLS_3D]: CVXOPT's quadratic programs, through its hook `kktsolver`."""

import sys
from functools import partial
from typing import Any

import cvxopt
import numpy as np
import scipy.sparse
from compare import compare

import trivet


def kktsolver(P: Any, G: Any, A: Any) -> Any:
    """For SciPy's matrices and linear inequalities. Each step has new scales W, on one pattern."""
    factors = None

    def factor(W: Any) -> Any:
        nonlocal factors
        scales = np.ravel(W["di"])
        scaled = scipy.sparse.diags_array(scales) @ G
        K = scipy.sparse.block_array([[P + scaled.T @ scaled, A.T], [A, None]], format="csr")
        if factors is None:
            factors = trivet.factorize(K, "ldl")
        else:
            factors.update(K)

        def solve(*sides: Any) -> None:
            x, y, z = (np.asarray(side)[:, 0] for side in sides)
            x[:], y[:] = np.split(factors.solve(np.r_[x + scaled.T @ (scales * z), y]), [len(x)])
            z[:] = scaled @ x - scales * z

        return solve

    return factor


def heating(cells: int, dimensions: int) -> tuple[Any, ...]:
    """The temperature nearest to a target, from a source between 0 and 1: the P, q, G, h, A and b of `solvers.qp`."""
    n, laplacian = cells**dimensions, scipy.sparse.csr_array((1, 1))
    for _ in range(dimensions):
        line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(cells, cells))
        laplacian = scipy.sparse.kronsum(laplacian, line)
    one, zero = scipy.sparse.eye_array(n), scipy.sparse.csr_array((n, n))
    target = np.prod(np.meshgrid(*[np.sin(np.linspace(0, 3 * np.pi, cells))] * dimensions), axis=0).ravel()
    P = scipy.sparse.block_diag([one, 1e-3 * one], format="csr")
    G = scipy.sparse.block_array([[zero, -one], [zero, one]], format="csr")
    A = scipy.sparse.hstack([laplacian, -100 / cells**2 * one], format="csr")
    return P, np.r_[-target, np.zeros(n)], G, np.repeat([0.0, 1.0], n), A, np.zeros(n)


def as_cvxopt(x: Any) -> Any:
    if not scipy.sparse.issparse(x):
        return cvxopt.matrix(x)
    x = x.tocoo()
    return cvxopt.spmatrix(x.data, x.row.astype(int), x.col.astype(int), x.shape)


def minimum(problem: list[Any], solver: Any = None) -> Any:
    result = cvxopt.solvers.qp(*problem, kktsolver=solver, options={"show_progress": False})
    assert result["status"] == "optimal"
    return result["x"]


for dimensions, cells in enumerate(map(int, sys.argv[1:] or (64, 14)), 2):
    P, q, G, h, A, b = arrays = heating(cells, dimensions)
    default = partial(minimum, [as_cvxopt(x) for x in arrays])
    title = f"CVXOPT, control in {dimensions}-D, {len(q)} variables"
    compare(title, default, partial(default, kktsolver(P, G, A)), 1e-6)
