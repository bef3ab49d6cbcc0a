// The choice of a fill-reducing order.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "order/elimination_tree.hpp"

namespace trivet::order {

enum class method { automatic, minimum_degree, nested_dissection };

enum class effort {
    hasty,      ///< what `one_solve` comes to where flops cost next to nothing
    one_solve,  ///< the least total time of the ordering and one factorisation, on the context's device
    kept,       ///< the least fill
};

struct ordering {
    /// nodes[k] is eliminated at step k.
    std::vector<std::int32_t> nodes;
    method used;
    /// The memory that finding it took, as `scratch_bytes` has it.
    double bytes;
    /// Of this order, if the choice needed it.
    std::optional<elimination_tree> tree = {};
};

/// About the most memory that a method takes, with the elimination tree of its order. `automatic` needs at least that
/// of minimum degree.
double scratch_bytes(graph_view graph, method used);

/// Minimum degree, unless it would keep the monitor waiting for over a second.
method quickest_that_reports(const context& ctx, graph_view graph);

/// The same arguments give the same order on every run. `automatic` dissects only within `most_bytes`. Waits.
ordering fill_reducing(const context& ctx, graph_view graph, method wanted, effort use, double most_bytes = HUGE_VAL);

}  // namespace trivet::order
