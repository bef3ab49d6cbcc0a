// Applies a block to PETSc's vectors.
#pragma once

#include <petscvec.h>

#include "block.hpp"

namespace trivet::petsc {

/// `shares_gpu` says that PETSc keeps the block's vectors on the GPU that holds it. `inverse::adjoint` stands for
/// PETSc's transpose here, which does not conjugate.
PetscErrorCode apply_block(block& m, bool shares_gpu, Vec b, Vec x, inverse of);

}  // namespace trivet::petsc
