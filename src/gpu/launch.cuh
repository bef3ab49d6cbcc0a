// Launching kernels, and what every kernel knows of its place.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/scalar.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

inline constexpr int warp_size = 32;
inline constexpr unsigned full_warp = 0xffffffffU;

struct launch_shape {
    std::int64_t blocks;
    int threads;
    std::size_t shared_bytes = 0;
    /// The kernel starts with `follow_previous_kernel`, so its launch may overlap the end of the one before.
    bool overlaps = false;
};

#ifdef __CUDA_ARCH_LIST__
/// Every architecture of this build has programmatic dependent launch.
inline constexpr bool launches_can_overlap = std::min({__CUDA_ARCH_LIST__}) >= 900;
#endif

/// Waits until the previous kernel's results are visible, and lets the next one get ready.
__device__ inline void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Queues `kernel` on the context's stream. No blocks is no launch.
template <class... Parameters, class... Arguments>
void launch(const backend& gpu, void (*kernel)(Parameters...), launch_shape shape, Arguments&&... arguments) {
    if (shape.blocks == 0) return;
    if (shape.shared_bytes > 32 * 1024) {
        // Always the same ceiling, so that threads which launch one kernel with different sizes cannot undercut it.
        cudaFuncAttributes attributes{};
        check(cudaFuncGetAttributes(&attributes, kernel));
        const int ceiling = gpu.limits().shared_bytes - static_cast<int>(attributes.sharedSizeBytes);
        if (attributes.maxDynamicSharedSizeBytes != ceiling)
            check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, ceiling));
    }
    if (shape.blocks > INT32_MAX) check(cudaErrorInvalidConfiguration);
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(shape.blocks));
    config.blockDim = dim3(static_cast<unsigned>(shape.threads));
    config.dynamicSmemBytes = shape.shared_bytes;
    config.stream = gpu.stream();
#ifdef __CUDA_ARCH_LIST__
    cudaLaunchAttribute overlap{};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    config.attrs = &overlap;
    config.numAttrs = shape.overlaps && launches_can_overlap;
#endif
    check(cudaLaunchKernelEx(&config, kernel, static_cast<Arguments&&>(arguments)...));
}

/// Whole blocks that hold `count` threads.
inline launch_shape threads_for(std::int64_t count, int block = 256) { return {core::ceil_div(count, block), block}; }

__device__ inline std::int64_t thread_index() { return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % warp_size); }

extern __shared__ __align__(16) unsigned char dynamic_shared_bytes[];

/// The block's `shared_bytes`.
template <class T>
__device__ T* dynamic_shared() {
    return reinterpret_cast<T*>(dynamic_shared_bytes);
}

template <class Body>
__global__ void for_each_kernel(std::int64_t count, Body body) {
    if (const std::int64_t i = thread_index(); i < count) body(i);
}

/// Queues body(i), a __device__ lambda, for every i below `count`.
template <class Body>
void for_each(const backend& gpu, std::int64_t count, Body body) {
    launch(gpu, for_each_kernel<Body>, threads_for(count), count, body);
}

/// Past the multiprocessor's cache, which may hold an earlier state of the line.
template <class V>
__device__ V load_from_l2(const V* p) {
    if constexpr (core::is_complex<V>)
        return {__ldcg(&p->re), __ldcg(&p->im)};
    else
        return __ldcg(p);
}

template <class V>
__device__ V shuffle_xor(V value, int mask) {
    if constexpr (core::is_complex<V>)
        return {__shfl_xor_sync(full_warp, value.re, mask), __shfl_xor_sync(full_warp, value.im, mask)};
    else
        return __shfl_xor_sync(full_warp, value, mask);
}

template <class V>
__device__ V shuffle(V value, int lane) {
    if constexpr (core::is_complex<V>)
        return {__shfl_sync(full_warp, value.re, lane), __shfl_sync(full_warp, value.im, lane)};
    else
        return __shfl_sync(full_warp, value, lane);
}

template <class V>
__device__ V shuffle_down(V value, int by) {
    if constexpr (core::is_complex<V>)
        return {__shfl_down_sync(full_warp, value.re, by), __shfl_down_sync(full_warp, value.im, by)};
    else
        return __shfl_down_sync(full_warp, value, by);
}

/// The sum over each aligned group of `lanes` lanes, a power of two, in all of them. The whole warp calls it.
template <class V>
__device__ V sum_over_lanes(V value, int lanes = warp_size) {
    for (int step = lanes / 2; step > 0; step /= 2) value += shuffle_xor(value, step);
    return value;
}

}  // namespace trivet::gpu
