// One row of ILU(0) or IC(0), by a team of lanes: a warp on a GPU, and one thread on a CPU.
//
// A team has `lane` and `lanes`; `sync` and `sum` over its lanes; `pivot(k)` and `entry(position)`, which wait for the
// results of an earlier row; and `publish`, which hands on this row's.
#pragma once

#include "core/search.hpp"
#include "core/step.hpp"
#include "trivet/factor.hpp"

namespace trivet::core {

/// A pattern whose rows are sorted and free of duplicates.
template <class I>
struct sorted_pattern : pattern<I> {
    /// The position of each row's first entry that is not left of the diagonal.
    const I* middle;

    struct run {
        std::int64_t begin, end;
        TRIVET_HD std::int64_t size() const { return end - begin; }
    };

    TRIVET_HD bool has_diagonal(std::int64_t row) const {
        return middle[row] < this->end(row) && this->column(middle[row]) == row;
    }
    TRIVET_HD run lower(std::int64_t row) const { return {this->begin(row), middle[row]}; }
    TRIVET_HD run upper(std::int64_t row) const { return {middle[row] + has_diagonal(row), this->end(row)}; }
    /// The position of column j in `among`, or -1.
    TRIVET_HD std::int64_t find(run among, std::int64_t j) const {
        const std::int64_t k = first_not(among.begin, among.end, [&](std::int64_t p) { return this->column(p) < j; });
        return k < among.end && this->column(k) == j ? k : -1;
    }

    /// Calls visit(p, q) for this lane's share of the positions in `a` and in `b` that have the same column.
    template <class Visit>
    TRIVET_HD void for_common(run a, run b, int lane, int lanes, Visit visit) const {
        const bool a_shorter = a.size() < b.size();
        const run few = a_shorter ? a : b, many = a_shorter ? b : a;
        if (lanes == 1 && many.size() < 8 * few.size()) {
            for (std::int64_t p = a.begin, q = b.begin; p < a.end && q < b.end;) {
                const I left = this->indices[p], right = this->indices[q];
                if (left == right) visit(p, q);
                p += left <= right, q += right <= left;
            }
            return;
        }
        for (std::int64_t p = few.begin + lane; p < few.end; p += lanes)
            if (const std::int64_t q = find(many, this->column(p)); q >= 0) visit(a_shorter ? p : q, a_shorter ? q : p);
    }
};

/// Replaces pivots of modulus at most `tolerance` by `value`, as rocSPARSE's csrilu0 can.
template <class V>
struct pivot_boost {
    double tolerance = -1;
    V value = 0;

    TRIVET_HD V operator()(V pivot) const { return tolerance >= 0 && abs(pivot) <= tolerance ? value : pivot; }
};

/// A row's pivot is u_ii, or for IC(0) the number whose modulus is l_ii squared. A missing diagonal entry gives 0.
/// Elimination stops in a row that meets a zero pivot.
template <class V, class I>
struct factor_job {
    sorted_pattern<I> a;
    factor_kind kind;
    V* values;
    V* pivots;
    pivot_boost<V> boost;

    TRIVET_HD static real<V> root(V pivot) { return std::sqrt(std::abs(real_part(pivot))); }

    template <class Team>
    TRIVET_HD void lu_row(std::int64_t row, const Team& team) const {
        const std::int64_t end = a.end(row), middle = a.middle[row];
        for (std::int64_t p = a.begin(row); p < middle; ++p) {
            const std::int64_t k = a.column(p);
            const auto above = a.upper(k);
            const V entry = values[p], pivot = team.pivot(k);
            if (pivot == V{0}) break;
            const V multiplier = entry / pivot;
            a.for_common({p + 1, end}, above, team.lane, team.lanes,
                         [&](std::int64_t own, std::int64_t other) { values[own] -= multiplier * team.entry(other); });
            team.sync();
            if (team.lane == 0) values[p] = multiplier;
        }
        const bool stored = a.has_diagonal(row);
        const V pivot = stored ? boost(values[middle]) : V{0};
        team.publish(row, pivot, middle + stored, end);
        team.sync();
        if (stored && team.lane == 0) values[middle] = pivot;
    }

    template <class Team>
    TRIVET_HD void cholesky_row(std::int64_t row, const Team& team) const {
        const std::int64_t begin = a.begin(row), middle = a.middle[row];
        const bool stored = a.has_diagonal(row);
        real<V> pivot = stored ? real_part(values[middle]) : 0;
        for (std::int64_t p = begin; p < middle; ++p) {
            const std::int64_t k = a.column(p);
            const auto before = a.lower(k);
            const V entry = values[p], earlier_pivot = team.pivot(k);
            if (earlier_pivot == V{0}) break;
            V sum = 0;
            a.for_common({begin, p}, before, team.lane, team.lanes,
                         [&](std::int64_t own, std::int64_t other) { sum += values[own] * conj(team.entry(other)); });
            const V factor = scaled(entry - team.sum(sum), 1 / root(earlier_pivot));
            pivot -= real_part(factor * conj(factor));
            team.sync();
            if (team.lane == 0) values[p] = factor;
            team.sync();
        }
        team.publish(row, stored ? pivot : 0, begin, middle);
        team.sync();
        if (stored && team.lane == 0) values[middle] = root(pivot);
    }

    template <class Team>
    TRIVET_HD void operator()(std::int64_t row, const Team& team) const {
        kind == factor_kind::ilu0 ? lu_row(row, team) : cholesky_row(row, team);
    }
};

/// The pivots of a factorisation that changes only the diagonal: d_i = a_ii - sum over k < i of a_ik a_ki / d_k. That
/// is ILU(0) or IC(0) itself where the graph has no triangles. Source: Meijerink and van der Vorst, Math. Comp. 31,
/// 1977.
template <class V>
struct diagonal_recurrence {
    const V* couplings;  ///< a_ik a_ki, for each entry of the lower triangle
    V* pivots;           ///< a_ii, and then d_i
    bool cholesky = false;
    pivot_boost<V> boost = {};

    /// Returns the factor by which later rows multiply their couplings.
    TRIVET_HD V settle(std::int64_t row, V sum) const {
        const V pivot = pivots[row] = cholesky ? V{real_part(sum)} : boost(sum);
        return V{1} / (cholesky ? V{abs1(pivot)} : pivot);
    }
};

}  // namespace trivet::core
