"""Stokes flow in a driven cavity. MINRES with multigrid on the blocks takes about as many iterations on every mesh.

Needs scikit-fem, and draws stokes.png. The preconditioner is that of Silvester and Wathen, SIAM J. Numer. Anal.
31(5), 1994.
"""

import matplotlib.pyplot as plt
import numpy as np
import scipy.sparse
import skfem
from numpy.typing import NDArray
from skfem.models.general import divergence
from skfem.models.poisson import laplace, mass

import trivet


def iterations_on(cells: int) -> int:
    mesh = skfem.MeshTri.init_tensor(*[np.linspace(0, 1, cells + 1)] * 2)
    component = skfem.Basis(mesh, skfem.ElementTriP2(), intorder=3)
    pressure = component.with_element(skfem.ElementTriP1())
    coupling = -divergence.assemble(component.with_element(skfem.ElementVector(skfem.ElementTriP2())), pressure)
    viscous, inside = laplace.assemble(component), component.complement_dofs(component.get_dofs())
    lid = np.where(component.doflocs[1] == 1, 4 * component.doflocs[0] * (1 - component.doflocs[0]), 0)

    # The unknowns are both components inside the cavity, and the pressure, which is known only up to a constant.
    a, bx, by = viscous[inside][:, inside], coupling[:, 0::2], coupling[:, 1::2]
    b = scipy.sparse.hstack([bx[:, inside], by[:, inside]])
    whole = scipy.sparse.bmat([[scipy.sparse.block_diag([a, a]), b.T], [b, None]], "csr")
    side = -np.concatenate([(viscous @ lid)[inside], np.zeros(len(inside)), bx @ lid])
    split = 2 * len(inside)
    constant_pressure = 1.0 * (np.arange(len(side)) >= split)

    cycle, masses = trivet.amg(a, sweeps=2), mass.assemble(pressure).diagonal()

    def precondition(r: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.concatenate([(cycle @ r[:split].reshape(2, -1).T).T.ravel(), r[split:] / masses])

    result = trivet.solve(whole, side, method="minres", M=precondition, nullspace=constant_pressure, rtol=1e-6)
    assert result.converged
    print(f"{len(side):>7} unknowns: {result.iterations} iterations")
    plt.semilogy(result.history, label=f"{len(side)} unknowns")
    return result.iterations


counts = [iterations_on(cells) for cells in (16, 32, 64, 128)]
assert max(counts) <= 1.2 * counts[0]
plt.gca().set(xlabel="iteration", ylabel="relative residual", title="Stokes flow: MINRES with multigrid")
plt.legend()
plt.savefig("stokes.png")
