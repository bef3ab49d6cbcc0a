#pragma once

#include <optional>

#include "core/factor/factor.hpp"
#include "cpu/triangular/trsv.hpp"

namespace trivet::cpu {

/// The tasks of substitution with the lower triangle; none for one thread.
struct factor_schedule {
    std::optional<trsv_schedule> tasks;
};

template <class I>
factor_schedule schedule_factor(const backend& cpu, core::sorted_pattern<I> a, factor_kind kind);

template <class V, class I>
void factor_rows(const backend& cpu, factor_schedule& schedule, const core::factor_job<V, I>& job);

template <class V>
void find_pivots(const backend& cpu, core::dependencies lower, const core::diagonal_recurrence<V>& job);

}  // namespace trivet::cpu
