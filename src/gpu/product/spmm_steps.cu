// A sparse matrix times a block of vectors.
#include "core/product/spmm_steps.hpp"
#include "gpu/step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_SCALAR(T) \
    TRIVET_GPU_STEP(make_packets<core::native<T>, core::multiply_block<core::native<T>, int, true>::width>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)
#define INSTANTIATE(T, I)                                     \
    TRIVET_GPU_STEP(multiply_block<core::native<T>, I, true>) \
    TRIVET_GPU_STEP(multiply_block<core::native<T>, I, false>)
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
