"""clients.py torch|cupy: calls that reach cuSPARSE through an unmodified library. SciPy judges their answers."""

import sys

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import spsolve_triangular

A = (scipy.sparse.random(300, 300, 0.03, random_state=1) + 20 * scipy.sparse.identity(300)).tocsr()


def use_torch() -> None:
    import torch

    for upper in (False, True):
        triangle = (scipy.sparse.triu if upper else scipy.sparse.tril)(A, format="csr")
        a = torch.tensor(triangle.toarray(), device="cuda").to_sparse_csr()
        for columns, transpose in ((1, False), (1, True), (5, False), (5, True)):
            b = np.random.default_rng(2).random((300, columns))
            x = torch.triangular_solve(torch.tensor(b, device="cuda"), a, upper=upper, transpose=transpose).solution
            expected = spsolve_triangular(triangle.T.tocsr() if transpose else triangle, b, lower=upper == transpose)
            np.testing.assert_allclose(x.cpu().numpy(), expected, rtol=0, atol=1e-15)


def use_cupy() -> None:
    import cupyx.scipy.sparse

    for dtype in (np.float32, np.complex128):
        found, expected = cupyx.scipy.sparse.csr_matrix(A.astype(dtype)).tocsc().get(), A.astype(dtype).tocsc()
        for name in ("indptr", "indices", "data"):
            np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))


if __name__ == "__main__":
    {"torch": use_torch, "cupy": use_cupy}[sys.argv[1]]()
