#include "order/order.hpp"

#include <utility>

#include "order/dissection.hpp"
#include "order/elimination_tree.hpp"
#include "order/host.hpp"
#include "order/minimum_degree.hpp"
#include "order/ordering_costs.hpp"
#include "order/reduction.hpp"
#include "runtime/checks.hpp"

namespace trivet::order {
namespace {

ordering by_minimum_degree(const context& ctx, graph_view graph) {
    report(ctx, 0, graph.nodes());
    return {minimum_degree(graph), method::minimum_degree};
}

/// The order is the same wherever it is found, so a GPU leaves small graphs to the host.
ordering by_dissection(const context& ctx, const reduction& reduced, const ordering_costs& costs, effort use) {
    const graph_view graph = reduced.graph();
    if (std::ssize(graph.neighbours) > most_edge_ends)
        fail(errc::too_large, "nested_dissection", "the graph has {} edges, and the limit is {}",
             graph.neighbours.size() / 2, most_edge_ends / 2);
    const context where = costs.dissects_on_gpu(graph, use) ? ctx : context(host_of(ctx));
    return {reduced.expand(dissect(where, graph, use)), method::nested_dissection};
}

/// Whether the degrees deviate from their mean by more than the mean, as in a power-law graph and in no mesh.
bool has_hubs(graph_view graph) {
    double squares = 0;
    for (std::int32_t v = 0; v < graph.nodes(); ++v) {
        const auto degree = static_cast<double>(graph.neighbours_of(v).size());
        squares += degree * degree;
    }
    const auto sum = static_cast<double>(graph.neighbours.size());
    return squares * graph.nodes() > 2 * sum * sum;
}

}  // namespace

ordering fill_reducing(const context& ctx, graph_view graph, method wanted, effort use) {
    const bool open = wanted == method::automatic;
    if (wanted == method::minimum_degree || (open && graph.nodes() <= 2)) return by_minimum_degree(ctx, graph);
    const reduction reduced(host_of(ctx), graph);
    const ordering_costs costs(machine_of(ctx));
    if (!open) return by_dissection(ctx, reduced, costs, use);
    if (std::ssize(reduced.graph().neighbours) > most_edge_ends) return by_minimum_degree(ctx, graph);

    // The quicker method goes first. The other follows if the half of the flops that it may save would repay it.
    const double degree_time = costs.minimum_degree(graph), dissection_time = costs.dissection(reduced.graph(), use);
    const bool degree_first = degree_time < dissection_time;
    ordering first = degree_first ? by_minimum_degree(ctx, graph) : by_dissection(ctx, reduced, costs, use);
    if (!degree_first && !has_hubs(reduced.graph())) return first;
    const double flops = eliminate(ctx, graph, first.nodes).flops;
    if (use == effort::one_solve && costs.factors(flops / 2) < std::max(degree_time, dissection_time)) return first;
    ordering second = degree_first ? by_dissection(ctx, reduced, costs, use) : by_minimum_degree(ctx, graph);
    return std::move(eliminate(ctx, graph, second.nodes).flops < flops ? second : first);
}

}  // namespace trivet::order
