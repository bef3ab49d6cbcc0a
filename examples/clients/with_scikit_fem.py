"""scikit-fem's `solve`, with trivet as its `solver=`. The times leave out the assembly."""

from functools import partial
from typing import Any

import numpy as np
import skfem
from compare import compare
from skfem.models.elasticity import lame_parameters, linear_elasticity
from skfem.models.poisson import laplace, mass, unit_load

import trivet


def linear_solver(A: Any, b: Any) -> Any:
    result = trivet.solve(A, b)
    if not result.converged:
        raise np.linalg.LinAlgError(result.notes)
    return result.x


disc = skfem.Basis(skfem.MeshTri.init_circle(7), skfem.ElementTriP2())
side = np.linspace(0, 1, 13)
beam = skfem.Basis(
    skfem.MeshTet.init_tensor(np.linspace(0, 4, 49), side, side), skfem.ElementVector(skfem.ElementTetP1())
)
stiffness = linear_elasticity(*lame_parameters(200e9, 0.3)).assemble(beam)
weight = skfem.LinearForm(lambda v, _: -77e3 * v[2]).assemble(beam)

for name, system in {
    "Poisson": skfem.condense(laplace.assemble(disc), unit_load.assemble(disc), D=disc.get_dofs()),
    "elasticity": skfem.condense(stiffness, weight, D=beam.get_dofs(lambda x: x[0] == 0)),
}.items():
    title = f"scikit-fem, {name}, {len(system[1])} unknowns"
    compare(title, partial(skfem.solve, *system), partial(skfem.solve, *system, solver=linear_solver), 1e-7)

pencil = skfem.condense(laplace.assemble(disc), mass.assemble(disc), D=disc.get_dofs())
compare(
    f"scikit-fem, six modes, {pencil[0].shape[0]} unknowns",
    lambda: np.sort(skfem.solve(*pencil, k=6, sigma=0)[0].real),
    lambda: skfem.solve(*pencil, solver=trivet.modes, k=6)[0],
    1e-9,
)
