#include "order/minimum_degree.hpp"

#include <suitesparse/amd.h>

#include <algorithm>
#include <limits>

namespace trivet::order {
namespace {

/// `amd_2` is the routine under `amd_order`, which would first sort and symmetrise the lists.
template <class Int, class Routine>
std::vector<std::int32_t> order_with(Routine routine, graph_view graph, std::int64_t room) {
    const Int n = graph.nodes();
    std::vector<Int> lists(room), work(9 * static_cast<std::size_t>(n));
    const auto array = [&](std::size_t k) { return work.data() + k * n; };
    Int *starts = array(0), *lengths = array(1), *order = array(4);
    std::ranges::copy(graph.neighbours, lists.begin());
    for (Int i = 0; i < n; ++i) {
        starts[i] = static_cast<Int>(graph.offsets[i]);
        lengths[i] = static_cast<Int>(graph.offsets[i + 1] - graph.offsets[i]);
    }
    routine(n, starts, lists.data(), lengths, static_cast<Int>(room), static_cast<Int>(graph.offsets[n]), array(2),
            array(3), order, array(5), array(6), array(7), array(8), nullptr, nullptr);
    return {order, order + n};
}

}  // namespace

std::vector<std::int32_t> minimum_degree(graph_view graph) {
    if (graph.nodes() <= 0) return {};
    // The elbow room that AMD's manual asks for.
    const std::int64_t ends = std::ssize(graph.neighbours), room = ends + ends / 5 + 2 * std::int64_t{graph.nodes()};
    if (room < std::numeric_limits<std::int32_t>::max()) return order_with<std::int32_t>(amd_2, graph, room);
    return order_with<std::int64_t>(amd_l2, graph, room);
}

}  // namespace trivet::order
