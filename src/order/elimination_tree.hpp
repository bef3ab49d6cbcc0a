// What an order of elimination does to a graph: the elimination tree, its postorder and the column counts.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "order/graph.hpp"
#include "trivet/context.hpp"

namespace trivet::order {

struct elimination_tree {
    /// The given order, postordered: nodes[k] is eliminated at step k. A step's largest subtree comes just before it.
    std::vector<std::int32_t> nodes;
    /// The inverse of `nodes`.
    std::vector<std::int32_t> rank;
    /// Of each step: a later step or, for a root, the number of nodes.
    std::vector<std::int32_t> parent;
    /// Of each step: the rows in its first column of L, by weight. The node's own rows are among them.
    std::vector<std::int32_t> column_counts;
    /// Of a Cholesky factor: the sum of its column counts, and that of their squares.
    double entries = 0, flops = 0;
};

/// `nodes` is a permutation. Runs on the host's threads, in little more time than a pass over the graph.
elimination_tree eliminate(const context& ctx, graph_view graph, std::span<const std::int32_t> nodes);

}  // namespace trivet::order
