// CUDA's keywords, and device functions that sm_75 has, for a host compiler. Grids and blocks are one-dimensional.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>
#include <utility>

#define TRIVET_SIMULATOR
#define __CUDA_ARCH_LIST__ 750
#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ thread_local
#define __align__(bytes) __attribute__((aligned(bytes)))

struct dim3 {
    unsigned x;
    constexpr dim3(unsigned size = 1) : x(size) {}
};
extern thread_local constinit dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace simulator {

inline constexpr std::size_t shared_bytes = 227 * 1024;

/// Runs the blocks one after another, each thread of a block on a fibre of its own.
void run(unsigned blocks, unsigned threads, std::size_t dynamic_shared_bytes, const std::function<void()>& kernel);

/// What one lane gets from the values of all lanes in `mask`.
using combiner = std::uint64_t (*)(const std::uint64_t* values, unsigned mask, std::uint64_t argument);
std::uint64_t meet_in_warp(unsigned mask, std::uint64_t value, combiner combine, std::uint64_t argument = 0);
/// Returns how many threads passed true.
int meet_in_block(bool vote);
void yield();

template <class T>
std::uint64_t bits_of(T value) {
    static_assert(sizeof(T) <= 8);
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof(T));
    return bits;
}

template <class T>
T read_lane(unsigned mask, T value, int lane) {
    const combiner pick = [](const std::uint64_t* values, unsigned, std::uint64_t from) { return values[from]; };
    const std::uint64_t bits = meet_in_warp(mask, bits_of(value), pick, lane);
    std::memcpy(&value, &bits, sizeof(T));
    return value;
}

inline unsigned lanes_holding(unsigned mask, std::uint64_t value, std::uint64_t wanted) {
    const combiner match = [](const std::uint64_t* values, unsigned members, std::uint64_t bits) {
        std::uint64_t lanes = 0;
        for (int l = 0; l < 32; ++l) lanes |= std::uint64_t{values[l] == bits} << l;
        return lanes & members;
    };
    return static_cast<unsigned>(meet_in_warp(mask, value, match, wanted));
}

inline int lane() { return static_cast<int>(threadIdx.x % 32); }

template <class T>
using same = std::type_identity_t<T>;

template <class T, int N>
struct alignas(N * sizeof(T) < 16 ? N * sizeof(T) : 16) pack;
template <class T>
struct alignas(2 * sizeof(T)) pack<T, 2> {
    T x, y;
};
template <class T>
struct alignas(4 * sizeof(T)) pack<T, 4> {
    T x, y, z, w;
};

}  // namespace simulator

using int2 = simulator::pack<int, 2>;
using int4 = simulator::pack<int, 4>;
using uint2 = simulator::pack<unsigned, 2>;
using uint4 = simulator::pack<unsigned, 4>;
using float2 = simulator::pack<float, 2>;
using float4 = simulator::pack<float, 4>;
using double2 = simulator::pack<double, 2>;

// clang-format off
template <class T> T min(T a, T b) { return b < a ? b : a; }
template <class T> T max(T a, T b) { return a < b ? b : a; }

inline void __syncthreads() { simulator::meet_in_block(false); }
inline int __syncthreads_count(int vote) { return simulator::meet_in_block(vote != 0); }
inline int __syncthreads_or(int vote) { return simulator::meet_in_block(vote != 0) > 0; }
inline int __syncthreads_and(int vote) { return simulator::meet_in_block(vote == 0) == 0; }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __nanosleep(unsigned) { simulator::yield(); }

inline unsigned __ballot_sync(unsigned mask, int vote) { return simulator::lanes_holding(mask, vote != 0, 1); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
inline void __syncwarp(unsigned mask = ~0U) { simulator::read_lane(mask, 0, 0); }
template <class T> unsigned __match_any_sync(unsigned mask, T v) {
    return simulator::lanes_holding(mask, simulator::bits_of(v), simulator::bits_of(v));
}
template <class T> T __shfl_sync(unsigned mask, T v, int from, int width = 32) {
    return simulator::read_lane(mask, v, (simulator::lane() & -width) | (from & (width - 1)));
}
template <class T> T __shfl_xor_sync(unsigned mask, T v, int bits) {
    return simulator::read_lane(mask, v, simulator::lane() ^ bits);
}
template <class T> T __shfl_up_sync(unsigned mask, T v, int by, int width = 32) {
    return simulator::read_lane(mask, v, simulator::lane() - (simulator::lane() % width >= by ? by : 0));
}
template <class T> T __shfl_down_sync(unsigned mask, T v, int by, int width = 32) {
    return simulator::read_lane(mask, v, simulator::lane() + (simulator::lane() % width + by < width ? by : 0));
}

template <class T> T atomicExch(T* p, simulator::same<T> v) { return std::exchange(*p, v); }
template <class T> T atomicAdd(T* p, simulator::same<T> v) { return std::exchange(*p, *p + v); }
template <class T> T atomicSub(T* p, simulator::same<T> v) { return std::exchange(*p, *p - v); }
template <class T> T atomicOr(T* p, simulator::same<T> v) { return std::exchange(*p, *p | v); }
template <class T> T atomicMin(T* p, simulator::same<T> v) { return std::exchange(*p, min(*p, v)); }
template <class T> T atomicMax(T* p, simulator::same<T> v) { return std::exchange(*p, max(*p, v)); }
inline unsigned atomicInc(unsigned* p, unsigned last) { return std::exchange(*p, *p >= last ? 0 : *p + 1); }
template <class T> T atomicCAS(T* p, simulator::same<T> expected, simulator::same<T> v) {
    return std::exchange(*p, *p == expected ? v : *p);
}

template <class T> T __ldg(const T* p) { return *p; }
template <class T> T __ldcg(const T* p) { return *p; }
template <class T> T __ldcs(const T* p) { return *p; }
template <class T> void __stcs(T* p, simulator::same<T> v) { *p = v; }

inline int __popc(unsigned v) { return std::popcount(v); }
inline int __popcll(unsigned long long v) { return std::popcount(v); }
inline int __clz(unsigned v) { return std::countl_zero(v); }
inline int __ffs(unsigned v) { return v ? std::countr_zero(v) + 1 : 0; }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>(std::uint64_t{a} * b >> 32); }
inline long long __double_as_longlong(double v) { return std::bit_cast<long long>(v); }
inline double __longlong_as_double(long long v) { return std::bit_cast<double>(v); }
inline unsigned __float_as_uint(float v) { return std::bit_cast<unsigned>(v); }
inline float __uint_as_float(unsigned v) { return std::bit_cast<float>(v); }
// clang-format on
