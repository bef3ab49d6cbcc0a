#include "order/ordering_costs.hpp"

#include <algorithm>
#include <cmath>

#include "core/order/task.hpp"
#include "order/host.hpp"
#include "runtime/dispatch.hpp"

namespace trivet::order {
namespace {

/// In the orderings a node takes as long as this many ends of edges.
constexpr double ends_for_a_node = 15;
/// In a second, on large fronts.
constexpr double core_flops = 20e9;

double work_of(graph_view graph) {
    return ends_for_a_node * graph.nodes() + static_cast<double>(graph.neighbours.size());
}

/// The depths of the dissection.
double depths_of(graph_view graph) {
    return std::log2(1 + static_cast<double>(graph.nodes()) / core::dissection::leaf_size);
}

double factor_for(effort use) { return use == effort::kept ? 1.8 : 1; }

}  // namespace

machine machine_of(const context& ctx) {
    machine found{host_of(ctx).threads()};
#ifdef TRIVET_HAS_GPU
    if (ctx.is_gpu()) {
        const gpu::device_limits limits = gpu::backend(ctx).limits();
        found.multiprocessors = limits.multiprocessors, found.double_slowdown = limits.double_slowdown;
    }
#endif
    return found;
}

/// It scans the list of each neighbour of a pivot, so hubs slow it down by the mean square of the degrees.
bool ordering_costs::minimum_degree_within(double time, graph_view graph, graph_view reduced) {
    constexpr double for_unit_and_depth = 2.5e-9;
    const double without_hubs = for_unit_and_depth * work_of(graph) * depths_of(graph);
    if (without_hubs > time) return false;
    double squares = 0;
    for (std::int32_t v = 0; v < reduced.nodes(); ++v) {
        const auto degree = static_cast<double>(reduced.neighbours_of(v).size());
        squares += degree * degree;
    }
    const auto sum = static_cast<double>(reduced.neighbours.size());
    return without_hubs * squares * reduced.nodes() <= time * sum * sum;
}

double ordering_costs::threads_for(graph_view graph) const {
    constexpr double units_for_a_thread = 8e4;
    return std::clamp<double>(work_of(graph) / units_for_a_thread, 1, on_.threads);
}

double ordering_costs::on_host(graph_view graph, effort use) const {
    constexpr double for_unit_and_depth = 9e-9, serial_share = 0.1;
    return factor_for(use) * for_unit_and_depth * work_of(graph) * depths_of(graph) *
           (serial_share + (1 - serial_share) / threads_for(graph));
}

double ordering_costs::on_gpu(graph_view graph, effort use) const {
    constexpr double launches_for_a_depth = 0.7e-3, for_unit_and_depth = 14e-9;
    return factor_for(use) * depths_of(graph) *
           (launches_for_a_depth + for_unit_and_depth * work_of(graph) / on_.multiprocessors);
}

bool ordering_costs::dissects_on_gpu(graph_view graph, effort use) const {
    return on_.multiprocessors > 0 && on_gpu(graph, use) < on_host(graph, use);
}

double ordering_costs::dissection(graph_view graph, effort use) const {
    return dissects_on_gpu(graph, use) ? on_gpu(graph, use) : on_host(graph, use);
}

/// Kept factors are priced at one core's rate on any device, since few flops do not keep more than that busy.
bool ordering_costs::repays_dissection(double flops, graph_view graph, effort use) const {
    constexpr double kept_factorisations = 250;
    return (use == effort::kept ? kept_factorisations * flops / core_flops : factors(flops)) >= dissection(graph, use);
}

double ordering_costs::factors(double flops) const {
    constexpr double of_multiprocessor_in_single = 100e9;
    return flops / (on_.multiprocessors > 0 ? on_.multiprocessors * of_multiprocessor_in_single / on_.double_slowdown
                                            : on_.threads * core_flops);
}

}  // namespace trivet::order
