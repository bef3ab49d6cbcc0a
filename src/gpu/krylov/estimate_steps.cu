// The steps behind the estimate of the error.
#include "core/krylov/estimate_steps.hpp"
#include "gpu/row_step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_SCALAR(T)                        \
    TRIVET_GPU_STEP(weigh_residual<core::native<T>>) \
    TRIVET_GPU_STEP(scale_by_sizes<core::native<T>>) \
    TRIVET_GPU_STEP(keep_larger<core::native<T>>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)

#define INSTANTIATE_BOTH(T, I) TRIVET_GPU_ROW_STEP(survey_couplings<core::native<T>, I>)
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE_BOTH)

}  // namespace trivet::gpu
