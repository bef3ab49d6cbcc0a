// What the threads of a warp or a block do together in the conversions.
#pragma once

#include "core/convert/duplicates.hpp"
#include "gpu/launch.cuh"

namespace trivet::gpu {

/// 2^32 over the golden ratio, which as a factor spreads consecutive keys evenly over a hash table.
constexpr unsigned golden_ratio = 0x9e3779b9;

__device__ inline int warp_index() { return static_cast<int>(threadIdx.x / warp_size); }
__device__ inline unsigned lanes_below() { return (1U << lane_index()) - 1; }

/// Starts to bring a cache line into L2, without holding a register for it.
__device__ inline void prefetch([[maybe_unused]] const void* address) {
#ifndef TRIVET_SIMULATOR
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
}

/// Starts a copy from global to shared memory, if it is wanted. It passes through no register.
template <class Word>
__device__ void start_copy(Word* to, const Word* from, bool wanted) {
#if __CUDA_ARCH__ >= 800
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
    asm volatile("{ .reg .pred go; setp.ne.u32 go, %3, 0; @go cp.async.ca.shared.global [%0], [%1], %2; }"
                 :
                 : "r"(address), "l"(from), "n"(sizeof(Word)), "r"(unsigned{wanted}));
#else
    if (wanted) *to = *from;
#endif
}

/// Waits for this thread's copies.
__device__ inline void finish_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" : : : "memory");
#endif
}

/// Hides from the compiler that `value` is unchanged. It would otherwise keep all that was computed from it, such as an
/// address for each item, in registers that do not exist.
template <class Small>
__device__ void forget([[maybe_unused]] Small& value) {
#ifndef TRIVET_SIMULATOR
    asm volatile("" : "+r"(value));
#endif
}

/// The sum over this lane and those below it.
template <class I>
__device__ I sum_through_lane(I value) {
    for (int step = 1; step < warp_size; step *= 2) {
        const I lower = __shfl_up_sync(full_warp, value, step);
        if (lane_index() >= step) value += lower;
    }
    return value;
}

template <class I>
struct block_sums {
    I before;  ///< over the threads below this one
    I total;
};

/// The whole block, of whole warps, calls it. It passes two barriers.
template <class I>
__device__ block_sums<I> sum_over_block(I value) {
    __shared__ I of_warp[warp_size];
    const I through = sum_through_lane(value);
    __syncthreads();
    if (lane_index() == warp_size - 1) of_warp[warp_index()] = through;
    __syncthreads();
    const I other = lane_index() < static_cast<int>(blockDim.x / warp_size) ? of_warp[lane_index()] : 0;
    return {through - value + sum_over_lanes<I>(lane_index() < warp_index() ? other : 0), sum_over_lanes(other)};
}

/// Sets rows[i] to the last row, from `low` to `high`, that starts at position(i) or earlier. The searches run in step,
/// so that their loads overlap.
template <int Items, class Row, class I, class Position>
__device__ void find_rows(const I* starts, Row low, Row high, Position position, Row (&rows)[Items]) {
#pragma unroll
    for (int i = 0; i < Items; ++i) rows[i] = low;
    for (Row candidates = high - low + 1; candidates > 1; candidates -= candidates / 2) {
#pragma unroll
        for (int i = 0; i < Items; ++i)
            if (starts[rows[i] + candidates / 2] <= position(i)) rows[i] += candidates / 2;
    }
}

/// The same for a warp whose positions lie from `first` to `last`: it narrows the search to their rows beforehand.
template <int Items, class Row, class I, class Position>
__device__ void find_rows(const I* starts, Row low, Row high, I first, I last, Position position, Row (&rows)[Items]) {
    Row bound[1];
    find_rows(
        starts, low, high, [&](int) { return lane_index() == 0 ? first : last; }, bound);
    find_rows(starts, shuffle(bound[0], 0), shuffle(bound[0], 1), position, rows);
}

/// A warp combines values[k], for k from `begin` to `end` in turn, into *place(k); a null place drops the entry.
template <class V, class Place>
__device__ void combine_row(const V* values, std::int64_t begin, std::int64_t end, duplicates rule, Place place) {
    for (std::int64_t k = begin + lane_index(); k < end; k += warp_size)
        if (V* held = place(k)) *held = core::vacant<V>();
    for (std::int64_t first = begin; first < end; first += warp_size) {
        __syncwarp();
        V* held = first + lane_index() < end ? place(first + lane_index()) : nullptr;
        unsigned alike = __match_any_sync(full_warp, reinterpret_cast<unsigned long long>(held));
        if (!held || (alike & lanes_below())) continue;
        V value = *held;
        for (; alike; alike &= alike - 1) value = core::combine(value, values[first + __ffs(alike) - 1], rule);
        *held = value;
    }
}

}  // namespace trivet::gpu
