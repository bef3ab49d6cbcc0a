#include "order/order.hpp"

#include <algorithm>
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

}  // namespace

ordering fill_reducing(const context& ctx, graph_view graph, method wanted, effort use) {
    const bool open = wanted == method::automatic;
    if (wanted == method::minimum_degree || (open && graph.nodes() <= 2)) return by_minimum_degree(ctx, graph);
    const reduction reduced(host_of(ctx), graph);
    const ordering_costs costs(machine_of(ctx));
    if (!open) return by_dissection(ctx, reduced, costs, use);
    if (std::ssize(reduced.graph().neighbours) > most_edge_ends) return by_minimum_degree(ctx, graph);

    const double dissection_time = costs.dissection(reduced.graph(), use);
    // Minimum degree cannot report to the monitor.
    constexpr double longest_silence = 1;
    if (!ordering_costs::minimum_degree_within(std::min(dissection_time, longest_silence), graph, reduced.graph()))
        return by_dissection(ctx, reduced, costs, use);

    // Dissection follows if the half of the flops that it may save would repay it.
    ordering first = by_minimum_degree(ctx, graph);
    const double flops = eliminate(ctx, graph, first.nodes).flops;
    if (use == effort::one_solve && costs.factors(flops / 2) < dissection_time) return first;
    ordering second = by_dissection(ctx, reduced, costs, use);
    return std::move(eliminate(ctx, graph, second.nodes).flops < flops ? second : first);
}

}  // namespace trivet::order
