// What PETSc registers when it loads this library.
#pragma once

#include <petscsys.h>

namespace trivet::petsc {

PetscErrorCode register_preconditioner();
PetscErrorCode register_factor_package();

}  // namespace trivet::petsc
