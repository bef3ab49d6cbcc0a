"""An ordinary slepc4py program, which knows nothing of trivet. It prints eigenvalues of a string."""

import sys

import slepc4py

slepc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402
from slepc4py import SLEPc  # noqa: E402

n = 200
a = PETSc.Mat().createAIJ(n, nnz=3)
for i in range(*a.getOwnershipRange()):
    for j in range(max(i - 1, 0), min(i + 2, n)):
        a[i, j] = 2 if i == j else -1
a.assemble()
a.setOption(PETSc.Mat.Option.HERMITIAN, True)
eps = SLEPc.EPS().create()
eps.setOperators(a)
eps.setProblemType(SLEPc.EPS.ProblemType.HEP)
eps.setFromOptions()
eps.solve()
for k in range(eps.getConverged()):
    PETSc.Sys.Print("eigenvalue", eps.getEigenvalue(k).real)
