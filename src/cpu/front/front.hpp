// The multifrontal method on CPU threads.
#pragma once

#include <span>

#include "core/front/plan.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

/// A tile and both its operands stay in a megabyte of cache, and it is a whole number of register blocks.
template <class V>
inline constexpr int front_tile = sizeof(V) <= 8 ? 240 : 144;

template <class V>
core::front_grain grain_of(const backend& cpu) {
    return {.tile = front_tile<V>,
            .small_front = 0,
            .small_in_job = 1,
            .strip = front_tile<V>,
            .subtree_threads = cpu.threads(),
            .front_cost = 20,
            .update_cost = 0.7,
            .flop_cost = 0.02};
}

/// Runs all the jobs, and reports to the monitor meanwhile. `stages` is for a GPU.
template <class V>
void factor_fronts(const backend& cpu, const core::factor_job<V>& job, std::span<const std::int32_t> stages);

/// The same, from the last job to the first.
template <class V>
void invert_fronts(const backend& cpu, const core::inversion_job<V>& job, std::span<const std::int32_t> stages);

template <class V>
void substitute_fronts(const backend& cpu, const core::substitution_job<V>& job);

}  // namespace trivet::cpu
