// The pivots are chosen before a factorisation, so that the kernels never search or exchange. `planned_pivots.cpp`
// chooses them from A's entries, and `pivot_search.cpp` by an elimination with threshold pivoting.
#pragma once

#include "core/front/solve_steps.hpp"
#include "direct/fronts.hpp"
#include "order/matching.hpp"

namespace trivet::direct {

/// A 2 x 2 pivot, as `core::shear` describes it.
struct pivot_pair {
    int32_t first, second;
    std::int8_t turns;
};

/// A node is a column of A with the row that gives its pivot.
struct pivot_sequence {
    /// Of each node; empty if it is the node's own.
    std::vector<int32_t> row_of;
    /// In the order of their elimination.
    std::vector<int32_t> nodes;
    std::vector<pivot_pair> pairs;
    /// So many of the first nodes are those of `singletons.hpp`.
    int32_t singletons = 0;
};

template <class V>
V mirrored(V value, core::symmetry kind) {
    return kind == core::symmetry::hermitian ? core::conj(value) : value;
}

/// The shear after which the first pivot of a 2 x 2 block is greatest. That is at least as large as the entry off the
/// diagonal.
template <class V>
std::int8_t best_turns(V first, V across, V second, core::symmetry kind) {
    const auto size = [&](int32_t turns) {
        const V t = core::shear_weight<V>(turns);
        return core::abs(first + t * across + mirrored(t * across, kind) + mirrored(t, kind) * t * second);
    };
    std::int8_t best = 0;
    for (std::int8_t turns = 0; turns < 4; turns += core::is_complex<V> ? 1 : 2)
        best = size(turns) > size(best) ? turns : best;
    return best;
}

/// The scaled values of A on the host, under its graph.
template <class V>
struct graph_values {
    const pivot_graph& graph;
    const V* values;
    core::symmetry kind;

    V at(int32_t position) const { return position == none ? V{0} : values[position]; }
    V diagonal(int32_t node) const { return at(graph.diagonal[node]); }
};

/// The nodes whose diagonal entry is below `threshold`.
template <class V>
std::vector<int32_t> weak_nodes(graph_values<V> a, double threshold);

/// Whether each of them has a neighbour whose elimination gives it a pivot.
template <class V>
bool can_wait(const host& on, graph_values<V> a, std::span<const int32_t> weak, double threshold);

/// Moves weak nodes later in the sequence, until they have pivots. With symmetry, those that no neighbour can help
/// make pairs.
template <class V>
void plan_weak_pivots(const host& on, graph_values<V> a, std::span<const int32_t> weak, double threshold,
                      pivot_sequence& sequence);

/// `values` are on the host. `roots` are those of `order::match_by_weight`.
template <class V>
order::matching match(const host& on, core::pattern<int32_t> a, const V* values, std::span<const int32_t> roots = {}) {
    buffer<int32_t> exponents(on, a.nnz);
    on.for_ranges(a.nnz, a.nnz, [&](int32_t first, int32_t end) {
        std::transform(values + first, values + end, exponents.begin() + first, order::exponent_of<V>);
    });
    return order::match_by_weight(
        a, exponents, [&](int64_t done, int64_t all) { on.report("matching", done, all); }, on, roots);
}

struct search_result {
    /// `row_of` is of the nodes' rows in the graph that was searched.
    pivot_sequence sequence;
    /// The nodes whose row and column were nothing but zeros when their turn came.
    std::vector<int32_t> zero_pivots;
};

/// Eliminates along the tree, and keeps only the pivots. One is taken if no multiplier in its row or its column passes
/// 1 / `threshold`; else it waits for the parent front.
/// @throws error with errc::out_of_memory before the fronts pass `most_bytes`.
template <class V>
search_result search_pivots(const host& on, graph_values<V> a, const assembly_tree& tree, double threshold,
                            double most_bytes);

}  // namespace trivet::direct
