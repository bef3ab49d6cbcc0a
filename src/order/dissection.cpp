#include "order/dissection.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/order/leaf_steps.hpp"
#include "core/order/separator_steps.hpp"
#include "cpu/order/prefetch.hpp"
#include "gpu/order/tasks.hpp"
#include "order/arena.hpp"
#include "order/host.hpp"
#include "runtime/dispatch.hpp"

namespace trivet::order {
namespace {

using namespace core::dissection;

/// Four modes are enough for three cuts, whatever a part's shape. A fourth cut from them cost a beam a third more
/// flops.
constexpr int depths_for_fields = 3;

struct settings {
    band_limits band;
    /// One pass over an edge takes as long as some hundred flops of a factorisation, on a CPU as on a GPU. Factors that
    /// are kept count as some hundred factorisations.
    double flops_for_a_pass;
    int trials;
};

/// Beyond four layers, only plane meshes and networks still gain: a tenth of their flops.
settings settings_for(effort use) {
    constexpr settings kept{.band = {.layers = 12, .share = 0.1}, .flops_for_a_pass = 1, .trials = 4};
    constexpr settings one_solve{.band = {.layers = 4, .share = 0.1}, .flops_for_a_pass = 250, .trials = 2};
    constexpr settings hasty{.band = {.layers = 2, .share = 0.1}, .flops_for_a_pass = 2500, .trials = 2};
    return use == effort::kept ? kept : use == effort::one_solve ? one_solve : hasty;
}

/// The nodes that still wait for their steps.
struct subgraph {
    int32_t nodes = 0;
    weighted_graph graph{};
    /// Place i of `list` is eliminated at steps[i]. `names` has each node's number in the caller's graph.
    int32_t *list = nullptr, *steps = nullptr, *names = nullptr;
    /// Connected, larger than leaves, and in order. At first each node stands at its own place.
    std::vector<range> parts = {};
};

template <class Backend>
class dissector {
public:
    dissector(const Backend& on, graph_view graph, effort use)
        : on_(on),
          n_(graph.nodes()),
          settings_(settings_for(use)),
          lasting_(on, bytes_for(graph, 48, on.is_gpu() ? 4 : 0)),
          graphs_{arena(on, bytes_for(graph, 24, 4)), arena(on, bytes_for(graph, 24, 4))},
          scratch_(on, bytes_for(graph, 160, 16)),
          order_(lasting_.take<int32_t>(n_)),
          leaves_(lasting_.take<range>(n_ / 2)),
          counts_(lasting_.take<int32_t>(2)) {
        on.fill_bytes(counts_, 0, sizeof(int32_t));
    }

    std::vector<int32_t> dissect(graph_view graph) {
        mean_weight_ = graph.weights.empty() ? 1 : std::reduce(graph.weights.begin(), graph.weights.end(), 0.0) / n_;
        auto* sides = lasting_.take<std::uint8_t>(std::int64_t{settings_.trials} * n_);
        subgraph rest = adopt(graph, sides);
        const weighted_graph whole = rest.graph;
        for (int turn = 0; (rest = components_of(rest, sides, graphs_[turn % 2])).nodes > 0; ++turn)
            divide(rest, sides);

        auto* steps = scratch_.take<int32_t>(n_);
        run(n_, invert_order{order_, steps});
        tasks(detail::read_value(on_, counts_), leaf_size, order_leaves{whole, leaves_, steps, order_});
        return to_host(order_, n_);
    }

private:
    /// An arena's usual needs.
    static std::int64_t bytes_for(graph_view graph, std::int64_t for_node, std::int64_t for_edge_end) {
        constexpr std::int64_t padding = 1 << 16;
        return for_node * graph.nodes() + for_edge_end * std::ssize(graph.neighbours) + padding;
    }
    static int32_t largest_of(const auto& parts) {
        return std::ranges::max(parts, {}, [](range own) { return own.size(); }).size();
    }

    template <class Step>
    void run(std::int64_t count, const Step& step) const {
        run_uneven_step(on_, count, count, step);
    }
    /// For a step that reads the edges of `graph`.
    template <class Step>
    void run(std::int64_t count, weighted_graph graph, const Step& step) const {
        run_uneven_step(on_, count, count + graph.room, step);
        report(on_, placed_, n_);
    }
    template <class Task>
    void tasks(std::int64_t count, int32_t largest, const Task& task) const {
        const auto tell = [this] { report(on_, placed_, n_); };
        run_tasks(on_, count, largest, task, tell);
        tell();
    }
    /// Turns `size` counts into starts, and returns their total. Waits.
    int32_t scan(int32_t* counts, int32_t size) const {
        scan_counts(on_, counts, size + 1);
        return detail::read_value(on_, counts + size);
    }
    void sort(int32_t* keys, int32_t* values, int32_t* sorted_keys, int32_t* sorted_values, int32_t size,
              int32_t most) {
        sort_by_key(on_, keys, values, sorted_keys, sorted_values, size, most);
    }
    template <class T>
    std::vector<T> to_host(const T* array, std::int64_t size) const {
        std::vector<T> copy(size);
        if (size > 0) on_.copy(copy.data(), array, size * sizeof(T));
        on_.synchronize();
        return copy;
    }
    int32_t* integers(std::int64_t count) { return scratch_.take<int32_t>(count); }

