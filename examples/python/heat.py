"""Heat spreads through a plate with an insulating wall, by implicit Euler steps that share one factorisation."""

import matplotlib.pyplot as plt
import numpy as np
import scipy.sparse

import trivet

n, dt, steps = 200, 1e-3, 60
x, y = np.meshgrid(*2 * [(np.arange(n) + 0.5) / n])
conductivity = np.where((abs(x - 0.5) < 0.02) & (abs(y - 0.5) > 0.1), 1e-4, 1.0).ravel()

# Finite volumes: each row of `jumps` is the difference across one face between two cells. No heat leaves the plate.
along = scipy.sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(n - 1, n))
jumps = scipy.sparse.vstack([scipy.sparse.kron(along, np.eye(n)), scipy.sparse.kron(np.eye(n), along)]).tocsr()
jumps.eliminate_zeros()
faces = scipy.sparse.diags_array(2 / (abs(jumps) @ (1 / conductivity)))
A = (scipy.sparse.eye_array(n * n) + dt * n * n * jumps.T @ faces @ jumps).tocsr()

M = trivet.ic0(A)  # factored once, applied in every iteration of every step
states = [np.exp(-200 * ((x - 0.3) ** 2 + (y - 0.5) ** 2)).ravel()]
iterations = 0
for _ in range(steps):
    result = trivet.solve(A, states[-1], x0=states[-1], M=M, method="cg")
    assert result.converged
    states.append(result.x)
    iterations += result.iterations

drift = states[-1].sum() / states[0].sum() - 1
print(f"{steps} steps took {iterations} iterations, and the total heat changed by {drift:.1e} of itself")
assert abs(drift) < 1e-5

figure, axes = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
for ax, step in zip(axes, [0, steps // 6, steps], strict=True):
    figure.colorbar(ax.imshow(states[step].reshape(n, n), extent=(0, 1, 0, 1), cmap="inferno"), label="temperature")
    ax.set_title(f"t = {step * dt:g}")
figure.savefig("heat.png")
