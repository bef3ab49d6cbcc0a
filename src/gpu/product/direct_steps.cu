// Sparse products on a caller's own arrays.
#include "core/product/spmv.hpp"
#include "gpu/row_step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE(T, I)                                                    \
    TRIVET_GPU_ROW_STEP(multiply_rows<core::native<T>, I, core::pattern<I>>) \
    TRIVET_GPU_ROW_STEP(multiply_rows<core::native<T>, I, core::scalar_rows<I>>)
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
