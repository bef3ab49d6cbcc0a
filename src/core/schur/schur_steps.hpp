// Steps that split a saddle-point matrix into [F G; D E], and approximate its Schur complement.
#pragma once

#include "core/factor/factor_steps.hpp"
#include "core/team.hpp"

namespace trivet::core::schur {

/// How many diagonal entries are zero, and how many have a real part of each sign; and the other entries in the
/// rows of each sign.
struct diagonal_signs {
    enum : int { zero, positive, negative, beside_positive, beside_negative, count };
    double of[count];
};

template <class V, class I>
struct count_signs {
    static constexpr int sums = diagonal_signs::count, blocks = 4;
    sorted_pattern<I> a;
    const V* values;
    diagonal_signs* result;

    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        const V d = values[a.middle[i]];
        const auto others = static_cast<double>(a.end(i) - a.begin(i) - 1);
        totals[diagonal_signs::zero] += d == V{0};
        totals[diagonal_signs::positive] += real_part(d) > 0;
        totals[diagonal_signs::negative] += real_part(d) < 0;
        totals[diagonal_signs::beside_positive] += real_part(d) > 0 ? others : 0;
        totals[diagonal_signs::beside_negative] += real_part(d) < 0 ? others : 0;
    }
    TRIVET_HD void finish(const double* totals) const {
        for (int s = 0; s < sums; ++s) result->of[s] = totals[s];
    }
};

/// Marks the rows whose diagonal entry has the opposite of `sign`, or no more than `share` of the row's largest entry.
template <class V, class I>
struct mark_by_diagonal {
    sorted_pattern<I> a;
    const V* values;
    real<V> sign, share;
    std::int32_t* marks;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t i, Team team) const {
        real<V> largest = 0;
        if (share > 0)
            team.each(a.begin(i), a.end(i), [&](std::int64_t k) { largest = std::max(largest, abs1(values[k])); });
        largest = team.max(largest);
        const V d = values[a.middle[i]];
        if (team.leads()) marks[i] = sign * real_part(d) < 0 || abs1(d) <= share * largest;
    }
};

template <class V, class I>
struct indicate_zero_diagonal {
    sorted_pattern<I> a;
    const V* values;
    V* indicator;

    TRIVET_HD void operator()(std::int64_t i) const { indicator[i] = V(abs1(values[a.middle[i]]) == 0 ? 1 : 0); }
};

/// Marks the rows whose label is 1 or, without labels, those from `split` on.
template <class R>
struct mark_as_named {
    vector_view<const R> labels;
    std::int64_t split;
    std::int32_t* marks;
    std::uint32_t* bad_label;

    TRIVET_HD void operator()(std::int64_t i) const {
        marks[i] = labels.data ? labels[i] == 1 : i >= split;
        if (labels.data && labels[i] != 0 && labels[i] != 1) name_row(bad_label, i);
    }
};

/// Numbers the marked rows after the others, each kind in its old order.
struct number_by_field {
    /// How many rows before each are marked.
    const std::int32_t* marked;
    std::int32_t split;
    std::int32_t *order, *rank;

    TRIVET_HD void operator()(std::int64_t i) const {
        const auto old = static_cast<std::int32_t>(i);
        rank[old] = marked[old + 1] > marked[old] ? split + marked[old] : old - marked[old];
        order[rank[old]] = old;
    }
};

/// Takes a block out of a renumbered matrix. Without `columns`, it only leaves the rows' lengths in `offsets`.
template <class I>
struct select_block {
    static constexpr int blocks = 4;
    pattern<I> a;
    renumbering numbers;
    std::int32_t first_row, first_column, end_column;
    std::int32_t* offsets;
    std::int32_t *columns = nullptr, *sources = nullptr;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t i, Team team) const {
        const std::int32_t old = numbers.order[first_row + i];
        const auto column = [&](int k) { return numbers.rank[a.indices[k]]; };
        const int length = team.keep(
            static_cast<int>(a.begin(old)), static_cast<int>(a.end(old)),
            [&](int k) { return column(k) >= first_column && column(k) < end_column; },
            [&](int n, int k) {
                if (!columns) return;
                columns[offsets[i] + n] = column(k) - first_column;
                sources[offsets[i] + n] = k;
            });
        if (!columns && team.leads()) offsets[i] = length;
    }
};

