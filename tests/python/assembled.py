"""Finite-element systems, as scikit-fem's assembler leaves them: symmetric only to rounding, and with stored zeros."""

import functools
from typing import NamedTuple

import numpy as np
import scipy.sparse


class System(NamedTuple):
    a: scipy.sparse.csr_matrix
    b: np.ndarray
    #: One row a node.
    coordinates: np.ndarray


def _without(basis, a, b, fixed, unknowns_per_node):
    import skfem

    a, b, _, kept = skfem.condense(a, b, D=fixed)
    return System(a, b, basis.doflocs[:, kept[::unknowns_per_node]].T)


@functools.cache
def beam(cells, poisson_ratio=0.3, element="ElementHex1", clamped=True):
    """Steel, four times as long as it is wide, under its own weight."""
    import skfem
    from skfem.models.elasticity import lame_parameters, linear_elasticity

    across = np.linspace(0, 1, cells + 1)
    cell = skfem.MeshHex if "Hex" in element else skfem.MeshTet
    mesh = cell.init_tensor(np.linspace(0, 4, 4 * cells + 1), across, across)
    basis = skfem.Basis(mesh, skfem.ElementVector(getattr(skfem, element)()), intorder=3 if "Hex" in element else 2)
    a = linear_elasticity(*lame_parameters(210e9, poisson_ratio)).assemble(basis)
    b = skfem.LinearForm(lambda v, _: -7.7e4 * v[2]).assemble(basis)
    return _without(basis, a, b, basis.get_dofs(lambda x: x[0] == 0), 3) if clamped else System(a, b, mesh.p.T)


@functools.cache
def disc(refinements, boundary="condense", element="ElementTriP1"):
    """Laplace's equation with the values 2 + x + y on the boundary, which are also its solution inside."""
    import skfem
    from skfem.models.poisson import laplace

    basis = skfem.Basis(skfem.MeshTri.init_circle(refinements), getattr(skfem, element)())
    values = 2 + basis.doflocs.sum(0)
    a, b, *rest = getattr(skfem, boundary)(laplace.assemble(basis), basis.zeros(), x=values, D=basis.get_dofs())
    return System(a, b, basis.doflocs[:, rest[1] if rest else slice(None)].T)


@functools.cache
def stokes(refinements):
    """Taylor-Hood elements. The pressure's rows have no diagonal entry."""
    import skfem
    from skfem.models.general import divergence
    from skfem.models.poisson import vector_laplace

    mesh = skfem.MeshTri().refined(refinements)
    velocity = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementTriP2()), intorder=3)
    coupling = -divergence.assemble(velocity, velocity.with_element(skfem.ElementTriP1()))
    a = scipy.sparse.bmat([[vector_laplace.assemble(velocity), coupling.T], [coupling, None]], "csr")
    a = skfem.condense(a, D=np.append(velocity.get_dofs().all(), velocity.N), expand=False)
    return a, a @ np.cos(np.arange(a.shape[0]))
