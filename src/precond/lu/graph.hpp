// Patterns on the host, and what elimination makes of them.
#pragma once

#include <optional>
#include <span>
#include <vector>

namespace trivet::precond::lu {

/// Square, and counted from 0.
struct host_pattern {
    std::vector<int> offsets = {0}, columns = {};

    int rows() const { return static_cast<int>(offsets.size()) - 1; }
    std::span<const int> row(int i) const { return {columns.data() + offsets[i], columns.data() + offsets[i + 1]}; }
};

/// The graph of A + A^T, without loops. Rows that are sorted stay so.
host_pattern symmetrised(const host_pattern& a);

/// A row that no choice of one entry in each column can cover, if there is one. It is an empty row if any is.
std::optional<int> unmatched_row(const host_pattern& a);

std::vector<int> inverse_of(const std::vector<int>& order);

/// Of L and U together.
struct fill {
    double entries = 0, flops = 0;
};

/// What eliminating the graph's vertices in this order makes. The order becomes one with the same fill in which each
/// subtree is contiguous, as supernodes need.
fill eliminate(const host_pattern& graph, std::vector<int>& order);

/// The same for the rows of `a` with any pivots: the bound that the graph of A A^T gives.
fill eliminate_rows(const host_pattern& a, std::vector<int>& order);

}  // namespace trivet::precond::lu