/// to[order[i]] = from[i].
template <class V>
struct scatter_values {
    const V* from;
    const std::int32_t* order;
    V* to;

    TRIVET_HD void operator()(std::int64_t i) const { to[order[i]] = from[i]; }
};

/// The diagonal of a matrix that counts from 0. It names the first row that has a zero there, and is not all zeros.
template <class V>
struct take_diagonal {
    static constexpr int blocks = 4;
    csr_view<const V, std::int32_t> a;
    V* diagonal;
    std::uint32_t* bad_row;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t i, Team team) const {
        V own = 0;
        real<V> size = 0;
        team.each(a.offsets[i], a.offsets[i + 1], [&](int k) {
            own += a.indices[k] == i ? a.values[k] : V{0};
            size += abs1(a.values[k]);
        });
        own = team.sum(own);
        size = team.sum(size);
        if (!team.leads()) return;
        diagonal[i] = own;
        if (own == V{0} && size > 0) name_row(bad_row, i);
    }
};

/// y = max(1, |t|) / d - 1 / less. Either of `t` and `less` may be null, and a division by zero gives zero.
template <class V>
struct invert_diagonal {
    static constexpr int blocks = 4;
    const V *d, *t, *less;
    V* y;

    TRIVET_HD static V inverse(V a) { return a == V{0} ? a : V{1} / a; }
    TRIVET_HD void operator()(std::int64_t i) const {
        const real<V> size = t ? abs(t[i]) : 1;
        y[i] = scaled(inverse(d[i]), size > 1 ? size : 1) - (less ? inverse(less[i]) : V{0});
    }
};

/// Makes a semidefinite matrix definite. Each diagonal entry grows by the share `shift`. If the rows added up to less
/// than that share of it, the constant was a null vector, and one diagonal entry is also doubled: that fixes its
/// unknown, and changes no solution of a consistent system but by a constant.
template <class V>
struct make_definite {
    static constexpr int sums = 2, blocks = 4;
    sorted_pattern<std::int32_t> a;
    real<V> shift;
    V* values;
    const V* row_sums;

    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        V& d = values[a.middle[i]];
        totals[0] += abs1(row_sums[i]);
        totals[1] += abs1(d);
        d = scaled(d, 1 + shift);
    }
    TRIVET_HD void finish(const double* totals) const {
        V& d = values[a.middle[a.rows / 2]];
        if (totals[0] <= shift * totals[1]) d += d;
    }
};

/// Writes [W G; -I], whose product with [D E] is D W G - E. It has an index for each row.
template <class V>
struct stack_weighted {
    static constexpr int blocks = 4;
    csr_view<const V, std::int32_t> g;
    const V* weights;
    csr_view<V, std::int32_t> to;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t i, Team team) const {
        const bool in_g = i < g.rows;
        const int begin = in_g ? g.offsets[i] : static_cast<int>(g.nnz + i - g.rows),
                  end = in_g ? g.offsets[i + 1] : begin + 1;
        team.each(begin, end, [&](int k) {
            to.indices[k] = in_g ? g.indices[k] : static_cast<std::int32_t>(i - g.rows);
            to.values[k] = in_g ? weights[i] * g.values[k] : V{-1};
        });
        if (!team.leads()) return;
        to.offsets[i + 1] = end;
        if (i == 0) to.offsets[0] = 0;
    }
};

/// y = factor (d x + c), or the same with the conjugates of `factor` and d. Either of d and c may be null.
template <class V>
struct weigh {
    static constexpr int blocks = is_complex<V> ? 6 : 8;
    const V *d, *x;
    V* y;
    bool conjugate = false;
    const V* c = nullptr;
    V factor = 1;

    TRIVET_HD void operator()(std::int64_t i) const {
        const V term = !d ? x[i] : (conjugate ? conj(d[i]) : d[i]) * x[i];
        y[i] = (conjugate ? conj(factor) : factor) * (c ? term + c[i] : term);
    }
};

/// y = |d|^(1/2), perhaps times noise.
template <class V>
struct root_of_diagonal {
    static constexpr int blocks = 4;
    const V* d;
    bool noisy;
    V* y;

    TRIVET_HD void operator()(std::int64_t i) const {
        y[i] = std::sqrt(abs(d[i])) * (noisy ? static_cast<real<V>>(noise(1, i)) : 1);
    }
};

}  // namespace trivet::core::schur
