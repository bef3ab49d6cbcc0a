#include "direct/fronts.hpp"

#include <numeric>

#include "cpu/order/tasks.hpp"

namespace trivet::direct {
namespace {

/// Steps whose columns of L have one pattern, and then the front that they head.
struct supernode {
    int32_t first, own_pivots;
    /// With those of the supernodes that were merged into it. `update_rows` is an upper bound.
    int32_t pivots, update_rows;
    /// The last supernode, which has no steps, is the parent of the roots.
    int32_t parent;
    int32_t merged_into = none;
    /// Its latest child, unless that was merged into it.
    int32_t open_child = none;
    /// What the zeros cost, along the dearest chain of merges that ends in it.
    float waste = 0;
};

buffer<supernode> find_supernodes(const host& on, const order::elimination_tree& tree) {
    const auto n = static_cast<int32_t>(tree.nodes.size());
    buffer<int32_t> owner(on, int64_t{n} + 1);
    on.for_ranges(n, n, [&](int32_t first, int32_t end) {
        for (int32_t k = first; k < end; ++k)
            owner[k] = k + 1 == n || tree.parent[k] != k + 1 || tree.column_counts[k] != tree.column_counts[k + 1] + 1;
    });
    owner[n] = 0;
    cpu::scan_counts(on, owner.data(), n + 1);
    buffer<supernode> found(on, int64_t{owner[n]} + 1);
    on.for_ranges(n, n, [&](int32_t first, int32_t end) {
        for (int32_t k = first; k < end; ++k) {
            if (owner[k] == owner[k + 1]) continue;
            int32_t start = k;
            while (start > 0 && owner[start - 1] == owner[k]) --start;
            found[owner[k]] = {start, k + 1 - start, k + 1 - start, tree.column_counts[k] - 1, owner[tree.parent[k]]};
        }
    });
    found[owner[n]] = {n, 0, 0, 0, none};
    return found;
}

/// Each joins its parent if that pays, or else takes in its last sibling, so that a hub has few children.
void amalgamate(const host& on, buffer<supernode>& all, const core::front_grain& grain, int32_t joined_steps) {
    const auto update_cost = [&](double rest) { return grain.update_cost * rest * rest / 2; };
    const auto cost = [&](double pivots, double rest) {
        return grain.front_cost + pivots * (pivots / 2 + rest) + update_cost(rest) +
               grain.flop_cost * front_flops(pivots, pivots + rest);
    };
    const auto loss = [&](const supernode& a, const supernode& b, int32_t rest) {
        return cost(a.pivots + b.pivots, rest) - cost(a.pivots, a.update_rows) - cost(b.pivots, b.update_rows);
    };
    // Along a band each single merge pays until the front is several times as long as it is wide, where a few more
    // updates would save most of its zeros. So a chain ends once those cost as much as some updates. The merges that
    // save only the fixed cost of a front are few, and are spared.
    constexpr double updates_for_a_chain = 8;
    const auto take = [&](int32_t s) {
        supernode &own = all[s], &parent = all[own.parent];
        const double lost = loss(own, parent, parent.update_rows), update = update_cost(own.update_rows);
        const double waste = own.waste + lost + grain.front_cost + update;
        if (parent.own_pivots > 0 && lost <= 0 &&
            waste <= updates_for_a_chain * update + grain.front_cost * grain.front_cost) {
            parent.waste = std::max(parent.waste, static_cast<float>(waste));
            own.merged_into = own.parent;
            parent.pivots += own.pivots;
            parent.open_child = none;
            return;
        }
        const int32_t last = std::exchange(parent.open_child, s);
        if (last == none) return;
        supernode& sibling = all[last];
        // A chain of roots costs least for each pivot where its zeros cost as much as a front.
        const double together = own.pivots + sibling.pivots;
        if (parent.own_pivots == 0 && (own.first >= joined_steps || together * together / 2 > grain.front_cost)) return;
        const auto rest = static_cast<int32_t>(
            std::min<int64_t>(int64_t{own.update_rows} + sibling.update_rows, parent.own_pivots + parent.update_rows));
        if (loss(own, sibling, rest) > 0) return;
        sibling.merged_into = s;
        own.pivots += sibling.pivots;
        own.update_rows = rest;
    };
    // A range leaves those whose parent has descendants outside it. So the result is that of one pass in order.
    const auto count = static_cast<int32_t>(all.size() - 1);
    buffer<bool> left(on, count);
    on.for_ranges(count, count, [&](int32_t first, int32_t end) {
        for (int32_t s = first, above = first == 0 ? count : first - 1; s < end; ++s) {
            while (above <= s) above = all[above].parent;
            left[s] = all[s].parent >= std::min(above, end);
            if (!left[s]) take(s);
        }
    });
    for (int32_t s = 0; s < count; ++s)
        if (left[s]) take(s);
}

/// Numbers the fronts and their steps. A supernode merges only into a later one, and takes its children along, so the
/// heads of the fronts are still in postorder.
assembly_tree number_fronts(const host& on, const buffer<supernode>& all, const order::elimination_tree& tree) {
    const auto n = std::ssize(tree.nodes), supernodes = std::ssize(all) - 1;
    const auto count = std::count_if(all.begin(), all.end() - 1, [](auto& s) { return s.merged_into == none; });
    const auto indices = [&](int64_t size) { return buffer<int32_t>(on, size); };
    assembly_tree t{indices(n),         indices(n),     buffer<core::front>(on, count),
                    indices(count + 2), indices(count), indices(0),
                    indices(0),         indices(n + 1)};
    buffer<int32_t> front_of = indices(all.size()), new_first = indices(all.size()), free_end = indices(count);
    front_of[supernodes] = core::no_front;
    auto f = static_cast<int32_t>(count), step = static_cast<int32_t>(n);
    for (auto s = supernodes - 1; s >= 0; --s) {
        const supernode& own = all[s];
        if (own.merged_into == none) {
            free_end[--f] = step;
            step -= own.pivots;
            t.fronts[f] = {step, own.pivots, own.pivots + own.update_rows, front_of[own.parent], 0, 0, 0, 0, 0, 0};
        }
        front_of[s] = own.merged_into == none ? f : front_of[own.merged_into];
        new_first[s] = free_end[front_of[s]] -= own.own_pivots;
    }
    on.for_ranges(supernodes, n, [&](int32_t first, int32_t end) {
        for (int32_t s = first; s < end; ++s)
            for (int32_t k = 0; k < all[s].own_pivots; ++k)
                t.steps[t.nodes[new_first[s] + k] = tree.nodes[all[s].first + k]] = new_first[s] + k;
    });

    int64_t rows = 0;
    std::ranges::fill(t.child_starts, 0);
    for (core::front& each : t.fronts) {
        each.rows = std::exchange(rows, rows + each.update_rows());
        if (each.parent != core::no_front) ++t.child_starts[each.parent + 2];
    }
    std::partial_sum(t.child_starts.begin(), t.child_starts.end(), t.child_starts.begin());
    for (f = 0; f < count; ++f)
        if (t.fronts[f].parent != core::no_front) t.children[t.child_starts[t.fronts[f].parent + 1]++] = f;
    t.row_steps = indices(rows);
    t.places = indices(rows);
    return t;
}

/// Finds the rows of fronts whose children have theirs.
class row_finder {
public:
    row_finder(const pivot_graph& graph, assembly_tree& t, int32_t* marks) : graph_(graph), t_(t), marks_(marks) {}

