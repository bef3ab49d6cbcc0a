"""Runs SciPy's own tests, as installed with it, with trivet's functions in the place of those of the same name.

    python -m pytest tests/scipy

The tests that docs/python.md lists must fail, and all others must pass.
"""

import collections
import functools
import importlib
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy

import trivet

HERE = Path(__file__).resolve().parent
MANUAL = HERE.parents[1] / "docs" / "python.md"

#: The modules that define SciPy's functions.
REPLACED = {
    "scipy.sparse.linalg": [
        "bicgstab",
        "cg",
        "gmres",
        "minres",
        "lsmr",
        "lsqr",
        "eigs",
        "eigsh",
        "lobpcg",
        "svds",
        "spsolve_triangular",
        "spsolve",
        "splu",
        "spilu",
        "factorized",
    ],
    "scipy.linalg": ["eigh_tridiagonal", "eigvalsh_tridiagonal"],
    "scipy.io._mmio": ["mmread"],
    "scipy.io._fast_matrix_market": ["mmread"],
}
#: SciPy's test files, and an expression for the tests in each that call one of those functions.
SELECTED = {
    "interpolate/tests/test_bsplines.py": r"gmres",
    "io/tests/test_mmio.py": r"^(?!test_threadpoolctl)",
    "io/tests/test_paths.py": r"mmio_read",
    "linalg/tests/test_batch.py": r"tridiagonal",
    "linalg/tests/test_decomp.py": r"TestEigTridiagonal",
    "optimize/tests/test_nonlin.py": r"\[(gmres|bicgstab)\]|test_problem_root",
    "signal/tests/test_windows.py": r"TestDPSS::test_(?!degenerate)",
    "sparse/linalg/_dsolve/tests/test_linsolve.py": r"Test(Spsolve|Factorized|Splu|Linsolve::(?!test_gssv))",
    "sparse/linalg/_eigen/arpack/tests/test_arpack.py": r"^(?!test_linearoperator_deallocation)",
    "sparse/linalg/_eigen/lobpcg/tests/test_lobpcg.py": r"^(?!test_b_orthonormalize)",
    "sparse/linalg/_eigen/tests/test_svds.py": r".",
    "sparse/linalg/_isolve/tests/test_gcrotmk.py": r"test_arnoldi",
    "sparse/linalg/_isolve/tests/test_iterative.py": r"\b(cg|gmres|bicgstab|minres)\]|TestGMRES|test_precond_inverse",
    "sparse/linalg/_isolve/tests/test_lgmres.py": r"test_arnoldi",
    "sparse/linalg/_isolve/tests/test_lsmr.py": r".",
    "sparse/linalg/_isolve/tests/test_lsqr.py": r".",
    "sparse/linalg/_isolve/tests/test_minres.py": r".",
    "sparse/tests/test_array_api.py": r"\b(cg|gmres|bicgstab)\]|eigsh|test_spsolve_triangular",
}
#: The cases of listed tests that give valid input, and so pass.
VALID = r"ARPACK::\w*ncv_1\[(4|5_0)\]|PROPACK::\w*k_1\[3\]"


def listed_differences():
    """The names in the first column of the manual's table, in which * stands for any text."""
    section = MANUAL.read_text().split("### SciPy's own tests")[1].split("\n#")[0]
    cells = re.findall(r"^\|(.*?)\|", section, re.MULTILINE)
    names = [name for cell in cells for name in re.findall(r"`(.*?)`", cell)]
    return {name: re.compile(r"(^|::)" + re.escape(name).replace(r"\*", ".*") + r"(\[.*)?$") for name in names}


class Substitute:
    def __init__(self):
        self.root = Path(scipy.__file__).resolve().parent
        self.calls = collections.Counter()
        ours = {}
        for home, names in REPLACED.items():
            for name in names:
                ours[id(getattr(importlib.import_module(home), name))] = self.counted(getattr(trivet, name))
        for module in [module for name, module in sys.modules.items() if name.startswith("scipy.")]:
            vars(module).update({name: ours[id(value)] for name, value in vars(module).items() if id(value) in ours})

    def counted(self, function):
        @functools.wraps(function)
        def call(*arguments, **keywords):
            self.calls[function.__name__] += 1
            return function(*arguments, **keywords)

        return call

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items):
        named = [
            (item, str(item.path.resolve().relative_to(self.root)), item.nodeid.split("::", 1)[1]) for item in items
        ]
        chosen = [(item, file, name) for item, file, name in named if re.search(SELECTED[file], name)]
        items[:] = [item for item, _, _ in chosen]
        for item in items:
            if hasattr(item.module, "SuperLU"):
                item.module.SuperLU = trivet.LuFactors
        if idle := SELECTED.keys() - {file for _, file, _ in chosen}:
            raise pytest.UsageError(f"no test is selected in {', '.join(idle)}")
        for listed, pattern in listed_differences().items():
            matches = [item for item, _, name in chosen if pattern.search(name) and not re.search(VALID, name)]
            if not matches:
                raise pytest.UsageError(f"{MANUAL} lists {listed}, but SciPy {scipy.__version__} has no such test")
            for item in matches:
                item.add_marker(pytest.mark.xfail(reason=f"{MANUAL.name} lists {listed}", strict=True))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self):
        self.before = self.calls.total()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self):
        outcome = yield
        assert self.calls.total() > self.before, "this test never called trivet"
        return outcome

    def pytest_terminal_summary(self, terminalreporter):
        counts = ", ".join(f"{name} {count}" for name, count in sorted(self.calls.items()))
        terminalreporter.write_line(f"Calls from the tests of SciPy {scipy.__version__}: {counts}")


def pytest_configure(config):
    if [Path(argument).resolve() for argument in config.args] != [HERE]:
        raise pytest.UsageError("run tests/scipy alone: it replaces the functions that other tests take as oracles")
    np.random.seed(0)  # noqa: NPY002 - test_lsqr.py draws its matrix on import, and one in a hundred fails SciPy too
    substitute = Substitute()
    config.pluginmanager.register(substitute)
    config.args[:] = [str(substitute.root / file) for file in SELECTED]
