// The steps of MINRES.
#include "core/krylov/minres_steps.hpp"
#include "gpu/step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_SCALAR(T)                        \
    TRIVET_GPU_STEP(minres_start<core::native<T>>)   \
    TRIVET_GPU_STEP(minres_lanczos<core::native<T>>) \
    TRIVET_GPU_STEP(minres_update<core::native<T>>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)

}  // namespace trivet::gpu
