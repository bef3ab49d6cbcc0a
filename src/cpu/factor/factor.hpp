#pragma once

#include <optional>

#include "core/factor/block_factor.hpp"
#include "cpu/triangular/trsv.hpp"

namespace trivet::cpu {

/// The tasks of substitution with the lower triangle; none for one thread.
struct factor_schedule {
    std::optional<trsv_schedule> tasks;
};

template <class I>
factor_schedule schedule_factor(const backend& cpu, core::sorted_pattern<I> a, factor_kind kind);

/// Of a `core::factor_job` or a `core::block_factor_job`.
template <class Job>
void factor_rows(const backend& cpu, factor_schedule& schedule, const Job& job);

template <class V>
void find_pivots(const backend& cpu, core::dependencies lower, const core::diagonal_recurrence<V>& job);

}  // namespace trivet::cpu
