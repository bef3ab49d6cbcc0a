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
    /// For a walk through `order` that has come to `step`, and reads `of_node` at each neighbour. Each of those three
    /// reads hangs on the one before, and misses the cache unless the graph is numbered much like the order.
    /// `edge_data` are further arrays that it reads along the lists.
    template <class... EdgeData>
    [[gnu::always_inline]] void prefetch(std::span<const std::int32_t> order, std::size_t step,
                                         const std::int32_t* of_node, const EdgeData*... edge_data) const {
        constexpr std::size_t lead = 4, short_list = 8, nodes_in_cache = 1 << 15;
        if (order.size() < nodes_in_cache || step + 3 * lead >= order.size()) return;
        __builtin_prefetch(offsets.data() + order[step + 3 * lead]);
        const std::int64_t start = offsets[order[step + 2 * lead]];
        __builtin_prefetch(neighbours.data() + start);
        (__builtin_prefetch(edge_data + start), ...);
        // The reads of a long list overlap by themselves.
        if (const auto next = neighbours_of(order[step + lead]); next.size() <= short_list)
            for (const std::int32_t neighbour : next) __builtin_prefetch(of_node + neighbour);
    }
};

}  // namespace trivet::order
