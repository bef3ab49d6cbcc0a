#include "order/order.hpp"

#include <metis.h>

#include <mutex>

#include "order/minimum_degree.hpp"
#include "runtime/checks.hpp"

namespace trivet::order {

ordering fill_reducing(const context& /*ctx*/, graph_view graph, method wanted, effort /*use*/) {
    constexpr int small = 5000;
    if (wanted == method::automatic)
        wanted = graph.nodes() < small ? method::minimum_degree : method::nested_dissection;
    if (wanted == method::minimum_degree || graph.neighbours.empty()) return {minimum_degree(graph), wanted};
    idx_t n = graph.nodes();
    std::vector<idx_t> offsets(graph.offsets.begin(), graph.offsets.end()),
        neighbours(graph.neighbours.begin(), graph.neighbours.end()), order(n), rank(n);
    static std::mutex one_at_a_time;
    const std::lock_guard turn(one_at_a_time);
    if (METIS_NodeND(&n, offsets.data(), neighbours.data(), nullptr, nullptr, order.data(), rank.data()) != METIS_OK)
        fail(errc::out_of_memory, "nested_dissection", "out of host memory");
    return {{order.begin(), order.end()}, wanted};
}

}  // namespace trivet::order
