// The steps around an incomplete factorisation.
#pragma once

#include <limits>

#include "core/factor/factor.hpp"
#include "core/matrix/selection_steps.hpp"
#include "core/row_step.hpp"
#include "core/triangular/triangle.hpp"

namespace trivet::core {

/// Names the first row whose columns do not ascend strictly, and the first without a diagonal entry.
template <class I>
struct find_middles {
    static constexpr int blocks = 6;
    pattern<I> a;
    I* middle;
    std::uint32_t *unsorted, *missing;

    struct partial {
        I left, diagonal;

        TRIVET_HD void merge(const partial& other) {
            left += other.left;
            diagonal += other.diagonal;
        }
    };
    TRIVET_HD partial gather(std::int64_t row, entry_range range) const {
        const std::int64_t begin = a.begin(row);
        partial counts{};
        bool ascends = true;
        for (std::int64_t k = range.first; k < range.end; k += range.stride) {
            const std::int64_t column = a.column(k);
            ascends &= k == begin || a.column(k - 1) < column;
            counts.merge({column < row, column == row});
        }
        if (!ascends) name_row(unsorted, row);
        return counts;
    }
    TRIVET_HD void operator()(std::int64_t row, partial counts) const {
        middle[row] = static_cast<I>(a.begin(row) + counts.left);
        if (counts.diagonal == 0) name_row(missing, row);
    }
};

/// The coordinates of the entries, renumbered.
template <class I>
struct list_coordinates {
    entry_walk<I> walk;
    renumbering numbers;
    I *rows, *columns;

    TRIVET_HD void operator()(std::int64_t i) const {
        walk(i, [&](std::int64_t row, std::int64_t k) {
            rows[k] = static_cast<I>(numbers.new_of(row));
            columns[k] = static_cast<I>(numbers.new_of(walk.a.column(k)));
        });
    }
};

/// Names a row in which elimination changes an entry off the diagonal, or meets another that is too long to tell.
template <class I>
struct find_triangle {
    static constexpr int blocks = 4, longest_search = 64;
    entry_walk<I> walk;
    sorted_pattern<I> a;
    factor_kind kind;
    std::uint32_t* found;

    TRIVET_HD void operator()(std::int64_t i) const {
        using run = typename sorted_pattern<I>::run;
        const bool lu = kind == factor_kind::ilu0;
        walk(i, [&](std::int64_t row, std::int64_t p) {
            if (p >= a.middle[row]) return;
            const run own{a.begin(row), lu ? a.end(row) : p}, other = lu ? a.upper(a.column(p)) : a.lower(a.column(p));
            if (own.size() > longest_search && other.size() > longest_search) return name_row(found, row);
            a.for_common(own, other, 0, 1, [&](std::int64_t changed, std::int64_t /*by*/) {
                if (a.column(changed) != row) name_row(found, row);
            });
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

    struct partial {
        real<V> largest;

        TRIVET_HD void merge(const partial& other) { largest = std::max(largest, other.largest); }
    };
    TRIVET_HD partial gather(std::int64_t /*row*/, entry_range range) const {
        partial entries{};
        for (std::int64_t k = range.first; shift > 0 && k < range.end; k += range.stride)
            entries.merge({abs(values[k])});
        return entries;
    }
    TRIVET_HD void operator()(std::int64_t row, partial entries) const {
        const std::int64_t i = numbers.new_of(row);
        V d = values[a.middle[row]];
        if (shift > 0 && i >= first_shifted) {
            const real<V> own = abs(d), size = definite && own > 0 ? own : entries.largest;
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
