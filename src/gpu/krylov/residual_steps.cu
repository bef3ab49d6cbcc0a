// The steps that take the true residual.
#include "core/krylov/residual_steps.hpp"
#include "gpu/row_step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_SCALAR(T)                           \
    TRIVET_GPU_STEP(complete_residual<core::native<T>>) \
    TRIVET_GPU_STEP(clear_solved_rows<core::native<T>>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)

#define INSTANTIATE_BOTH(T, I)                             \
    TRIVET_GPU_ROW_STEP(take_residual<core::native<T>, I>) \
    TRIVET_GPU_ROW_STEP(take_precise_residual<core::native<T>, I>)
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE_BOTH)

}  // namespace trivet::gpu
