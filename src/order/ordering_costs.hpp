// What the orderings and the factors take, in seconds. The times were measured on an H100 and a Xeon of 2023.
#pragma once

#include "order/order.hpp"

namespace trivet::order {

struct machine {
    int threads;
    /// Zero without a GPU.
    int multiprocessors = 0;
    int double_slowdown = 1;
};

machine machine_of(const context& ctx);

class ordering_costs {
public:
    explicit ordering_costs(machine on) : on_(on) {}

    /// @param reduced the graph without its dense rows, which minimum degree also sets aside.
    static bool minimum_degree_within(double time, graph_view graph, graph_view reduced);
    /// On the quicker of the host and the GPU.
    double dissection(graph_view graph, effort use) const;
    bool dissects_on_gpu(graph_view graph, effort use) const;
    /// A GPU's cuts wait for a few blocks, while its factors use it whole. With fast doubles, that makes a pass over an
    /// edge worth ten times the flops that it is worth elsewhere.
    bool has_cheap_flops() const { return on_.multiprocessors > 0 && on_.double_slowdown <= 2; }
    /// Whether saving so many flops in each factorisation is worth its time.
    bool repays_dissection(double flops, graph_view graph, effort use) const;

private:
    double factors(double flops) const;
    double threads_for(graph_view graph) const;
    double on_host(graph_view graph, effort use) const;
    double on_gpu(graph_view graph, effort use) const;

    machine on_;
};

}  // namespace trivet::order
