// Which eigenvalues of which blocks the caller means. On the host.
#pragma once

#include <span>
#include <vector>

#include "core/tridiag/tridiag_split.hpp"
#include "trivet/tridiag.hpp"

namespace trivet::core::tridiag {

/// The targets in a valid `range`. Ties at the end of an index range go to the upper blocks.
std::vector<target> select(const split_matrix& m, tridiag_range range);

/// Eigenvalue numbers `first` to `last` of a block.
struct index_span {
    std::int64_t first, last;
};

/// Where the best match of each of some ascending values can lie, given how many of the block's `size` eigenvalues are
/// at or below each. Together the spans cover a few times as many eigenvalues as there are values, at most.
std::vector<index_span> candidates_for(std::span<const std::int64_t> counts, std::int64_t size);

/// For each of the ascending `values` a position in `eigenvalues`, inside its span and after the one before, such that
/// the sum of the distances is least.
std::vector<std::int64_t> match(std::span<const double> values, std::span<const index_span> spans,
                                std::span<const estimate> eigenvalues);

}  // namespace trivet::core::tridiag
