// The steps of the product of two sparse matrices.
#include "core/product/spgemm_steps.hpp"

#include "gpu/team.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_INDEX(I)                \
    TRIVET_GPU_TEAM_STEP(count_products<I>) \
    TRIVET_GPU_TEAM_STEP(find_unsorted<I>)  \
    TRIVET_GPU_STEP(total_lengths<I>)
TRIVET_FOR_EACH_INDEX(INSTANTIATE_INDEX)

#define INSTANTIATE(T, I)                                                                    \
    TRIVET_GPU_TEAM_STEP(add_products<core::native<T>, core::native<T>, core::native<T>, I>) \
    TRIVET_GPU_TEAM_STEP(close_up_rows<core::native<T>, I>)
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
