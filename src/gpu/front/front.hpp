// The multifrontal method on a GPU.
#pragma once

#include <span>

#include "core/front/plan.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// A block of four warps holds a tile in 33 kB of shared memory, or each warp a front of half its size.
template <class V>
inline constexpr int front_tile = sizeof(V) <= 8 ? 64 : 32;

template <class V>
inline constexpr core::front_grain front_grain{.tile = front_tile<V>,
                                               .small_front = front_tile<V> / 2,
                                               .small_in_job = 4,
                                               .strip = 32,
                                               .subtree_threads = 0,
                                               .front_cost = 256,
                                               .update_cost = 1,
                                               .flop_cost = 0.01};

/// Queues the jobs, in a launch from each of `stages` to the next. With a monitor it waits and reports between them.
template <class V>
void factor_fronts(const backend& gpu, const core::factor_job<V>& job, std::span<const std::int32_t> stages);

template <class V>
void substitute_fronts(const backend& gpu, const core::substitution_job<V>& job);

}  // namespace trivet::gpu
