#pragma once

#include <cstdint>
#include <vector>

#include "order/graph.hpp"

namespace trivet::order {

/// SuiteSparse's approximate minimum degree, on one thread. It ignores the weights, and leaves dense rows for last.
/// Source: Amestoy, Davis and Duff, SIAM J. Matrix Anal. Appl. 17(4), 1996.
std::vector<std::int32_t> minimum_degree(graph_view graph);

}  // namespace trivet::order
