"""with_torch_fem.py [cpu|cuda] [CELLS]: torch-fem's `sparse_solve` replaced, in its forward and its backward pass."""

import sys
from functools import partial
from typing import Any

import torch
import torchfem.sparse
from compare import compare
from torchfem.materials import IsotropicElasticity3D
from torchfem.mesh import cube_hexa

import trivet


def sparse_solve(A: Any, b: Any, B: Any, stol: float, _device: Any, _method: Any, _name: Any, M: Any, *_: Any) -> Any:
    if M is None:  # torch-fem hands it back in Newton's later steps, and in the backward pass
        M = trivet.amg(A.detach(), near_nullspace=B)
    result = trivet.solve(A.detach(), b.detach(), rtol=stol, M=M)
    if not result.converged:
        raise torchfem.sparse.ConvergenceError(result.notes)
    return result.x, M, None, result.iterations


def sensitivities(cells: int, solver: Any) -> Any:
    """The derivative of a cantilever's compliance by the stiffness of each element."""
    torchfem.sparse.sparse_solve = solver
    nodes, elements = cube_hexa(4 * cells + 1, cells + 1, cells + 1, 4.0, 1.0, 1.0)
    density = torch.ones(len(elements), requires_grad=True)
    material = IsotropicElasticity3D(1000.0, 0.3).vectorize(len(elements))
    material.C = density[:, None, None, None, None] * material.C
    beam = torchfem.Solid(nodes, elements, material)
    beam.constraints[nodes[:, 0] == 0] = True
    beam.forces[nodes[:, 0] == 4, 2] = -1.0
    displacement, *_ = beam.solve(differentiable_parameters=density)
    (displacement * beam.forces).sum().backward()
    return density.grad.cpu()


device = sys.argv[1] if len(sys.argv) > 1 else "cpu"
size = int(sys.argv[2]) if len(sys.argv) > 2 else 12
torch.set_default_dtype(torch.float64)
torch.set_default_device(device)
solvers = torchfem.sparse.sparse_solve, sparse_solve
for each in solvers:
    sensitivities(3, each)  # loads the kernels
default, ours = (partial(sensitivities, size, each) for each in solvers)
compare(f"torch-fem on {device}, gradients, {12 * size * (size + 1) ** 2} unknowns", default, ours, 1e-7)
