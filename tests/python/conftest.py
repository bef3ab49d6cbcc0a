"""One suite for every library and device. SciPy and dense NumPy are the oracles."""

import importlib
import os
from pathlib import Path

import hypothesis
import numpy as np
import pytest
import scipy.sparse

import trivet

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")
# JAX would take most of a GPU's memory from the other libraries.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def lacking(reason, variable):
    (pytest.fail if os.environ.get(variable) else pytest.skip)(reason)


class Library:
    """Makes operands from NumPy's and SciPy's, and checks the kind of a result as it brings that back."""

    def __init__(self, name):
        self.name, place = name.split("-")
        self.on_gpu = place == "gpu"
        if self.on_gpu and not trivet.gpu_available():
            lacking("no GPU", "TRIVET_REQUIRE_GPU")
        if not importlib.util.find_spec(self.name):
            lacking(f"no {self.name}", "TRIVET_REQUIRE_GPU" if self.on_gpu else "TRIVET_REQUIRE_TORCH")
        self.module = importlib.import_module(self.name)
        self.options = {"device": "gpu"} if name == "scipy-gpu" else {}
        self.device = "cuda" if self.on_gpu else "cpu"

    def dense(self, x):
        if self.name == "torch":
            return self.module.tensor(np.array(x, order="K"), device=self.device)
        return self.module.asarray(x) if self.name == "cupy" else np.asarray(x)

    def sparse(self, a):
        """Keeps the order, the duplicates and the faults of a CSR matrix."""
        if self.name == "scipy":
            return a
        offsets, indices, data = (self.dense(part) for part in (a.indptr, a.indices, a.data))
        if self.name == "torch":
            return self.module.sparse_csr_tensor(offsets, indices, data, a.shape, check_invariants=False)
        made = importlib.import_module("cupyx.scipy.sparse").csr_matrix(a.shape, dtype=a.dtype)
        made.indptr, made.indices, made.data = offsets, indices, data
        return made

    def host(self, x):
        if self.name == "torch":
            assert x.device.type == self.device
            return x.cpu().numpy()
        assert isinstance(x, self.module.ndarray if self.name == "cupy" else np.ndarray)
        return x.get() if self.name == "cupy" else x

    def parts(self, a, form):
        if self.name != "torch":
            assert getattr(a, "format", "bsr") == form
            return [self.host(part) for part in (a.indptr, a.indices, a.data)]
        assert a.layout == getattr(self.module, f"sparse_{form}")
        pattern = (a.ccol_indices(), a.row_indices()) if form == "csc" else (a.crow_indices(), a.col_indices())
        return [self.host(part) for part in (*pattern, a.values())]


@pytest.fixture(scope="session", params=["scipy-cpu", "torch-cpu", "scipy-gpu", "torch-gpu", "cupy-gpu"])
def lib(request):
    return Library(request.param)


@pytest.fixture(scope="session", params=["torch-cpu", "torch-gpu"])
def torch_lib(request):
    return Library(request.param)


@pytest.fixture(scope="session", params=["torch-gpu", "cupy-gpu"])
def gpu_lib(request):
    return Library(request.param)


@pytest.fixture(scope="session", params=["cpu", "gpu"])
def device(request):
    Library(f"scipy-{request.param}")
    return request.param


@pytest.fixture(scope="session")
def gpu():
    Library("scipy-gpu")


@pytest.fixture(scope="session")
def fem():
    if not importlib.util.find_spec("skfem"):
        lacking("no scikit-fem", "CI")
    return importlib.import_module("assembled")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("TRIVET_DATA"):
        lacking("TRIVET_DATA is not set", "CI")
    return Path(os.environ["TRIVET_DATA"])


@pytest.fixture
def work():
    """Empties the frameworks' cache, and gives a function that counts the analyses and factorisations from now on."""
    cache = importlib.import_module("trivet._factor_cache").factor_cache
    cache.clear()
    before, limit = cache.info(), cache.max_bytes
    yield lambda: (cache.info().analyses - before.analyses, cache.info().factorizations - before.factorizations)
    cache.max_bytes = limit


@pytest.fixture
def doctest_names():
    return {"np": np, "scipy": scipy, "trivet": trivet}
