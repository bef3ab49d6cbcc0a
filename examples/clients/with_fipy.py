"""FiPy's equations, solved through its `solver=` argument."""

from functools import partial
from typing import Any

import fipy
import numpy as np
from compare import compare
from fipy.solvers.scipy.scipySolver import ScipySolver

import trivet


class TrivetSolver(ScipySolver):  # type: ignore[misc]
    def _solve_(self, L: Any, x: Any, b: Any) -> Any:
        result = trivet.solve(L, b, x0=x, rtol=self.tolerance)
        self._setConvergence("scipy", int(not result.converged), result.iterations, result.relative_residual)
        self.convergence.warn()
        return result.x


def groundwater(mesh: Any, solver: Any) -> Any:
    """Steady flow through a block with lenses of clay."""
    head = fipy.CellVariable(mesh)
    head.constrain(1, mesh.facesLeft)
    head.constrain(0, mesh.facesRight)
    clay = np.prod(np.sin(mesh.cellCenters.value / 3), axis=0) > 0.2
    conductivity = fipy.CellVariable(mesh, value=np.where(clay, 1e-3, 1.0))
    fipy.DiffusionTerm(conductivity.harmonicFaceValue).solve(head, solver=solver)
    return head.value


def plume(mesh: Any, solver: Any) -> Any:
    """Five time steps of a solute in a current."""
    solute = fipy.CellVariable(mesh)
    solute.constrain(1, mesh.facesLeft & (abs(mesh.faceCenters[1] - 150) < 30))
    equation = fipy.TransientTerm() + fipy.UpwindConvectionTerm((1.0, 0.2)) == fipy.DiffusionTerm(0.5)
    for _ in range(5):
        equation.solve(solute, dt=20, solver=solver)
    return solute.value


for job, grid in (groundwater, fipy.Grid3D(nx=30, ny=30, nz=30)), (plume, fipy.Grid2D(nx=300, ny=300)):
    title = f"FiPy, {job.__name__}, {grid.numberOfCells} cells"
    compare(title, partial(job, grid, None), partial(job, grid, TrivetSolver(tolerance=1e-8)), 1e-6)
