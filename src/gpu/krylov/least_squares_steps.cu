// The steps of LSQR and LSMR.
#include "core/krylov/least_squares_steps.hpp"
#include "gpu/step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_SCALAR(T)                          \
    TRIVET_GPU_STEP(bidiagonal_left<core::native<T>>)  \
    TRIVET_GPU_STEP(bidiagonal_right<core::native<T>>) \
    TRIVET_GPU_STEP(least_squares_update<core::native<T>>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)

}  // namespace trivet::gpu
