#pragma once

#include "gpu/launch.cuh"

namespace trivet::gpu {

inline constexpr int cache_line_bytes = 128;

__device__ inline void prefetch_to_l2([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

__device__ inline void prefetch_to_l1([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
#endif
}

/// Of the cache lines that hold array[first] to array[end - 1], asks L2 for the one numbered `line`, if there is one.
template <class T>
__device__ void prefetch_line(const T* array, std::int64_t first, std::int64_t end, std::int64_t line) {
    if (const std::int64_t i = first + line * (cache_line_bytes / sizeof(T)); i < end) prefetch_to_l2(array + i);
}

}  // namespace trivet::gpu
