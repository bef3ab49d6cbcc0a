// What a CPU thread fetches ahead of the steps that gather from a node's neighbours. In a graph that is numbered at
// random each of those reads misses the cache, and the branches on short rows keep the processor from running ahead.
#pragma once

#include "core/order/field_steps.hpp"
#include "cpu/order/tasks.hpp"

namespace trivet::cpu {
namespace ahead {

using core::dissection::weighted_graph;

/// Nodes between a fetch and the read of what it brings.
inline constexpr std::int64_t lead = 8;

/// A fixed number of them, so that it takes no branch. The reads of a longer row overlap by themselves.
template <class T>
[[gnu::always_inline]] inline void neighbours(weighted_graph graph, std::int64_t v, const T* of_node) {
    constexpr int first_few = 6;
    const core::dissection::range row = graph.rows[v];
    if (row.size() == 0) return;
    for (int k = 0; k < first_few; ++k)
        __builtin_prefetch(of_node + graph.neighbours[std::min(row.begin + k, row.end - 1)]);
}

/// For place i of a list of nodes, which has at least `end`.
template <class T>
[[gnu::always_inline]] inline void listed(weighted_graph graph, const std::int32_t* list, std::int64_t i,
                                          std::int64_t end, const T* of_node) {
    if (i + 3 * lead >= end) return;
    __builtin_prefetch(graph.rows + list[i + 3 * lead]);
    __builtin_prefetch(graph.weights + list[i + 3 * lead]);
    __builtin_prefetch(graph.neighbours + graph.rows[list[i + 2 * lead]].begin);
    if (graph.strengths) __builtin_prefetch(graph.strengths + graph.rows[list[i + 2 * lead]].begin);
    neighbours(graph, list[i + lead], of_node);
}

}  // namespace ahead

template <>
struct prefetcher<core::dissection::make_smooth_fields> {
    [[gnu::always_inline]] static void at(const auto& step, std::int64_t v, std::int64_t end) {
        if (v + ahead::lead < end) ahead::neighbours(step.on.graph, v + ahead::lead, step.points);
    }
};

template <>
struct prefetcher<core::dissection::contract_edges> {
    [[gnu::always_inline]] static void at(const auto& step, std::int64_t own, std::int64_t end) {
        for (std::int32_t i = step.first_members[own]; i < step.first_members[own + 1]; ++i)
            ahead::listed(step.graph, step.members, i, step.first_members[end], step.coarse);
    }
};

}  // namespace trivet::cpu
