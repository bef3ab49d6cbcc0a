#pragma once

#include "core/factor/block_factor.hpp"
#include "core/triangular/triangle.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// The rows by level.
struct factor_schedule {
    buffer<std::uint32_t> rows;
    /// Where each row's tasks start, in that order, and their number. Empty if every row is one task.
    buffer<std::int64_t> first_tasks;
    std::int64_t tasks;
    /// The rows that store an entry in each column, above the diagonal. Only ILU(0) of long rows needs them.
    buffer<std::int64_t> column_offsets;
    buffer<std::int32_t> column_rows;
    /// The most entries in a row, and on one side of its diagonal.
    std::int64_t longest_row = 0, longest_side = 0;
};

template <class I>
factor_schedule schedule_factor(const backend& gpu, core::sorted_pattern<I> a, factor_kind kind);

template <class V, class I>
void factor_rows(const backend& gpu, factor_schedule& schedule, const core::factor_job<V, I>& job);
template <class V, class I>
void factor_rows(const backend& gpu, factor_schedule& schedule, const core::block_factor_job<V, I>& job);

template <class V>
void find_pivots(const backend& gpu, core::dependencies lower, const core::diagonal_recurrence<V>& job);

}  // namespace trivet::gpu
