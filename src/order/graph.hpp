// The graphs that orderings read.
#pragma once

#include <cstdint>
#include <span>

namespace trivet::order {

/// An undirected graph in the host's memory. Each edge stands in both its nodes' lists, once; the lists are in any
/// order, and no node is its own neighbour.
struct graph_view {
    /// One more than there are nodes.
    std::span<const std::int64_t> offsets;
    std::span<const std::int32_t> neighbours;
    /// How many rows each node stands for; empty for ones.
    std::span<const std::int32_t> weights = {};

    std::int32_t nodes() const { return static_cast<std::int32_t>(offsets.size()) - 1; }
    std::span<const std::int32_t> neighbours_of(std::int32_t node) const {
        return neighbours.subspan(offsets[node], offsets[node + 1] - offsets[node]);
    }
};

}  // namespace trivet::order
