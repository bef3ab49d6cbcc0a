// The steps that read a sparse matrix.
#include "core/krylov/system_steps.hpp"
#include "gpu/step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_PATTERN(I)                     \
    TRIVET_GPU_STEP(copy_indices<I, std::int32_t>) \
    TRIVET_GPU_STEP(copy_indices<I, std::int64_t>) \
    TRIVET_GPU_STEP(select_entries<I>)             \
    TRIVET_GPU_STEP(find_middles<I>)               \
    TRIVET_GPU_STEP(list_coordinates<I>)           \
    TRIVET_GPU_STEP(find_triangle<I>)
TRIVET_FOR_EACH_INDEX(INSTANTIATE_PATTERN)

#define INSTANTIATE(T, I)                                 \
    TRIVET_GPU_STEP(gather_values<core::native<T>, I>)    \
    TRIVET_GPU_STEP(find_couplings<core::native<T>, I>)   \
    TRIVET_GPU_STEP(divide_by_pivots<core::native<T>, I>) \
    TRIVET_GPU_STEP(shifted_diagonal<core::native<T>, I>) \
    TRIVET_GPU_STEP(find_not_finite<core::native<T>, I>)  \
    TRIVET_GPU_STEP(survey_rows<core::native<T>, I>)      \
    TRIVET_GPU_STEP(scale_entries<core::native<T>, I>)
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
