// The steps of BiCGStab.
#include "core/krylov/bicgstab_steps.hpp"
#include "gpu/step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_SCALAR(T)                           \
    TRIVET_GPU_STEP(bicgstab_start<core::native<T>>)    \
    TRIVET_GPU_STEP(bicgstab_half<core::native<T>>)     \
    TRIVET_GPU_STEP(bicgstab_residual<core::native<T>>) \
    TRIVET_GPU_STEP(bicgstab_direction<core::native<T>>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)

}  // namespace trivet::gpu
