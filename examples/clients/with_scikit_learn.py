"""scikit-learn's spectral embedding of a graph, from the lowest modes of L y = w D y."""

from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
from compare import compare
from sklearn import datasets, manifold, neighbors

import trivet


def spectral_embedding(adjacency: Any, n_components: int) -> Any:
    degrees = scipy.sparse.diags_array(np.ravel(adjacency.sum(1)))
    y = trivet.modes(degrees - adjacency, degrees, n_components + 1)[1][:, 1:]
    return y * np.sign(y[abs(y).argmax(0), range(n_components)])


for name, points in {
    "Swiss roll": datasets.make_swiss_roll(50_000, random_state=0)[0],
    "digits": datasets.load_digits().data,
}.items():
    links = neighbors.kneighbors_graph(points, 10)
    graph = 0.5 * (links + links.T)
    default = partial(manifold.spectral_embedding, graph, n_components=3, random_state=0)
    compare(f"scikit-learn, {name}, {len(points)} points", default, partial(spectral_embedding, graph, 3), 1e-6)
