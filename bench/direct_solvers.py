"""trivet's direct solver and its peers, behind one interface. A peer is told the matrix's kind."""

import ctypes
import ctypes.util
import functools
import sys
from collections.abc import Sequence
from ctypes import byref, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from direct_systems import Kind
from systems import Array, Matrix

import trivet

FOLDERS = [Path(sys.prefix) / "lib", *(Path(folder) / "nvidia/cu13/lib" for folder in sys.path)]
"""Where pip puts the libraries of MKL and of cuDSS. The system's own folders come after these."""


def library_path(name: str) -> str:
    found = [str(file) for folder in FOLDERS for file in sorted(folder.glob(f"lib{name}.so*"))]
    if not (path := found[0] if found else ctypes.util.find_library(name)):
        raise ImportError(f"lib{name} is not installed")
    return path


@functools.cache
def library(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(library_path(name))


def address(array: Array) -> c_void_p:
    return c_void_p(array.ctypes.data if isinstance(array, np.ndarray) else array.data.ptr)


class Solver:
    """`matrix` and `dense` give data the form that the solver likes, and are not timed. The other calls wait."""

    kinds: Sequence[Kind] = ("definite", "symmetric", "general")
    takes_complex = True
    #: The steps of refinement that are tried in turn, until x is right.
    refinements: Sequence[int] = (0,)

    def __init__(self, kind: Kind, on_gpu: bool, recipe: str) -> None:
        self.kind, self.recipe, self.steps = kind, recipe, 0
        self.arrays: Any = __import__("cupy") if on_gpu else np

    @staticmethod
    def recipes(kind: Kind) -> Sequence[str]:
        return ("",)

    def matrix(self, a: Matrix) -> Matrix:
        """By default the upper triangle of a symmetric matrix, with all its diagonal stored."""
        if self.kind != "general":
            upper, n = scipy.sparse.triu(a, format="coo"), np.arange(a.shape[0], dtype=np.int32)
            a = Matrix((np.r_[upper.data, 0 * n], (np.r_[upper.row, n], np.r_[upper.col, n])), a.shape)
        return self.placed(a)

    def placed(self, a: Matrix) -> Matrix:
        return a if self.arrays is np else __import__("cupyx.scipy.sparse").scipy.sparse.csr_matrix(a)

    def dense(self, b: Array) -> Array:
        moved: Array = self.arrays.asarray(b, order="F")
        return moved

    def on_host(self, x: Array) -> Array:
        return np.asarray(x if self.arrays is np else self.arrays.asnumpy(x))

    def wait(self) -> None:
        if self.arrays is not np:
            self.arrays.cuda.Device().synchronize()

    def factor(self, a: Matrix) -> None:
        """With the analysis."""
        raise NotImplementedError

    def refactor(self, a: Matrix) -> None:
        self.factor(a)

    def solve(self, b: Array) -> Array:
        raise NotImplementedError

    def release(self) -> None:
        self.factors: Any = None

    def remark(self) -> str:
        return f"{self.recipe} {self.steps} refinements"


class Trivet(Solver):
    @property
    def device(self) -> str:
        return "cpu" if self.arrays is np else "gpu"

    def matrix(self, a: Matrix) -> Matrix:
        return self.placed(a)

    def factor(self, a: Matrix, one_solve: bool = False) -> None:
        self.factors = trivet.factorize(a, one_solve=one_solve, device=self.device)

    def solve_once(self, a: Matrix, b: Array) -> Array:
        x: Array = trivet.factorize(a, one_solve=True, device=self.device).solve(b)
        self.wait()
        return x

    def refactor(self, a: Matrix) -> None:
        self.factors.update(a.data)

    def solve(self, b: Array) -> Array:
        x: Array = self.factors.solve(b)
        self.wait()
        return x

    def remark(self) -> str:
        r = self.factors.report
        pivots = "searched" if r.pivoted else f"{r.perturbed_pivots} perturbed"
        size = f"{r.entries / 1e6:.3g} M entries, {r.flops / 1e9:.3g} Gflop"
        return f"{r.kind}, {size}, {pivots}, {r.refinements} refinements"


class Cudss(Solver):
    """The numbers are those of cudss_data_types.h in version 1.0."""

    refinements = (0, 1, 2, 5, 10)
    ANALYSIS, FACTORIZATION, REFACTORIZATION, SOLVE = 3, 4, 8, 0x3F0
    MATCHING_ALG, IR_N_STEPS, UBATCH_SIZE = 3, 5, 18
    CUDA_R_64F, CUDA_C_64F, CUDA_R_32I = 1, 5, 10

    def __init__(self, kind: Kind, on_gpu: bool, recipe: str) -> None:
        super().__init__(kind, True, recipe)
        self.handle, self.config, self.data = self.create(""), self.create("Config"), c_void_p()
        self.call("SetThreadingLayer", self.handle, library_path("cudss_mtlayer_gomp").encode())
        self.set(self.MATCHING_ALG, 5 if recipe == "matching" else 0)
        self.systems = 1

    @staticmethod
    def recipes(kind: Kind) -> Sequence[str]:
        return ("plain",) if kind == "definite" else ("plain", "matching")

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(library("cudss"), f"cudss{name}")(*arguments):
            raise RuntimeError(f"cudss{name} returns {status}")

    def create(self, name: str, *before: object, form: str = "", after: Sequence[object] = ()) -> c_void_p:
        made = c_void_p()
        self.call(f"{name}Create{form}", *before, byref(made), *after)
        return made

    def set(self, parameter: int, value: int) -> None:
        self.call("ConfigSet", self.config, parameter, byref(c_int(value)), c_size_t(4))

    def execute(self, phase: int, x: Array, b: Array) -> None:
        shape = [c_int64(size) for size in (len(b), b.size // len(b) // self.systems, len(b))]
        blocks = [self.create("Matrix", form="Dn", after=(*shape, address(v), self.type, 0)) for v in (x, b)]
        self.call("Execute", self.handle, phase, self.config, self.data, self.a, *blocks)
        self.wait()
        for block in blocks:
            self.call("MatrixDestroy", block)

    def factor(self, a: Matrix, values: Array | None = None) -> None:
        """`values` has a row for each system of a uniform batch, and b then has a column for each."""
        if values is not None:
            self.systems = len(values)
            self.set(self.UBATCH_SIZE, self.systems)
        self.borrowed, self.type = a, self.CUDA_C_64F if a.dtype.kind == "c" else self.CUDA_R_64F
        sizes, arrays = map(c_int64, (*a.shape, a.nnz)), (address(a.indptr), None, address(a.indices), address(a.data))
        kind_and_view = {"general": (0, 0), "symmetric": (1, 2), "definite": (3, 2)}[self.kind]
        types = self.CUDA_R_32I, self.CUDA_R_32I, self.type
        self.a = self.create("Matrix", form="Csr", after=(*sizes, *arrays, *types, *kind_and_view, 0))
        self.data = self.create("Data", self.handle)
        self.unused = self.arrays.zeros((2, a.shape[0], self.systems), a.dtype)
        if values is not None:
            self.call("MatrixSetValues", self.a, address(values))
        for phase in self.ANALYSIS, self.FACTORIZATION:
            self.execute(phase, *self.unused)

    def refactor(self, a: Matrix) -> None:
        self.call("MatrixSetValues", self.a, address(a.data))
        self.execute(self.REFACTORIZATION, *self.unused)

    def solve(self, b: Array) -> Array:
        x: Array = self.arrays.empty_like(b)
        self.set(self.IR_N_STEPS, self.steps)
        self.execute(self.SOLVE, x, b)
        return x

    def release(self) -> None:
        if self.data:
            self.call("DataDestroy", self.handle, self.data)
            self.call("MatrixDestroy", self.a)
        self.data = c_void_p()


class Pardiso(Solver):
    refinements = Cudss.refinements

    def __init__(self, kind: Kind, on_gpu: bool, recipe: str) -> None:
        super().__init__(kind, False, recipe)
        self.mkl, self.state, self.settings = library("mkl_rt"), np.zeros(64, np.int64), np.zeros(64, np.int32)
        # These count from 0: no defaults, the ordering, the perturbation, scaling, matching, 2 x 2 pivots, the base.
        ordering, matching = 3 if self.mkl.MKL_Get_Max_Threads() > 1 else 2, recipe == "matching"
        self.settings[[0, 1, 9, 10, 12, 20, 34]] = 1, ordering, 13 if kind == "general" else 8, matching, matching, 1, 1

    recipes = staticmethod(Cudss.recipes)

    def execute(self, phase: int, b: Array) -> Array:
        a, x, failure = self.a, np.empty_like(b), c_int()
        types = {"definite": (2, 4), "symmetric": (-2, 6), "general": (11, 13)}[self.kind]
        head = [byref(c_int(value)) for value in (1, 1, types[a.dtype.kind == "c"], phase, a.shape[0])]
        tail = None, byref(c_int(b.size // len(b))), address(self.settings), byref(c_int(0)), address(b), address(x)
        self.mkl.pardiso(
            address(self.state), *head, *map(address, (a.data, a.indptr, a.indices)), *tail, byref(failure)
        )
        if failure.value:
            raise RuntimeError(f"pardiso returns {failure.value}")
        return x

    def factor(self, a: Matrix) -> None:
        self.a = a
        self.execute(12, np.zeros(1))

    def refactor(self, a: Matrix) -> None:
        self.a = a
        self.execute(22, np.zeros(1))

    def solve(self, b: Array) -> Array:
        self.settings[7] = self.steps
        return self.execute(33, b)

    def release(self) -> None:
        if self.state.any():
            self.execute(-1, np.zeros(1))
        self.state[:] = 0


class CholmodSparse(ctypes.Structure):
    _fields_ = (
        *((name, c_size_t) for name in ("nrow", "ncol", "nzmax")),
        *((name, c_void_p) for name in ("p", "i", "nz", "x", "z")),
        *((name, c_int) for name in ("stype", "itype", "xtype", "dtype", "sorted", "packed")),
    )


class CholmodDense(ctypes.Structure):
    _fields_ = (
        *((name, c_size_t) for name in ("nrow", "ncol", "nzmax", "d")),
        *((name, c_void_p) for name in ("x", "z")),
        *((name, c_int) for name in ("xtype", "dtype")),
    )


class Cholmod(Solver):
    """Its simplicial LDL^T also takes a quasi-definite matrix."""

    kinds, takes_complex = ("definite", "symmetric"), False

    def __init__(self, kind: Kind, on_gpu: bool, recipe: str) -> None:
        super().__init__(kind, False, recipe)
        self.lib, self.common, self.factors = library("cholmod"), (c_int * 4096)(), c_void_p()
        self.lib.cholmod_analyze.restype, self.lib.cholmod_solve.restype = c_void_p, ctypes.POINTER(CholmodDense)
        self.lib.cholmod_start(self.common)
        self.common[12] = kind == "definite"  # `supernodal`: simplicial or automatic

    def described(self, a: Matrix) -> object:
        arrays = address(a.indptr), address(a.indices), None, address(a.data), None
        return byref(CholmodSparse(*a.shape, a.nnz, *arrays, -1, 0, 1, 0, 1, 1))

    def factor(self, a: Matrix) -> None:
        self.factors = c_void_p(self.lib.cholmod_analyze(self.described(a), self.common))
        self.refactor(a)

    def refactor(self, a: Matrix) -> None:
        if not self.lib.cholmod_factorize(self.described(a), self.factors, self.common):
            raise RuntimeError("cholmod_factorize fails")

    def solve(self, b: Array) -> Array:
        given = CholmodDense(len(b), b.size // len(b), b.size, len(b), address(b), None, 1, 0)
        found, x = self.lib.cholmod_solve(0, self.factors, byref(given), self.common), np.empty_like(b)
        ctypes.memmove(address(x), found.contents.x, x.nbytes)
        self.lib.cholmod_free_dense(byref(found), self.common)
        return x

    def release(self) -> None:
        self.lib.cholmod_free_factor(byref(self.factors), self.common)


class Qdldl(Solver):
    """It has no refinement of its own, so it gets the usual one."""

    kinds, takes_complex, refinements = ("definite", "symmetric"), False, (0, 1, 2, 5)

    def matrix(self, a: Matrix) -> Matrix:
        upper = scipy.sparse.csc_matrix(super().matrix(a))
        upper.whole = a
        return upper

    def factor(self, a: Matrix) -> None:
        self.factors, self.a = __import__("qdldl").Solver(a, upper=True), a.whole

    def refactor(self, a: Matrix) -> None:
        self.factors.update(a, upper=True)
        self.a = a.whole

    def solve(self, b: Array) -> Array:
        if b.ndim == 2:
            return np.stack([self.solve(column) for column in b.T], 1)
        x: Array = self.factors.solve(b)
        for _ in range(self.steps):
            x += self.factors.solve(b - self.a @ x)
        return x


class Scipy(Solver):
    def matrix(self, a: Matrix) -> Matrix:
        return a.tocsc()

    def factor(self, a: Matrix) -> None:
        self.factors = scipy.sparse.linalg.splu(a)

    def solve(self, b: Array) -> Array:
        return np.asarray(self.factors.solve(b))


PEERS: dict[str, type[Solver]] = {
    "cuDSS": Cudss,
    "PARDISO": Pardiso,
    "CHOLMOD": Cholmod,
    "QDLDL": Qdldl,
    "SciPy": Scipy,
}
