// Launching kernels, and what every kernel knows of its place.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/scalar.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

inline constexpr int warp_size = 32;
inline constexpr unsigned full_warp = 0xffffffffU;

/// For __launch_bounds__: `wanted`, or as many blocks of `threads` as a multiprocessor of the target holds.
constexpr int fitting_blocks([[maybe_unused]] int threads, int wanted) {
#ifdef __CUDA_ARCH__
    constexpr bool data_centre =
        __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000 || __CUDA_ARCH__ == 1030;
    return std::min(wanted, (data_centre ? 2048 : __CUDA_ARCH__ < 800 ? 1024 : 1536) / threads);
#else
    return wanted;
#endif
}

/// On a kernel with blocks of `threads`: leaves registers for `blocks` on a multiprocessor, or for all that fit there.
#define TRIVET_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads, ::trivet::gpu::fitting_blocks(threads, blocks))

/// Waits until the previous kernel's results are visible, and lets the next one get ready.
__device__ inline void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Queues `kernel` on the context's stream. No blocks is no launch. Every launch comes through here, and is held to the
/// limits of the device.
template <class... Parameters, class... Arguments>
void launch(const backend& gpu, void (*kernel)(Parameters...), launch_shape shape, Arguments&&... arguments) {
    if (shape.blocks == 0) return;
    shape = gpu.fit(reinterpret_cast<const void*>(kernel), shape);
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(shape.blocks));
    config.blockDim = dim3(static_cast<unsigned>(shape.threads));
    config.dynamicSmemBytes = shape.shared_bytes;
    config.stream = gpu.stream();
    cudaLaunchAttribute overlap{};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    config.attrs = &overlap;
    config.numAttrs = shape.overlaps;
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

/// The caches drop this line first.
template <class V>
__device__ V load_once(const V* p) {
    if constexpr (core::is_complex<V>)
        return {__ldcs(&p->re), __ldcs(&p->im)};
    else
        return __ldcs(p);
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

// From sm_80 on, each of the next four is one instruction on 32-bit integers.

/// The whole warp calls it, as it does the next two.
template <class Number>
__device__ Number min_over_lanes(Number value) {
#if __CUDA_ARCH__ >= 800
    if constexpr (std::is_integral_v<Number> && sizeof(Number) == 4)
        value = __reduce_min_sync(full_warp, value);
    else
#endif
        for (int step = warp_size / 2; step > 0; step /= 2) value = min(value, shuffle_xor(value, step));
    return value;
}

template <class Number>
__device__ Number max_over_lanes(Number value) {
#if __CUDA_ARCH__ >= 800
    if constexpr (std::is_integral_v<Number> && sizeof(Number) == 4)
        value = __reduce_max_sync(full_warp, value);
    else
#endif
        for (int step = warp_size / 2; step > 0; step /= 2) value = max(value, shuffle_xor(value, step));
    return value;
}

__device__ inline unsigned or_over_lanes(unsigned bits) {
#if __CUDA_ARCH__ >= 800
    return __reduce_or_sync(full_warp, bits);
#else
    for (int step = warp_size / 2; step > 0; step /= 2) bits |= shuffle_xor(bits, step);
    return bits;
#endif
}

/// The sum over the lanes in `peers`, which all call it.
__device__ inline int sum_over_peers(unsigned peers, int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(peers, value);
#else
    int sum = 0;
    for (unsigned rest = peers; rest; rest &= rest - 1) sum += __shfl_sync(peers, value, __ffs(rest) - 1);
    return sum;
#endif
}

}  // namespace trivet::gpu
