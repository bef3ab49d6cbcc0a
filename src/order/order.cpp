#include "order/order.hpp"

#include <algorithm>
#include <utility>

#include "order/dissection.hpp"
#include "order/host.hpp"
#include "order/minimum_degree.hpp"
#include "order/ordering_costs.hpp"
#include "order/reduction.hpp"
#include "runtime/checks.hpp"

namespace trivet::order {
namespace {

/// In seconds. Minimum degree cannot report to the monitor.
constexpr double longest_silence = 1;

ordering by_minimum_degree(const context& ctx, graph_view graph) {
    report(ctx, 0, graph.nodes());
    return {minimum_degree(graph), method::minimum_degree, scratch_bytes(graph, method::minimum_degree)};
}

/// The reduced graph is dissected, but the whole one has the tree.
double bytes_to_dissect(graph_view whole, graph_view reduced) {
    return std::max(scratch_bytes(whole, method::minimum_degree), scratch_bytes(reduced, method::nested_dissection));
}

/// The order is the same wherever it is found, so a GPU leaves small graphs to the host.
ordering by_dissection(const context& ctx, graph_view whole, const reduction& reduced, const ordering_costs& costs,
                       effort use) {
    const graph_view graph = reduced.graph();
    if (std::ssize(graph.neighbours) > most_edge_ends)
        fail(errc::too_large, "nested_dissection", "the graph has {} edges, and the limit is {}",
             graph.neighbours.size() / 2, most_edge_ends / 2);
    const context where = costs.dissects_on_gpu(graph, use) ? ctx : context(host_of(ctx));
    return {reduced.expand(dissect(where, graph, use)), method::nested_dissection, bytes_to_dissect(whole, graph)};
}

}  // namespace

/// A fifth above the peaks on lines, meshes and networks.
double scratch_bytes(graph_view graph, method used) {
    const bool dissects = used == method::nested_dissection;
    const double for_node = dissects ? 300 : 100, for_edge_end = dissects ? 30 : 10;
    return for_node * graph.nodes() + for_edge_end * static_cast<double>(graph.neighbours.size());
}

method quickest_that_reports(const context& ctx, graph_view graph) {
    // Dense rows only make the first prediction longer.
    const bool brief =
        ordering_costs::minimum_degree_within(longest_silence, graph, graph) ||
        ordering_costs::minimum_degree_within(longest_silence, graph, reduction(host_of(ctx), graph).graph());
    return brief ? method::minimum_degree : method::nested_dissection;
}

ordering fill_reducing(const context& ctx, graph_view graph, method wanted, effort use, double most_bytes) {
    const bool open = wanted == method::automatic;
    if (wanted == method::minimum_degree || (open && graph.nodes() <= 2)) return by_minimum_degree(ctx, graph);
    const reduction reduced(host_of(ctx), graph);
    const ordering_costs costs(machine_of(ctx));
    if (!open) return by_dissection(ctx, graph, reduced, costs, use);
    if (std::ssize(reduced.graph().neighbours) > most_edge_ends ||
        bytes_to_dissect(graph, reduced.graph()) > most_bytes)
        return by_minimum_degree(ctx, graph);

    if (use == effort::one_solve && costs.has_cheap_flops()) use = effort::hasty;
    const double dissection_time = costs.dissection(reduced.graph(), use);
    if (!ordering_costs::minimum_degree_within(std::min(dissection_time, longest_silence), graph, reduced.graph()))
        return by_dissection(ctx, graph, reduced, costs, use);

    // Dissection follows if the half of the flops that it may save would repay it.
    ordering first = by_minimum_degree(ctx, graph);
    const double flops = first.tree.emplace(eliminate(ctx, graph, first.nodes)).flops;
    if (!costs.repays_dissection(flops / 2, reduced.graph(), use)) return first;
    ordering second = by_dissection(ctx, graph, reduced, costs, use);
    first.bytes = second.bytes;
    return std::move(second.tree.emplace(eliminate(ctx, graph, second.nodes)).flops < flops ? second : first);
}

}  // namespace trivet::order
