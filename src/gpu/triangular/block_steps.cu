// The steps that make a triangle of blocks one of numbers.
#include "core/triangular/block_steps.hpp"
#include "gpu/step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

TRIVET_GPU_STEP(expand_block_rows)
#define INSTANTIATE_INDEX(I) TRIVET_GPU_STEP(expand_blocks<I>)
TRIVET_FOR_EACH_INDEX(INSTANTIATE_INDEX)
#define INSTANTIATE_SCALAR(T) TRIVET_GPU_STEP(divide_sides<core::native<T>>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)
#define INSTANTIATE(T, I)                                     \
    TRIVET_GPU_STEP(take_diagonal_blocks<core::native<T>, I>) \
    TRIVET_GPU_STEP(divide_blocks<core::native<T>, I>)
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
