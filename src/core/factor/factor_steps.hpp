// The steps around an incomplete factorisation.
#pragma once

#include <limits>

#include "core/factor/factor.hpp"
#include "core/matrix/selection_steps.hpp"
#include "core/triangular/triangle.hpp"

namespace trivet::core {

/// Names the first row whose columns do not ascend strictly, and the first without a diagonal entry.
template <class I>
struct find_middles {
    static constexpr int blocks = 6;
    pattern<I> a;
    I* middle;
    std::uint32_t *unsorted, *missing;

    TRIVET_HD void operator()(std::int64_t row) const {
        std::int64_t left = a.begin(row), previous = -1;
        bool found = false;
        for (std::int64_t k = left, end = a.end(row); k < end; ++k) {
            const std::int64_t column = a.column(k);
            if (column <= previous) name_row(unsorted, row);
            left += column < row, found |= column == row, previous = column;
        }
        middle[row] = static_cast<I>(left);
        if (!found) name_row(missing, row);
    }
};

/// The coordinates of the entries, renumbered, and after them those of the diagonal.
template <class I>
struct list_coordinates {
    entry_walk<I> walk;
    renumbering numbers;
    I *rows, *columns;

    TRIVET_HD void operator()(std::int64_t i) const {
        if (i < walk.a.rows) rows[walk.a.nnz + i] = columns[walk.a.nnz + i] = static_cast<I>(i);
        walk(i, [&](std::int64_t row, std::int64_t k) {
            rows[k] = static_cast<I>(numbers.new_of(row));
            columns[k] = static_cast<I>(numbers.new_of(walk.a.column(k)));
        });
    }
};

/// Names a row in which elimination changes an entry off the diagonal.
template <class I>
struct find_triangle {
    static constexpr int blocks = 6;
    sorted_pattern<I> a;
    factor_kind kind;
    std::uint32_t* found;

    TRIVET_HD void operator()(std::int64_t row) const {
        const bool lu = kind == factor_kind::ilu0;
        const auto own = a.lower(row);
        for (std::int64_t p = own.begin; p < own.end; ++p)
            a.for_common({own.begin, lu ? a.end(row) : p}, lu ? a.upper(a.column(p)) : a.lower(a.column(p)), 0, 1,
                         [&](std::int64_t changed, std::int64_t /*by*/) {
                             if (a.column(changed) != row) name_row(found, row);
                         });
    }
};

/// The couplings of a `diagonal_recurrence` on `lower`, a selection from A.
template <class V, class I>
struct find_couplings {
    static constexpr int blocks = 6;
    entry_walk<std::int64_t> walk;  ///< over the offsets of `lower`
    const I* sources;
    sorted_pattern<I> a;
    const V* values;
    renumbering numbers;
    bool hermitian;
    V* couplings;

    TRIVET_HD void operator()(std::int64_t i) const {
        walk(i, [&](std::int64_t row, std::int64_t k) {
            const V entry = values[sources[k]];
            V mirror = conj(entry);
            if (!hermitian) {
                const std::int64_t other = a.column(sources[k]);
                const std::int64_t place = a.find({a.begin(other), a.end(other)}, numbers.old_of(row));
                mirror = place < 0 ? V{0} : values[place];
            }
            couplings[k] = entry * mirror;
        });
    }
};

/// Turns A into its factors, given the pivots of a graph with no triangles.
template <class V, class I>
struct divide_by_pivots {
    static constexpr int blocks = 4;
    entry_walk<I> walk;
    factor_job<V, I> job;

    TRIVET_HD void operator()(std::int64_t i) const {
        walk(i, [&](std::int64_t row, std::int64_t k) {
            const std::int64_t column = walk.a.column(k);
            if (column > row) return;
            const V pivot = job.pivots[column];
            if (job.kind == factor_kind::ilu0)
                job.values[k] = column == row ? pivot : job.values[k] / pivot;
            else
                job.values[k] = column == row ? V{job.root(pivot)} : scaled(job.values[k], 1 / job.root(pivot));
        });
    }
};

/// The diagonal in the new order, moved away from zero by `shift` times its own size, from `first_shifted` on. The size
/// is the row's largest entry unless the matrix is to be definite, and 1 in a row of zeros.
/// Source: Manteuffel, Math. Comp. 34, 1980.
template <class V, class I>
struct shifted_diagonal {
    static constexpr int blocks = 4;
    sorted_pattern<I> a;
    const V* values;
    renumbering numbers;
    real<V> shift;
    std::int64_t first_shifted;
    bool definite;
    V* diagonal;
    V* shifted_values = nullptr;  ///< if given, takes the diagonal too

    TRIVET_HD void operator()(std::int64_t i) const {
        const std::int64_t row = numbers.old_of(i);
        V d = values[a.middle[row]];
        if (shift > 0 && i >= first_shifted) {
            const real<V> own = abs(d);
            real<V> size = own;
            for (std::int64_t k = a.begin(row); k < a.end(row) && !(definite && own > 0); ++k)
                size = std::max(size, abs(values[k]));
            d += scaled(own > 0 ? d / V{own} : V{1}, shift * (size > 0 ? size : 1));
        }
        diagonal[i] = d;
        if (shifted_values) shifted_values[a.middle[row]] = d;
    }
};

/// Names the first pivot that is not finite, or no more than `floor` plus `share` of its row's diagonal.
template <class V>
struct judge_pivots {
    static constexpr int blocks = 4;
    const V* pivots;
    const V* diagonal;  ///< null if `share` is 0
    bool signed_pivots;
    double floor, share;
    bool only_finite;
    std::uint32_t* first;

    TRIVET_HD void operator()(std::int64_t i) const {
        const double size = signed_pivots ? real_part(pivots[i]) : abs(pivots[i]);
        const double least = floor + (diagonal ? share * abs(diagonal[i]) : 0);
        if (size <= least || (only_finite && !is_finite(pivots[i]))) name_row(first, i);
    }
};

/// Names the first row with an entry that is not finite.
template <class V, class I>
struct find_not_finite {
    entry_walk<I> walk;
    const V* values;
    std::uint32_t* first;

    TRIVET_HD void operator()(std::int64_t i) const {
        walk(i, [&](std::int64_t row, std::int64_t k) {
            if (!is_finite(values[k])) name_row(first, row);
        });
    }
};

}  // namespace trivet::core
