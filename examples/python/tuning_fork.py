"""The lowest modes of a free steel tuning fork, drawn to tuning_fork.png. Needs scikit-fem."""

import matplotlib.pyplot as plt
import numpy as np
import skfem
from skfem.helpers import dot
from skfem.models.elasticity import lame_parameters, linear_elasticity

import trivet

# In metres: a handle and two prongs, each 4 mm square, cut from a box.
box = skfem.MeshHex.init_tensor(np.linspace(0, 0.12, 61), np.linspace(-0.008, 0.008, 17), np.linspace(0, 0.004, 3))
x, y, _ = box.p[:, box.t].mean(1)
mesh = box.restrict(np.flatnonzero(np.where(x < 0.034, abs(y) < 0.002, (x < 0.04) | (abs(y) > 0.004))))
basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementHex1()), intorder=3)
K = linear_elasticity(*lame_parameters(200e9, 0.29)).assemble(basis)
M = skfem.BilinearForm(lambda u, v, _: 7850 * dot(u, v)).assemble(basis)

w, v = trivet.modes(K, M, k=12, coordinates=mesh.p.T)
assert abs(w[:6]).max() < 1e-6 * w[6]  # a free body moves in six ways without bending

figure, panels = plt.subplots(3, 2, figsize=(10, 6), subplot_kw={"projection": "3d"}, layout="constrained")
faces = mesh.facets[:, mesh.boundary_facets()]
triangles = np.hstack([faces[[0, 1, 2]], faces[[0, 2, 3]]]).T
for panel, value, vector in zip(panels.flat, w[6:], v.T[6:], strict=True):
    motion = vector[basis.nodal_dofs]
    size = np.linalg.norm(motion, axis=0)
    surface = panel.plot_trisurf(*(mesh.p + 0.006 * motion / size.max()), triangles=triangles, cmap="viridis")
    surface.set_array(size[triangles].mean(1))
    surface.autoscale()
    surface.set_clip_on(False)
    panel.set(title=f"{np.sqrt(value) / (2 * np.pi):.0f} Hz", ylim=(-0.015, 0.015), zlim=(-0.008, 0.012))
    panel.set_box_aspect((12, 3, 2), zoom=1.9)
    panel.set_axis_off()
    print(panel.get_title())
figure.savefig("tuning_fork.png")
