"""Cuts a graph in two by the signs of its Fiedler vector, the eigenvector of the Laplacian's second eigenvalue."""

import matplotlib.pyplot as plt
import numpy as np
import scipy.sparse
import scipy.spatial

import trivet

# Two interlocking arcs of points, which no straight line parts. Each point is joined to its ten nearest.
n, neighbours = 4000, 10
random = np.random.default_rng(1)
arc = np.arange(n) % 2
angle = np.pi * (random.random(n) + arc)
points = np.column_stack([np.cos(angle) + arc, np.sin(angle) + 0.5 * arc]) + 0.075 * random.standard_normal((n, 2))
nearest = scipy.spatial.KDTree(points).query(points, neighbours + 1)[1][:, 1:]
edges = scipy.sparse.csr_array((np.ones(nearest.size), nearest.ravel(), np.arange(n + 1) * neighbours), shape=(n, n))
edges = edges.maximum(edges.T)
laplacian = scipy.sparse.diags_array(edges.sum(axis=1)) - edges

values, vectors = trivet.eigsh(laplacian, k=2, which="SA")
side = vectors[:, 1] > 0

cut = edges[side][:, ~side].nnz
agreement = max(np.mean(side == arc), np.mean(side != arc))
print(f"The cut crosses {cut} of {edges.nnz // 2} edges, and puts {agreement:.1%} of the points with their own arc")
assert agreement > 0.98

figure, ax = plt.subplots(layout="constrained")
ax.scatter(points[:, 0], points[:, 1], c=np.where(side, "tab:blue", "tab:orange"), s=4)
ax.set(aspect="equal", title=f"Second eigenvalue {values[1]:.1e}; {cut} edges cut")
figure.savefig("partition.png")
