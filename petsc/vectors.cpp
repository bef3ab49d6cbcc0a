#include "vectors.hpp"

#include "matrix.hpp"

namespace trivet::petsc {
namespace {

PetscErrorCode is_on_gpu(Vec v, bool* on_gpu) {
    PetscBool cuda, bound_to_cpu;
    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompareAny(object(v), &cuda, VECSEQCUDA, VECMPICUDA, ""));
    PetscCall(VecBoundToCPU(v, &bound_to_cpu));
    *on_gpu = cuda && !bound_to_cpu;
    PetscFunctionReturn(success);
}

PetscErrorCode apply_to_arrays(block& m, bool shares_gpu, Vec b, Vec x, inverse of) {
    const PetscScalar* in;
    PetscScalar* out;
    bool b_on_gpu = false, x_on_gpu = false;

    PetscFunctionBegin;
    PetscCall(is_on_gpu(b, &b_on_gpu));
    PetscCall(is_on_gpu(x, &x_on_gpu));
    const bool in_place = shares_gpu && b_on_gpu && x_on_gpu;
    PetscCall(in_place ? VecGetArrayReadAndMemType(b, &in, nullptr) : VecGetArrayRead(b, &in));
    PetscCall(in_place ? VecGetArrayWriteAndMemType(x, &out, nullptr) : VecGetArrayWrite(x, &out));
    if (in_place) PetscCall(wait_for_petsc());
    const PetscErrorCode outcome = guarded([&] { m.apply(in, out, in_place, of); });
    PetscCall(in_place ? VecRestoreArrayWriteAndMemType(x, &out) : VecRestoreArrayWrite(x, &out));
    PetscCall(in_place ? VecRestoreArrayReadAndMemType(b, &in) : VecRestoreArrayRead(b, &in));
    PetscCall(outcome);
    PetscFunctionReturn(success);
}

}  // namespace

PetscErrorCode apply_block(block& m, bool shares_gpu, Vec b, Vec x, inverse of) {
    Vec conjugate;
    PetscFunctionBegin;
    if (of != inverse::adjoint || !PetscDefined(USE_COMPLEX))
        PetscFunctionReturn(apply_to_arrays(m, shares_gpu, b, x, of));
    PetscCall(VecDuplicate(b, &conjugate));
    PetscCall(VecCopy(b, conjugate));
    PetscCall(VecConjugate(conjugate));
    PetscCall(apply_to_arrays(m, shares_gpu, conjugate, x, of));
    PetscCall(VecDestroy(&conjugate));
    PetscCall(VecConjugate(x));
    PetscFunctionReturn(success);
}

}  // namespace trivet::petsc
