// The steps of GMRES.
#include "core/krylov/gmres_steps.hpp"
#include "gpu/step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_SCALAR(T)                         \
    TRIVET_GPU_STEP(gmres_column<core::native<T>>)    \
    TRIVET_GPU_STEP(gmres_normalise<core::native<T>>) \
    TRIVET_GPU_STEP(gmres_coefficients<core::native<T>>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)

}  // namespace trivet::gpu