    subgraph adopt(graph_view graph, std::uint8_t* sides) {
        const arena::scope own(scratch_);
        const auto here = [&](auto host, arena& in) { return on_.is_gpu() ? in.copy_of(host) : host.data(); };
        const auto array = [&] { return lasting_.take<int32_t>(n_); };
        auto* rows = lasting_.take<range>(n_);
        int32_t* ones = graph.weights.empty() ? array() : nullptr;
        const weighted_graph adopted{rows, here(graph.neighbours, lasting_),
                                     ones ? ones : here(graph.weights, lasting_), nullptr,
                                     static_cast<int32_t>(graph.neighbours.size())};
        subgraph all{n_, adopted, array(), array(), array()};
        run_uneven_step(on_, n_, n_,
                        adopt_graph{here(graph.offsets, scratch_), rows, ones, all.list, all.names, all.steps, sides});
        return all;
    }

    /// Enters the list in the order, with each component's nodes together, and returns those that are no leaves.
    subgraph components_of(const subgraph& old, const std::uint8_t* sides, arena& home) {
        const arena::scope own(scratch_);
        const int32_t n = old.nodes;
        int32_t *places = integers(n), *roots = integers(n + 1), *unsorted = integers(n + 1);
        int32_t *keys = integers(n), *list = integers(n);
        run(n, locate_nodes{old.list, sides, places, roots});
        run(n, old.graph, join_neighbours{old.graph, old.list, places, roots});
        run(n, name_components{roots, unsorted});
        sort(unsorted, old.list, keys, list, n, n);

        range *components = scratch_.take<range>(n), *parts = scratch_.take<range>(n / leaf_size);
        int32_t *numbers = roots, *starts = unsorted, *new_numbers = places;
        run(n, bound_components{n, keys, list, old.names, old.steps, components, order_});
        run(n + 1,
            measure_components{old.graph, n, keys, list, old.steps, components, numbers, starts, leaves_, counts_});
        const int32_t nodes = scan(numbers, n);
        placed_ = n_ - nodes;
        if (nodes == 0) return {};

        home.clear();
        const auto array = [&] { return home.take<int32_t>(nodes); };
        auto* rows = home.take<range>(nodes);
        const int32_t room = scan(starts, n);
        int32_t *weights = array(), *neighbours = home.take<int32_t>(room);
        subgraph next{nodes, {rows, neighbours, weights, nullptr, room}, array(), array(), array()};
        on_.fill_bytes(counts_ + 1, 0, sizeof(int32_t));
        run(n, number_nodes{keys, list, numbers, components, new_numbers, parts, counts_ + 1});
        run(n, old.graph,
            copy_components{old.graph, list, old.names, old.steps, new_numbers, starts, rows, neighbours, weights,
                            next.list, next.names, next.steps});
        next.parts = to_host(parts, detail::read_value(on_, counts_ + 1));
        std::ranges::sort(next.parts, {}, &range::begin);
        return next;
    }

    /// From an estimate of a level's mean weight. It doubles at least, so that coarsening cannot stall.
    float heavy_weight(int32_t n, int level) const {
        const double members = std::max(static_cast<double>(n_ - placed_) / n, std::ldexp(1.0, level));
        return static_cast<float>(choose_neighbours::heavy_factor * mean_weight_ * members);
    }

