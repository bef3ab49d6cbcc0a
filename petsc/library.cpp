#include "library.hpp"

#include "device.hpp"

namespace trivet::petsc {

/// PETSc makes this name from that of the library's file.
extern "C" [[gnu::visibility("default")]] PetscErrorCode PetscDLLibraryRegister_trivet_petsc() {
    PetscFunctionBegin;
    PetscCall(locate_rank());
    PetscCall(register_preconditioner());
    PetscCall(register_factor_package());
    PetscFunctionReturn(success);
}

}  // namespace trivet::petsc
