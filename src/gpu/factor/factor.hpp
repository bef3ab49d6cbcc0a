#pragma once

#include "core/factor/factor.hpp"
#include "core/triangular/triangle.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// The rows by level.
struct factor_schedule {
    buffer<std::uint32_t> rows;
};

template <class I>
factor_schedule schedule_factor(const backend& gpu, core::pattern<I> a);

template <class V, class I>
void factor_rows(const backend& gpu, factor_schedule& schedule, const core::factor_job<V, I>& job);

template <class V>
void find_pivots(const backend& gpu, core::dependencies lower, const core::diagonal_recurrence<V>& job);

}  // namespace trivet::gpu
