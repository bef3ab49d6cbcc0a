// A long row of ILU(0) or IC(0) as many tasks: one for each entry left of the diagonal, then one for the pivot, and
// then one for each entry of U. Each is an inner product, and waits only for the earlier entries that it really needs.
#pragma once

#include "core/factor/factor.hpp"
#include "core/row_step.hpp"
#include "core/triangular/triangle.hpp"
#include "gpu/launch.cuh"

namespace trivet::gpu {

/// 1 for a row that one warp eliminates.
template <class I>
__device__ std::int64_t tasks_in_row(const core::sorted_pattern<I>& a, factor_kind kind, std::int64_t row) {
    const std::int64_t entries = a.lower(row).size() + 1 + (kind == factor_kind::ilu0 ? a.upper(row).size() : 0);
    return entries > core::row_piece_length ? entries : 1;
}

/// `Team` is that of core/factor/factor.hpp, with `publish_entry` too. An entry over a zero pivot is left undivided,
/// and counts as zero.
template <class V, class I, class Team>
struct long_row {
    using run = typename core::sorted_pattern<I>::run;
    const core::factor_job<V, I>& job;
    /// For ILU(0): the rows above the diagonal in each column.
    core::dependencies columns;
    const Team& team;
    std::int64_t row;

    /// The whole warp calls it.
    __device__ void take(std::int64_t task) const {
        const run lower = job.a.lower(row);
        if (task == lower.size()) return find_pivot();
        const bool left = task < lower.size(), lu = job.kind == factor_kind::ilu0;
        const std::int64_t p = left ? lower.begin + task : job.a.upper(row).begin + (task - lower.size() - 1);
        const std::int64_t column = job.a.column(p);
        const run before{lower.begin, left ? p : lower.end};
        const V sum = lu ? times_column_of_u(before, column) : times_row_of_l(before, column);
        if (team.lane != 0) return;
        V entry = job.values[p] - sum;
        const V pivot = left ? team.pivot(column) : V{1};
        if (left && !(pivot == V{0})) entry = lu ? entry / pivot : core::scaled(entry, 1 / job.root(pivot));
        job.values[p] = entry;
        team.publish_entry(p, pivot == V{0} ? V{0} : entry);
    }

    __device__ void find_pivot() const {
        const bool stored = job.a.has_diagonal(row), lu = job.kind == factor_kind::ilu0;
        const V sum = lu ? times_column_of_u(job.a.lower(row), row) : times_row_of_l(job.a.lower(row), row);
        if (team.lane != 0) return;
        V pivot = 0;
        if (stored) {
            V& diagonal = job.values[job.a.middle[row]];
            pivot = lu ? job.boost(diagonal - sum) : V{core::real_part(diagonal - sum)};
            diagonal = lu ? pivot : V{job.root(pivot)};
        }
        team.publish(row, pivot, 0, 0);
    }

    __device__ V times_row_of_l(run own, std::int64_t other) const {
        return sum_over_common(
            own, job.a.lower(other), [&](std::int64_t q) { return job.a.column(q); },
            [&](std::int64_t q) { return core::conj(team.entry(q)); });
    }
    __device__ V times_column_of_u(run own, std::int64_t column) const {
        return sum_over_common(
            own, run{columns.offsets[column], columns.offsets[column + 1]},
            [&](std::int64_t q) { return std::int64_t{columns.columns[q]}; },
            [&](std::int64_t q) { return team.entry(job.a.find(job.a.upper(columns.columns[q]), column)); });
    }

    /// The sum of own entries times value(q), for the q in `other` whose index(q) is their column. The lanes share the
    /// shorter list, and each searches the longer one from where it last was.
    template <class Index, class Value>
    __device__ V sum_over_common(run own, run other, Index index, Value value) const {
        V sum = 0;
        const auto column = [&](std::int64_t p) { return job.a.column(p); };
        const auto match = [&](run few, auto key_of_few, run many, auto key_of_many, auto add) {
            for (std::int64_t p = few.begin + team.lane, q = many.begin; p < few.end; p += Team::lanes) {
                const std::int64_t key = key_of_few(p);
                q = core::first_not_near(q, many.end, [&](std::int64_t k) { return key_of_many(k) < key; });
                if (q < many.end && key_of_many(q) == key) add(p, q);
            }
        };
        if (own.size() <= other.size())
            match(own, column, other, index, [&](std::int64_t p, std::int64_t q) { sum += team.entry(p) * value(q); });
        else
            match(other, index, own, column, [&](std::int64_t q, std::int64_t p) { sum += team.entry(p) * value(q); });
        return team.sum(sum);
    }
};

}  // namespace trivet::gpu
