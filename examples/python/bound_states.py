"""The bound states of a Morse potential, from the Schroedinger equation on a grid, beside their exact energies."""

import matplotlib.pyplot as plt
import numpy as np

import trivet

depth = 18.0
x, h = np.linspace(-2, 20, 20_000, retstep=True)
potential = depth * (np.exp(-2 * x) - 2 * np.exp(-x))

# -psi'' / 2 + V psi = E psi is tridiagonal on the grid, and the states of negative energy are bound.
diagonal, beside = 1 / h**2 + potential, np.full(len(x) - 1, -0.5 / h**2)
energies, states = trivet.eigh_tridiagonal(diagonal, beside, select="v", select_range=(-depth, 0))

exact = -0.5 * np.arange(np.sqrt(2 * depth) - 0.5, 0, -1) ** 2  # Morse, Phys. Rev. 34, 1929
print(f"{len(energies)} bound states, with energies within {abs(energies - exact).max():.1e} of the exact ones")
np.testing.assert_allclose(energies, exact, atol=1e-4)

figure, ax = plt.subplots(layout="constrained")
ax.plot(x, potential, color="black")
for energy, state in zip(energies, states.T, strict=True):
    ax.plot(x, energy + state / np.sqrt(h), label=f"E = {energy:.3f}")
ax.set(xlim=(-2, 10), ylim=(-depth - 1, 3), xlabel="x", ylabel="energy, and the wave function about it")
ax.legend()
figure.savefig("bound_states.png")
