"""A plate that is clamped at one end bends under its weight. Multigrid needs only the coordinates of its nodes."""

import matplotlib.pyplot as plt
import numpy as np
import scipy.sparse

import trivet

along, across, poisson_ratio = 320, 40, 0.3
x, y = np.mgrid[1 : along + 1, : across + 1] / across


def linear_elements(cells: int, first: int) -> list[scipy.sparse.csr_array]:
    """The integrals of u v, u' v' and u' v on a line, for the nodes from ``first`` on."""
    steps = scipy.sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(cells, cells + 1), format="csr")[:, first:]
    means = abs(steps) / 2
    return [means.T @ means + steps.T @ steps / 12, steps.T @ steps, steps.T @ means]


# Plane stress on square bilinear elements. The two displacements of each node are numbered together.
kron, shear = scipy.sparse.kron, (1 - poisson_ratio) / 2
(mass_x, stiff_x, mixed_x), (mass_y, stiff_y, mixed_y) = linear_elements(along, 1), linear_elements(across, 0)
xx, yy, xy = kron(stiff_x, mass_y), kron(mass_x, stiff_y), kron(mixed_x, mixed_y.T)
coupling = kron(xy, [[0, poisson_ratio], [shear, 0]])
A = (kron(xx, np.diag([1, shear])) + kron(yy, np.diag([shear, 1])) + coupling + coupling.T).tocsr()
weight = np.tile([0, -2e-4 / across**2], x.size)

results = {
    "multigrid with coordinates": trivet.solve(A, weight, rtol=1e-6, coordinates=np.column_stack([x.flat, y.flat])),
    "multigrid without": trivet.solve(A, weight, rtol=1e-6, precond="amg"),
    "IC(0)": trivet.solve(A, weight, rtol=1e-6, precond="ic0"),
}
best = results["multigrid with coordinates"]
print(best.hierarchy)
for name, result in results.items():
    print(f"{name}: {result.iterations} iterations")
    assert result.converged

u, v = np.moveaxis(best.x.reshape(*x.shape, 2), -1, 0)
beam_theory = 1.5 * 2e-4 * (along / across) ** 4 / (1 - poisson_ratio**2)
print(f"the tip sinks by {-v[-1].mean():.3f}; a slender beam would by {beam_theory:.3f}")
assert abs(v[-1].mean() / beam_theory + 1) < 0.06

figure, (shape, history) = plt.subplots(1, 2, figsize=(10, 3), layout="constrained")
strain = shape.pcolormesh(x + u, y + v, np.gradient(u, 1 / across, axis=0), cmap="coolwarm", shading="gouraud")
figure.colorbar(strain, label="horizontal strain", location="bottom")
shape.set_aspect("equal")
for name, result in results.items():
    history.semilogy(result.history, label=name)
history.set(xlabel="iteration", ylabel="relative residual")
history.legend()
figure.savefig("cantilever.png")
