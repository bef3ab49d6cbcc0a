// The graph of a matrix whose pivots lie on its diagonal, and where the matrix keeps each edge's entries.
#pragma once

#include "direct/stored_pattern.hpp"
#include "order/graph.hpp"

namespace trivet::direct {

/// Of B + B^T, where row j of B is row `row_of[j]` of A.
struct pivot_graph {
    buffer<int64_t> offsets;
    buffer<int32_t> neighbours;
    /// For the edge from i to j, the positions in A of B(i, j) and B(j, i); for each node, that of B(i, i). An entry
    /// that is not stored has `none`.
    buffer<int32_t> along, against, diagonal;
    /// The entries whose mirror is not stored.
    int64_t unmirrored = 0;

    int32_t nodes() const { return static_cast<int32_t>(diagonal.size()); }
    double bytes() const { return static_cast<double>(offsets.bytes() + 3 * neighbours.bytes() + diagonal.bytes()); }
    order::graph_view view() const { return {{offsets.data(), offsets.end()}, {neighbours.data(), neighbours.end()}}; }
};

/// `a` is on the host, counts from 0, and has sorted rows without duplicates. Its rows stay in place.
pivot_graph graph_of(const host& on, core::pattern<int32_t> a);
/// An empty `row_of` leaves the rows in place. Those that stay have the mirrors that the pattern has found. It goes
/// without the entries that `lost` marks, if that is not empty. None of them is a pivot.
pivot_graph graph_of(const host& on, const stored_pattern& a, std::span<const int32_t> row_of = {},
                     std::span<const char> lost = {});

}  // namespace trivet::direct
