// The steps of CG.
#include "core/krylov/cg_steps.hpp"
#include "gpu/step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_SCALAR(T)                     \
    TRIVET_GPU_STEP(cg_residual<core::native<T>>) \
    TRIVET_GPU_STEP(cg_direction<core::native<T>>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)

}  // namespace trivet::gpu
