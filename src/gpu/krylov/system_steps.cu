// The steps that start a method, and change its variables.
#include "core/krylov/state.hpp"
#include "core/krylov/system_steps.hpp"
#include "gpu/step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

#define INSTANTIATE_SCALAR(T)                         \
    TRIVET_GPU_STEP(krylov_start<core::native<T>>)    \
    TRIVET_GPU_STEP(fill_with_noise<core::native<T>>) \
    TRIVET_GPU_STEP(add_scaled<core::native<T>>)      \
    TRIVET_GPU_STEP(divide_values<core::native<T>>)   \
    TRIVET_GPU_STEP(enter_system<core::native<T>>)    \
    TRIVET_GPU_STEP(leave_system<core::native<T>>)    \
    TRIVET_GPU_STEP(scale_by_pivots<core::native<T>>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)

#define INSTANTIATE_BOTH(T, I) TRIVET_GPU_STEP(scale_entries<core::native<T>, I>)
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE_BOTH)

}  // namespace trivet::gpu
