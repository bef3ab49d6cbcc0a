"""Systems that are hard for iterative methods, and pencils, as scikit-fem assembles them."""

from typing import Any

import numpy as np
import scipy.sparse
import skfem
from skfem.helpers import dd, ddot, dot, grad, trace
from skfem.models.elasticity import lame_parameters, linear_elasticity
from skfem.models.general import divergence
from skfem.models.poisson import laplace, mass, vector_laplace
from systems import Array, Matrix


def _without(a: Matrix, fixed: Any) -> Matrix:
    return Matrix(skfem.condense(scipy.sparse.csr_matrix(a), D=fixed, expand=False))


def _square(cells: int) -> Any:
    return skfem.MeshTri.init_tensor(*[np.linspace(0, 1, cells + 1)] * 2)


def plate(cells: int) -> Matrix:
    """Kirchhoff's, clamped, with Morley's element."""
    basis = skfem.Basis(_square(cells), skfem.ElementTriMorley())
    bending = skfem.BilinearForm(lambda u, v, _: 0.7 * ddot(dd(u), dd(v)) + 0.3 * trace(dd(u)) * trace(dd(v)))
    return _without(bending.assemble(basis), basis.get_dofs())


def stokes(cells: int) -> Matrix:
    """Taylor-Hood elements, with one pressure fixed."""
    velocity = skfem.Basis(_square(cells), skfem.ElementVector(skfem.ElementTriP2()), intorder=3)
    coupling = -divergence.assemble(velocity, velocity.with_element(skfem.ElementTriP1()))
    whole = scipy.sparse.bmat([[vector_laplace.assemble(velocity), coupling.T], [coupling, None]], "csr")
    return _without(whole, np.append(velocity.get_dofs().all(), velocity.N))


def helmholtz(cells: int, absorbing: bool) -> Matrix:
    """Twenty points a wavelength."""
    basis, number = skfem.Basis(_square(cells), skfem.ElementTriP1()), 0.1 * np.pi * cells
    a = laplace.assemble(basis) - number**2 * mass.assemble(basis)
    return Matrix(a + 1j * number * mass.assemble(basis.boundary())) if absorbing else _without(a, basis.get_dofs())


def convection(cells: int) -> Matrix:
    """A circling wind at Peclet number 100000, stabilised by SUPG."""
    basis = skfem.Basis(_square(cells), skfem.ElementTriP1())

    def form(u: Any, v: Any, w: Any) -> Any:
        x, y = 2 * w.x - 1
        wind = np.array([2 * y * (1 - x * x), -2 * x * (1 - y * y)])
        upwind = 0.5 / cells / np.sqrt(dot(wind, wind) + 1e-12) * dot(wind, grad(v))
        return 1e-5 * dot(grad(u), grad(v)) + dot(wind, grad(u)) * (v + upwind)

    return _without(skfem.BilinearForm(form).assemble(basis), basis.get_dofs())


def beam(cells: int, poisson_ratio: float) -> tuple[Matrix, Matrix, Array]:
    """Stiffness, mass and coordinates, on 4 x 1 x 1 and clamped at one end."""
    across = np.linspace(0, 1, cells + 1)
    mesh = skfem.MeshHex.init_tensor(np.linspace(0, 4, 4 * cells + 1), across, across)
    basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementHex1()), intorder=3)
    fixed = basis.get_dofs(lambda x: x[0] == 0)
    k = linear_elasticity(*lame_parameters(210e9, poisson_ratio)).assemble(basis)
    m = skfem.BilinearForm(lambda u, v, _: 7800 * dot(u, v)).assemble(basis)
    return _without(k, fixed), _without(m, fixed), basis.doflocs[:, basis.complement_dofs(fixed)[::3]].T


def membrane(mesh: Any, element: Any) -> tuple[Matrix, Matrix, None]:
    basis = skfem.Basis(mesh, element)
    return _without(laplace.assemble(basis), basis.get_dofs()), _without(mass.assemble(basis), basis.get_dofs()), None
