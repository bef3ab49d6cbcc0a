// Passes over a sparse matrix whose time depends on the number of entries, and not on how the rows share them.
//
// An `entry_walk` serves work on each entry alone. A row step serves work that combines the entries of a row. It is a
// step of core/step.hpp, whose indices are the rows, with
//   a                              the rows: `nnz`, and `begin(row)` and `end(row)`, which ascend from 0 to `nnz`,
//   partial                        a struct that starts as zeros, with merge(const partial&),
//   gather(row, entry_range)       the partial of some of the row's entries,
//   operator()(row, partial)       the work on the whole row's partial, with `double*` as well if it adds things up,
//   searches                       optional: each entry takes a chain of reads, so long rows need many warps.
// The pattern and the device fix the order in which partials merge.
#pragma once

#include <cstdint>

#include "core/search.hpp"
#include "core/step.hpp"

namespace trivet::core {

template <class Step>
concept row_step = requires {
    typename Step::partial;
};

template <class Step>
concept searches = Step::searches;

/// The positions first, first + stride and so on, below `end`.
struct entry_range {
    std::int64_t first, end;
    int stride;
};

/// The most entries of a row that one thread of a CPU, or one warp of a GPU, combines in a chain.
inline constexpr int row_piece_length = 512;

/// As `first_not`, in steps that grow with the logarithm of the answer's distance from `low`.
template <class Before>
TRIVET_HD std::int64_t first_not_near(std::int64_t low, std::int64_t high, Before before) {
    std::int64_t reach = 1;
    for (; low + reach <= high && before(low + reach - 1); reach *= 2) low += reach;
    return first_not(low, low + reach <= high ? low + reach - 1 : high, before);
}

/// The row that holds `position`, among those from `low` and below `high`.
template <class Rows>
TRIVET_HD std::int64_t row_holding(const Rows& a, std::int64_t position, std::int64_t low, std::int64_t high) {
    return first_not(low, high, [&](std::int64_t row) { return a.end(row) <= position; });
}

/// The same, where it is `row` or one not far after it.
template <class I>
TRIVET_HD std::int64_t next_row_holding(const pattern<I>& a, std::int64_t position, std::int64_t row) {
    return first_not_near(row, a.rows, [&](std::int64_t later) { return a.end(later) <= position; });
}

/// Deals the entries of a matrix to the indices of a step.
template <class I>
struct entry_walk {
    static constexpr int lanes = 32, group_entries = 8 * lanes;
    pattern<I> a;
    /// For a GPU: each `lanes` indices share a group of consecutive entries, side by side. Otherwise each has a row.
    bool in_groups;

    std::int64_t indices() const { return in_groups ? ceil_div(a.nnz, group_entries) * lanes : a.rows; }
    /// Calls visit(row, position) for the entries of index i.
    template <class Visit>
    TRIVET_HD void operator()(std::int64_t i, Visit visit) const {
#ifndef __CUDA_ARCH__
        if (!in_groups) {
            for (std::int64_t k = a.begin(i), end = a.end(i); k < end; ++k) visit(i, k);
            return;
        }
#endif
        const std::int64_t first = i / lanes * group_entries + i % lanes;
        const std::int64_t end = first + group_entries < a.nnz ? first + group_entries : a.nnz;
        std::int64_t row = row_holding(a, first, 0, a.rows);
        for (std::int64_t k = first; k < end; k += lanes) {
            row = next_row_holding(a, k, row);
            visit(row, k);
        }
    }
};

}  // namespace trivet::core
