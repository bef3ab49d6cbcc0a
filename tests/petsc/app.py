"""An ordinary petsc4py program, which knows nothing of trivet."""

import sys

import petsc4py

petsc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402

n = 100
a = PETSc.Mat().createAIJ(n, nnz=3)
for i in range(*a.getOwnershipRange()):
    for j in range(max(i - 1, 0), min(i + 2, n)):
        a[i, j] = 3 if i == j else -1
a.assemble()
x, b = a.createVecs()
x.set(1)
a.mult(x, b)
ksp = PETSc.KSP().create()
ksp.setOperators(a)
ksp.setTolerances(rtol=1e-12)
ksp.setFromOptions()
ksp.solve(b, x)
PETSc.Sys.Print("error", (x - 1).norm())
