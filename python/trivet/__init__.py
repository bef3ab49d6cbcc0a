"""Sparse triangular solves, solvers, multigrid, exact factors and eigenpairs on NVIDIA GPUs and CPUs.

The functions that have SciPy's names take its arguments. All of them take SciPy, CuPy and PyTorch data, run where the
data is unless ``device="gpu"`` says otherwise, and return the kind of array that they were given.

>>> import numpy as np, scipy.sparse, trivet
>>> A = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(4, 4))
>>> trivet.solve(A, np.ones(4)).x.round(6)
array([2., 3., 3., 2.])
"""

from . import _libraries  # noqa: F401

# isort: split
from . import _core
from ._amg import Multigrid, MultigridReport, amg
from ._batch import BatchFactorization, BatchReport
from ._convert import BlockArrays, mmread, tobsr, tocsc
from ._direct import factorize, schur_complement
from ._eigs import eigs
from ._eigsh import eigsh, lobpcg
from ._factor import FactorReport, IncompleteFactor, ic0, ilu0
from ._factorize import Factorization, FactorizationReport, Inertia, LogDeterminant
from ._failure import ConvergenceWarning
from ._gemv import gemv
from ._krylov import bicgstab, cg, gmres, minres
from ._least_squares import lsmr, lsqr
from ._lu import LuFactors, factorized, spilu, splu, spsolve
from ._modes import Eigenpairs, modes
from ._nested_dissection import nested_dissection
from ._place import gpu_available, release_gpu_memory
from ._result import LuReport, SolveResult, Strategy
from ._schur import SchurPreconditioner, schur
from ._solve import Solver, solve
from ._spgemm import SpgemmPlan, spgemm
from ._svds import svds
from ._triangular import TriangularSolver, spsolve_triangular
from ._tridiagonal import eigh_tridiagonal, eigvalsh_tridiagonal

__version__: str = _core.version()
__all__ = [
    "BatchFactorization",
    "BatchReport",
    "BlockArrays",
    "ConvergenceWarning",
    "Eigenpairs",
    "FactorReport",
    "Factorization",
    "FactorizationReport",
    "IncompleteFactor",
    "Inertia",
    "LogDeterminant",
    "LuFactors",
    "LuReport",
    "Multigrid",
    "MultigridReport",
    "SchurPreconditioner",
    "SolveResult",
    "Solver",
    "SpgemmPlan",
    "Strategy",
    "TriangularSolver",
    "amg",
    "bicgstab",
    "cg",
    "eigh_tridiagonal",
    "eigs",
    "eigsh",
    "eigvalsh_tridiagonal",
    "factorize",
    "factorized",
    "gemv",
    "gmres",
    "gpu_available",
    "ic0",
    "ilu0",
    "lobpcg",
    "lsmr",
    "lsqr",
    "minres",
    "mmread",
    "modes",
    "nested_dissection",
    "release_gpu_memory",
    "schur",
    "schur_complement",
    "solve",
    "spgemm",
    "spilu",
    "splu",
    "spsolve",
    "spsolve_triangular",
    "svds",
    "tobsr",
    "tocsc",
]
