// The choice of a fill-reducing order.
#pragma once

#include <cstdint>
#include <vector>

#include "order/graph.hpp"
#include "trivet/context.hpp"

namespace trivet::order {

enum class method { automatic, minimum_degree, nested_dissection };

enum class effort {
    one_solve,  ///< the least total time of the ordering and one factorisation, on the context's device
    kept,       ///< the least fill
};

struct ordering {
    /// nodes[k] is eliminated at step k.
    std::vector<std::int32_t> nodes;
    method used;
};

/// The same arguments give the same order on every run. Waits.
ordering fill_reducing(const context& ctx, graph_view graph, method wanted, effort use);

}  // namespace trivet::order
