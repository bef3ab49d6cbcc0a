// The steps that find the connected components of what the separators have left, set the small ones aside as leaves,
// and copy the others to a graph of their own. Each runs over the places of `list`, which holds every node once.
#pragma once

#include "core/order/task.hpp"

namespace trivet::core::dissection {

/// The first graph: the caller's, with nothing removed.
struct adopt_graph {
    const std::int64_t* offsets;
    range* rows;
    int32_t* ones;  ///< null if the graph has weights
    int32_t *list, *names, *steps;
    std::uint8_t* sides;

    TRIVET_HD void operator()(std::int64_t v) const {
        rows[v] = {static_cast<int32_t>(offsets[v]), static_cast<int32_t>(offsets[v + 1])};
        if (ones) ones[v] = 1;
        list[v] = names[v] = steps[v] = static_cast<int32_t>(v);
        sides[v] = 0;
    }
};

/// The side of a node that has its final step, since it lies in a separator.
inline constexpr std::uint8_t removed = 3;

struct locate_nodes {
    const int32_t* list;
    const std::uint8_t* sides;
    int32_t *places, *roots;

    TRIVET_HD void operator()(std::int64_t i) const {
        roots[i] = static_cast<int32_t>(i);
        places[list[i]] = sides[list[i]] == removed ? none : static_cast<int32_t>(i);
    }
};

/// A union-find whose links point to earlier places, so that each component's root is its first place.
/// Source: Jaiganesh and Burtscher, HPDC 2018.
struct join_neighbours {
    weighted_graph graph;
    const int32_t *list, *places;
    int32_t* roots;

    TRIVET_HD int32_t root_of(int32_t i) const {
        for (int32_t above = load_relaxed(roots + i); above != i;) {
            const int32_t next = load_relaxed(roots + above);
            if (next != above) store_relaxed(roots + i, next);
            i = above, above = next;
        }
        return i;
    }
    /// Returns `later`, or what it points to if another thread has linked it first.
    TRIVET_HD int32_t link(int32_t later, int32_t earlier) const {
#ifdef __CUDA_ARCH__
        return atomicCAS(roots + later, later, earlier);
#else
        std::atomic_ref(roots[later]).compare_exchange_strong(later, earlier, std::memory_order_relaxed);
        return later;
#endif
    }
    TRIVET_HD void operator()(std::int64_t i) const {
        const int32_t v = list[i];
        if (places[v] == none) return;
        const range row = graph.rows[v];
        int32_t own = root_of(static_cast<int32_t>(i));
        for (int32_t e = row.begin; e < row.end; ++e) {
            const int32_t place = places[graph.neighbours[e]];
            if (place == none || place > i) continue;
            for (int32_t other = root_of(place); other != own;) {
                const int32_t later = std::max(own, other);
                own = std::min(own, other);
                other = link(later, own);
                if (other == later) break;
            }
        }
    }
};

struct name_components {
    const int32_t* roots;
    int32_t* keys;

    TRIVET_HD void operator()(std::int64_t i) const {
        int32_t root = roots[i];
        while (roots[root] != root) root = roots[root];
        keys[i] = root;
    }
};

/// From here on the list is sorted by its keys, which keeps every part where it was.
struct bound_components {
    int32_t nodes;
    const int32_t *keys, *list, *names, *steps;
    range* components;  ///< by key
    int32_t* order;

    TRIVET_HD void operator()(std::int64_t i) const {
        if (i == 0 || keys[i - 1] != keys[i]) components[keys[i]].begin = static_cast<int32_t>(i);
        if (i + 1 == nodes || keys[i + 1] != keys[i]) components[keys[i]].end = static_cast<int32_t>(i + 1);
        order[steps[i]] = names[list[i]];
    }
};

/// Leaves counts, for scans that turn them into the next graph's node numbers and row starts.
struct measure_components {
    weighted_graph graph;
    int32_t nodes;
    const int32_t *keys, *list, *steps;
    const range* components;
    int32_t *numbers, *starts;
    range* leaves;  ///< as ranges of steps, in any order
    int32_t* leaf_count;

    TRIVET_HD void operator()(std::int64_t i) const {
        const range own = i < nodes ? components[keys[i]] : range{};
        const bool goes_on = own.size() > leaf_size;
        numbers[i] = goes_on;
        starts[i] = goes_on ? graph.rows[list[i]].size() : 0;
        if (!goes_on && own.size() > 1 && own.begin == i)
            leaves[take_next(leaf_count)] = {steps[i], steps[i] + own.size()};
    }
};

struct number_nodes {
    const int32_t *keys, *list, *numbers;
    const range* components;
    int32_t* new_numbers;  ///< by node
    range* parts;          ///< in any order
    int32_t* part_count;

    TRIVET_HD void operator()(std::int64_t i) const {
        const range own = components[keys[i]];
        new_numbers[list[i]] = own.size() > leaf_size ? numbers[i] : none;
        if (own.size() > leaf_size && own.begin == i)
            parts[take_next(part_count)] = {numbers[i], numbers[i] + own.size()};
    }
};

struct copy_components {
    weighted_graph graph;
    const int32_t *list, *names, *steps, *new_numbers, *starts;
    range* new_rows;
    int32_t *new_neighbours, *new_weights, *new_list, *new_names, *new_steps;

    TRIVET_HD void operator()(std::int64_t i) const {
        const int32_t v = list[i], number = new_numbers[v];
        if (number == none) return;
        const range row = graph.rows[v];
        const int32_t begin = starts[i];
        int32_t end = begin;
        for (int32_t e = row.begin; e < row.end; ++e) {
            const int32_t neighbour = new_numbers[graph.neighbours[e]];
            if (neighbour != none) new_neighbours[end++] = neighbour;
        }
        new_rows[number] = {begin, end};
        new_weights[number] = graph.weights[v];
        new_list[number] = number;
        new_names[number] = names[v];
        new_steps[number] = steps[i];
    }
};

}  // namespace trivet::core::dissection
