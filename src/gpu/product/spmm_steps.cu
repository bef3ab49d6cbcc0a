// A sparse matrix times a block of vectors.
#include "core/product/spmm_steps.hpp"
#include "gpu/step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE(T, I)                                     \
    TRIVET_GPU_STEP(multiply_block<core::native<T>, I, true>) \
    TRIVET_GPU_STEP(multiply_block<core::native<T>, I, false>)
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
