"""with_pytorch.py [cpu|cuda] [CELLS]: a Gaussian field fitted by its likelihood, beside PyTorch's dense Cholesky.

The field has Matern's precision Q = tau^2 (kappa^2 + L)^2 on a square of cells, and is seen through noise.
"""

import sys
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
import torch
from compare import compare

import trivet.torch

device = sys.argv[1] if len(sys.argv) > 1 else "cpu"
CELLS = int(sys.argv[2]) if len(sys.argv) > 2 else 40
KAPPA, TAU, NOISE = 0.4, 1.0, 0.2
torch.set_default_dtype(torch.float64)
torch.set_default_device(device)

n = CELLS**2
line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(CELLS, CELLS))
one, laplacian = scipy.sparse.eye_array(n, format="csr"), scipy.sparse.kronsum(line, line, format="csr")
square = laplacian @ laplacian
entries = square.tocoo()
#: The values of I, L and L^2 on the last one's pattern.
powers = torch.tensor(np.array([a[entries.row, entries.col] for a in (one, laplacian, square)]))
rows, columns, offsets = (torch.tensor(x).long() for x in (entries.row, entries.col, square.indptr))


def with_trivet(values: Any, b: Any = None) -> tuple[Any, Any]:
    A = values, columns, offsets
    return trivet.torch.logdet(A), None if b is None else trivet.torch.solve(A, b, direct=True)


def with_dense(values: Any, b: Any = None) -> tuple[Any, Any]:
    root = torch.linalg.cholesky(torch.zeros(n, n).index_put((rows, columns), values))
    return 2 * root.diagonal().log().sum(), None if b is None else torch.cholesky_solve(b[:, None], root)[:, 0]


def deviance(factor: Any, logarithms: Any, seen: Any) -> Any:
    """-2 log likelihood, but for a constant. Both matrices have one pattern."""
    kappa, tau, noise = logarithms.exp()
    prior = tau**2 * (kappa**4 * powers[0] + 2 * kappa**2 * powers[1] + powers[2])
    of_prior, _ = factor(prior)
    of_posterior, mean = factor(prior + powers[0] / noise**2, seen / noise**2)
    return of_posterior - of_prior + 2 * n * noise.log() + seen @ (seen - mean) / noise**2


def fitted(factor: Any, seen: Any) -> Any:
    logarithms = torch.tensor([0.0, 0.0, -1.0], requires_grad=True)
    search = torch.optim.LBFGS([logarithms], max_iter=50, line_search_fn="strong_wolfe")

    def closure() -> Any:
        search.zero_grad()
        loss = deviance(factor, logarithms, seen) / n
        loss.backward()
        return loss

    search.step(closure)
    return logarithms.detach().exp().cpu()


rng = np.random.default_rng(0)
field = scipy.sparse.linalg.spsolve(TAU * (KAPPA**2 * one + laplacian), rng.standard_normal(n))
seen = torch.tensor(field + NOISE * rng.standard_normal(n))
default, ours = (partial(fitted, factor, seen) for factor in (with_dense, with_trivet))
compare(f"PyTorch on {device}, a Gaussian field of {n} cells", default, ours, 1e-5)
found = ours().numpy()
print(f"  kappa, tau and the noise are {found.round(3)}, and the field was drawn with {KAPPA}, {TAU} and {NOISE}")
assert np.allclose(found, [KAPPA, TAU, NOISE], rtol=0.25)
