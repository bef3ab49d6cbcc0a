// The assembly tree: which pivots share a front, and which rows each front has.
#pragma once

#include "core/front/plan.hpp"
#include "direct/pivot_graph.hpp"
#include "order/elimination_tree.hpp"

namespace trivet::direct {

/// On the host. Fronts are in postorder, and their pivots are consecutive steps.
struct assembly_tree {
    /// The node of each step, and the step of each node.
    buffer<int32_t> nodes, steps;
    /// With their members up to `rows`.
    buffer<core::front> fronts;
    buffer<int32_t> child_starts, children;
    /// As in `core::front_plan`. The steps of an update ascend.
    buffer<int32_t> row_steps, places;
    /// Of each step and of their end: the edges that have an end at an earlier step.
    buffer<int32_t> edges_before;

    int32_t count() const { return static_cast<int32_t>(fronts.size()); }
    std::span<const int32_t> children_of(int32_t f) const {
        return {children.data() + child_starts[f], children.data() + child_starts[f + 1]};
    }
    std::span<const int32_t> update_steps(const core::front& f) const {
        return {row_steps.data() + f.rows, static_cast<std::size_t>(f.update_rows())};
    }
    std::span<const int32_t> places_of(const core::front& f) const {
        return {places.data() + f.rows, static_cast<std::size_t>(f.update_rows())};
    }
    /// Writes the place in `f` of each of its steps.
    void map_steps(const core::front& f, int32_t* place_of) const;
};

/// Calls worker(front) for each front after its children. Threads take ranges of fronts, and whoever ends a front's
/// last child goes on with it. With `tops_alone`, the fronts above the ranges' subtrees wait, and follow on the calling
/// thread. make_worker(map, alone) is given a number for each step.
template <class MakeWorker>
void for_fronts_upward(const host& on, const assembly_tree& t, const pivot_graph& graph, const char* stage,
                       const MakeWorker& make_worker, bool tops_alone = true) {
    // The monitor hears from the calling thread after so many entries of fronts.
    constexpr double entries_between_reports = 1e6;
    thread_maps maps(on, graph.nodes());
    // Of each front, and one more once it has been taken.
    std::vector<int32_t> ended_children(t.count());
    std::atomic<bool> failed = false;
    const std::thread::id caller = std::this_thread::get_id();
    const auto take = [&](int32_t first, int32_t end, bool alone) {
        auto worker = make_worker(maps.own(), alone);
        double entries = 0;
        const auto run = [&](int32_t f) {
            worker(f);
            ++ended_children[f];
            entries += static_cast<double>(t.fronts[f].size) * t.fronts[f].size;
            if (entries < entries_between_reports || std::this_thread::get_id() != caller) return;
            entries = 0;
            on.report(stage, f, t.count());
        };
        const auto frees = [&](int32_t parent) {
            return parent != core::no_front && (parent < end || !tops_alone) &&
                   ++std::atomic_ref(ended_children[parent]) == std::ssize(t.children_of(parent));
        };
        for (int32_t f = first; f < end && !failed; ++f)
            if (alone && ended_children[f] <= std::ssize(t.children_of(f))) {
                run(f);
            } else if (!alone && t.children_of(f).empty()) {
                run(f);
                for (int32_t above = t.fronts[f].parent; !failed && frees(above); above = t.fronts[above].parent)
                    run(above);
            }
    };
    on.for_ranges(t.count(), graph.neighbours.size(), [&](int32_t first, int32_t end) {
        try {
            if (end - first < t.count()) take(first, end, false);
        } catch (...) {
            failed = true;
            throw;
        }
    });
    take(0, t.count(), true);
}

/// Of eliminating so many pivots from one triangle of a front.
inline double front_flops(double pivots, double size) {
    const double rest = size - pivots;
    return (size * size * size - rest * rest * rest) / 3;
}

/// Merges supernodes where the zeros that this stores cost less than the front that it saves.
/// Roots share a front only within the first `joined_steps`.
/// Source: Ashcraft and Grimes, ACM Trans. Math. Software 15(4), 1989.
assembly_tree assemble_tree(const host& on, const pivot_graph& graph, const order::elimination_tree& tree,
                            const core::front_grain& grain, int32_t joined_steps);

}  // namespace trivet::direct
