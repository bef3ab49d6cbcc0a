// The multifrontal method on a GPU.
#pragma once

#include "core/front/plan.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// A block of four warps holds a tile in its registers, or each warp a front of half its size.
template <class V>
inline constexpr int front_tile = sizeof(V) <= 8 ? 64 : 32;

template <class V>
core::front_grain grain_of(const backend& gpu) {
    // What a multiprocessor does in single precision in a fifth of a second.
    constexpr double flops_of_each = 5e10;
    return {.tile = front_tile<V>,
            .small_front = front_tile<V> / 2,
            .small_in_job = 4,
            .strip = 32,
            .subtree_threads = 0,
            .front_cost = 128,
            .update_cost = 1,
            .flop_cost = 0.01,
            .stage_flops = flops_of_each * gpu.limits().multiprocessors / gpu.limits().double_slowdown /
                           (core::is_complex<V> ? 4 : 1)};
}

/// Queues the jobs from `first` to `end`.
template <class V>
void queue_fronts(const backend& gpu, const core::factor_job<V>& job, std::int32_t first, std::int32_t end);

/// The same, from the last of them to the first.
template <class V>
void queue_fronts(const backend& gpu, const core::inversion_job<V>& job, std::int32_t first, std::int32_t end);

template <class V>
void substitute_fronts(const backend& gpu, core::substitution_job<V> job);

}  // namespace trivet::gpu
