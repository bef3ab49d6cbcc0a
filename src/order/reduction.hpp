// What is left of a graph for dissection: no dense rows, and one node for each set of identical ones.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "order/graph.hpp"
#include "runtime/cpu.hpp"
#include "trivet/buffer.hpp"

namespace trivet::order {

class reduction {
public:
    /// Borrows the graph.
    reduction(const cpu::backend& cpu, graph_view whole);

    graph_view graph() const { return reduced_; }
    /// The order of the whole graph, from one of the reduced graph. The dense rows come last.
    std::vector<std::int32_t> expand(std::vector<std::int32_t> order) const;

private:
    /// Returns whether enough is gained to copy the graph for.
    bool find_leaders();
    void copy_leaders();

    cpu::backend cpu_;
    graph_view whole_, reduced_;
    int threads_;
    /// For each node, the first that is identical to it, or -1 for a dense row. Empty if the graph stays whole.
    buffer<std::int32_t> leaders_;
    std::vector<std::int32_t> dense_rows_;
    /// For each reduced node: its leader, and the nodes that it stands for, in number and in weight.
    buffer<std::int32_t> names_, sizes_, weights_;
    buffer<std::int64_t> offsets_;
    buffer<std::int32_t> neighbours_;
};

}  // namespace trivet::order
