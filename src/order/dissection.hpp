// Nested dissection, on a context's device. docs/ordering.md describes the method.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "order/order.hpp"

namespace trivet::order {

/// The ends of edges that a graph may have: the hash tables of its coarsening take an eighth more, in 32 bits.
inline constexpr std::int64_t most_edge_ends = std::int64_t{std::numeric_limits<std::int32_t>::max()} / 9 * 8;

/// The nodes in their order, which is the same on every device and for any number of threads. Waits.
std::vector<std::int32_t> dissect(const context& ctx, graph_view graph, effort use);

}  // namespace trivet::order
