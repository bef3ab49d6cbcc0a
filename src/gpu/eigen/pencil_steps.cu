// The steps that measure eigenpairs.
#include "core/eigen/pencil_steps.hpp"
#include "gpu/row_step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_SCALAR(T)                          \
    TRIVET_GPU_ROW_STEP(add_moduli<core::native<T>>)   \
    TRIVET_GPU_STEP(add_on_pattern<core::native<T>>)   \
    TRIVET_GPU_STEP(divide_by_roots<core::native<T>>)  \
    TRIVET_GPU_STEP(clear_empty_rows<core::native<T>>) \
    TRIVET_GPU_STEP(pencil_residuals<core::native<T>>) \
    TRIVET_GPU_STEP(pencil_magnitudes<core::native<T>>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)

}  // namespace trivet::gpu
