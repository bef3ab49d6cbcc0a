// The arguments that the direct solver's routines share.
#pragma once

#include "direct/analysis.hpp"
#include "runtime/square_checks.hpp"

namespace trivet::direct {

/// Whether each row is in the list.
/// @throws error with errc::invalid_input if that holds anything else, or one twice.
inline std::vector<bool> mark_rows(std::string_view caller, std::string_view name, std::span<const int32_t> list,
                                   int64_t rows) {
    std::vector<bool> seen(rows);
    for (const int32_t row : list) {
        if (row < 0 || row >= rows || seen[row])
            fail(errc::invalid_input, caller, "{} has {} {}", name, row,
                 row < 0 || row >= rows ? "in it, which is no row of A" : "twice");
        seen[row] = true;
    }
    return seen;
}

inline void check_options(const factorize_options& o, std::int64_t rows) {
    name_of(o.kind);
    name_of(o.lu.order);
    const double threshold = o.lu.pivot_threshold.value_or(0);
    require(threshold >= 0 && threshold <= 1, routine, "pivot_threshold is {}; it must be from 0 to 1", threshold);
    require(o.lu.max_bytes.value_or(0) >= 0, routine, "max_bytes must be 0 or more");
    require(o.tolerance.value_or(0) >= 0, routine, "the tolerance must be 0 or more");
    if (o.permutation.empty()) return;
    require(std::ssize(o.permutation) == rows, routine, "the permutation has {} entries, but A has {} rows",
            o.permutation.size(), rows);
    mark_rows(routine, "the permutation", o.permutation, rows);
}

template <class T, class I>
std::shared_ptr<const problem> checked_problem(const context& ctx, csr_view<const T, I> a,
                                               const factorize_options& options, int64_t copies = 1) {
    check_square(routine, a);
    check_options(options, a.rows);
    return pose(ctx, options, {host(ctx), core::pattern_of(a), options}, copies);
}

}  // namespace trivet::direct