    void operator()(int32_t number) {
        // Merging a run costs a pass over all the rows so far, which a short one does not repay.
        constexpr std::size_t long_run = 16;
        core::front& f = t_.fronts[number];
        const int32_t end = f.first + f.pivots, mark = none - 1 - number;
        const auto is_new = [&](int32_t step) { return step >= end && std::exchange(marks_[step], mark) != mark; };
        sorted_.clear(), loose_.clear();
        for (const int32_t child : t_.children_of(number)) {
            const std::size_t before = loose_.size();
            for (const int32_t step : t_.update_steps(t_.fronts[child]))
                if (is_new(step)) loose_.push_back(step);
            if (loose_.size() - before < long_run && !sorted_.empty()) continue;
            merged_.resize(sorted_.size() + loose_.size() - before);
            std::ranges::merge(sorted_, std::span(loose_).subspan(before), merged_.begin());
            std::swap(sorted_, merged_);
            loose_.resize(before);
        }
        for (int32_t k = f.first; k < end; ++k) {
            graph_.view().prefetch(t_.nodes, k, t_.steps.data());
            int32_t edges = 0;
            for (int64_t e = graph_.offsets[t_.nodes[k]], last = graph_.offsets[t_.nodes[k] + 1]; e < last; ++e) {
                const int32_t step = t_.steps[graph_.neighbours[e]];
                edges += step > k;
                if (is_new(step)) loose_.push_back(step);
            }
            t_.edges_before[k] = edges;  // summed later
        }
        std::ranges::sort(loose_);
        std::ranges::merge(sorted_, loose_, t_.row_steps.data() + f.rows);
        f.size = f.pivots + static_cast<int32_t>(sorted_.size() + loose_.size());

        if (t_.children_of(number).empty()) return;
        t_.map_steps(f, marks_);
        for (const int32_t child : t_.children_of(number))
            std::ranges::transform(t_.update_steps(t_.fronts[child]), t_.places.data() + t_.fronts[child].rows,
                                   [&](int32_t step) { return marks_[step]; });
    }

private:
    const pivot_graph& graph_;
    assembly_tree& t_;
    /// Places are 0 or more, and the marks of fronts less than `none`.
    int32_t* marks_;
    std::vector<int32_t> sorted_, loose_, merged_;
};

}  // namespace

void assembly_tree::map_steps(const core::front& f, int32_t* place_of) const {
    std::iota(place_of + f.first, place_of + f.first + f.pivots, 0);
    int32_t place = f.pivots;
    for (const int32_t step : update_steps(f)) place_of[step] = place++;
}

assembly_tree assemble_tree(const host& on, const pivot_graph& graph, const order::elimination_tree& tree,
                            const core::front_grain& grain, int32_t joined_steps) {
    buffer<supernode> supernodes = find_supernodes(on, tree);
    amalgamate(on, supernodes, grain, joined_steps);
    assembly_tree t = number_fronts(on, supernodes, tree);
    on.begin("fronts");
    for_fronts_upward(
        on, t, graph, "fronts", [&](int32_t* marks, bool /*alone*/) { return row_finder(graph, t, marks); }, false);
    t.edges_before[graph.nodes()] = 0;
    cpu::scan_counts(on, t.edges_before.data(), graph.nodes() + 1);
    return t;
}

}  // namespace trivet::direct
