// The steps of Lanczos.
#include "core/eigen/lanczos_steps.hpp"
#include "gpu/step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_SCALAR(T)                           \
    TRIVET_GPU_STEP(lanczos_norm<core::native<T>>)      \
    TRIVET_GPU_STEP(lanczos_normalise<core::native<T>>) \
    TRIVET_GPU_STEP(combine_product<core::native<T>>)   \
    TRIVET_GPU_STEP(spread_rows<core::native<T>>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)

}  // namespace trivet::gpu