    /// Smooth coordinates for the nodes of a level.
    const point* embed(weighted_graph graph, int32_t n, const range* parts, int32_t part_count, int level) {
        auto* points = scratch_.take<point>(n);
        int32_t *choices = integers(n + 1), *numbers = integers(n + 1);
        run(n, graph, choose_neighbours{graph, static_cast<std::uint32_t>(level), heavy_weight(n, level), choices});
        if (level > 0) tasks(part_count, find_modes::most_nodes, find_modes{graph, parts, choices, points});
        run(n + 1, mark_roots{n, choices, numbers});
        const int32_t coarse_n = scan(numbers, n);
        if (coarse_n == 0) return points;
        {
            const arena::scope own(scratch_);
            int32_t *coarse = integers(n), *indices = integers(n), *sorted = integers(n), *members = integers(n);
            auto* coarse_parts = scratch_.take<range>(part_count);
            run(std::max(n, part_count),
                find_coarse_nodes{n, part_count, choices, numbers, parts, coarse, indices, coarse_parts});
            // The sort may change its keys.
            on_.copy(choices, coarse, n * sizeof(int32_t));
            sort(choices, indices, sorted, members, n, coarse_n);

            int32_t *first_members = choices, *starts = numbers, *weights = indices;
            run(n + 1, measure_members{graph, n, coarse_n, sorted, members, first_members, starts});
            const int32_t room = scan(starts, n);
            auto* rows = scratch_.take<range>(coarse_n);
            auto* strengths = scratch_.take<float>(room);
            int32_t* neighbours = integers(room);
            run(coarse_n, graph,
                contract_edges{graph, coarse, members, first_members, starts, rows, neighbours, weights, strengths});
            const point* below =
                embed({rows, neighbours, weights, strengths, room}, coarse_n, coarse_parts, part_count, level + 1);
            run(n, prolong_points{coarse_n, coarse, below, points});
        }
        // More sweeps gain a mesh nothing, and wipe the modes out of a graph with short paths.
        constexpr int sweeps = 2;
        auto* other = scratch_.take<point>(n);
        for (int sweep = 0; sweep < sweeps; ++sweep, std::swap(points, other))
            run(n, graph, smooth_points{graph, points, other});
        return points;
    }

    /// Cuts every part, and its sides in turn, as long as one set of fields serves.
    void divide(const subgraph& rest, std::uint8_t* sides) {
        const arena::scope own(scratch_);
        const std::int64_t n = rest.nodes, most_parts = n / leaf_size;
        const int trials = settings_.trials;
        const point* points =
            embed(rest.graph, rest.nodes, scratch_.copy_of<range>(rest.parts), std::ssize(rest.parts), 0);
        depth_view view{rest.graph,
                        rest.nodes,
                        0,
                        rest.list,
                        scratch_.take<part>(most_parts),
                        scratch_.take<interval>(all_fields * n),
                        scratch_.take<field_cut>(all_fields * most_parts),
                        settings_.flops_for_a_pass};
        run(n, rest.graph, make_smooth_fields{view, points});
        const trial_space space{trials,
                                n,
                                sides,
                                scratch_.take<flow_node>(trials * n),
                                integers(trials * trial_space::lists_each * n),
                                scratch_.take<double>(trials * most_parts)};
        auto* counts = scratch_.take<side_counts>(most_parts);
        on_.fill_bytes(sides, 0, trials * n);
        run(trials * n, clear_flows{space.all_flows});

        std::vector<part> parts;
        for (const range places : rest.parts) parts.push_back({places, smooth_fields});
        for (int depth = 0; depth < depths_for_fields && !parts.empty(); ++depth) {
            const std::int64_t count = view.part_count = static_cast<int32_t>(parts.size());
            const int32_t largest = largest_of(parts);
            on_.copy(view.parts, parts.data(), count * sizeof(part));
            tasks(count * (depth == 0 ? smooth_fields : all_fields), largest, sweep_fields{view, 0});
            if (depth == 0) {
                tasks(count * distance_fields, largest, make_distance_fields{view, space.lists});
                tasks(count * distance_fields, largest, sweep_fields{view, smooth_fields});
            }
            tasks(count * trials, largest, try_separators{view, space, settings_.band});
            tasks(count, largest, split_parts{view, space, depth == 0, counts});
            const std::vector<side_counts> sizes = to_host(counts, count);
            parts = sides_of(view, depth == 0 ? to_host(view.parts, count) : parts, sizes);
        }
    }

    /// The sides that are cut next, with the same fields.
    static std::vector<part> sides_of(const depth_view& view, const std::vector<part>& parts,
                                      const std::vector<side_counts>& sizes) {
        std::vector<part> sides;
        for (std::size_t k = 0; k < parts.size(); ++k) {
            if (view.pays(cube(sizes[k].separator_weight), price::new_fields, parts[k].size())) continue;
            const int32_t middle = parts[k].begin + sizes[k].first;
            for (const range side : {range{parts[k].begin, middle}, range{middle, middle + sizes[k].second}})
                if (side.size() > leaf_size) sides.push_back({side, parts[k].fields});
        }
        return sides;
    }

    const Backend& on_;
    int32_t n_, placed_ = 0;
    settings settings_;
    double mean_weight_ = 1;
    arena lasting_;
    /// Each subgraph is made from the one before.
    std::array<arena, 2> graphs_;
    arena scratch_;
    int32_t* order_;
    range* leaves_;
    /// Of the leaves, and of the latest parts.
    int32_t* counts_;
};

}  // namespace

std::vector<std::int32_t> dissect(const context& ctx, graph_view graph, effort use) {
    if (graph.nodes() <= 0) return {};
    return dispatch(ctx, [&](const auto& on) { return dissector(on, graph, use).dissect(graph); });
}

}  // namespace trivet::order
