// The steps around an incomplete factorisation.
#include "core/factor/factor_steps.hpp"
#include "gpu/row_step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_SCALAR(T) TRIVET_GPU_STEP(judge_pivots<core::native<T>>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)

#define INSTANTIATE_INDEX(I)             \
    TRIVET_GPU_ROW_STEP(find_middles<I>) \
    TRIVET_GPU_STEP(list_coordinates<I>) \
    TRIVET_GPU_STEP(find_triangle<I>)
TRIVET_FOR_EACH_INDEX(INSTANTIATE_INDEX)

#define INSTANTIATE_BOTH(T, I)                                \
    TRIVET_GPU_STEP(find_couplings<core::native<T>, I>)       \
    TRIVET_GPU_STEP(divide_by_pivots<core::native<T>, I>)     \
    TRIVET_GPU_ROW_STEP(shifted_diagonal<core::native<T>, I>) \
    TRIVET_GPU_STEP(find_not_finite<core::native<T>, I>)
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE_BOTH)

}  // namespace trivet::gpu
