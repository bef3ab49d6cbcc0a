#include "order/elimination_tree.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "cpu/order/tasks.hpp"
#include "order/host.hpp"
#include "trivet/buffer.hpp"

namespace trivet::order {
namespace {

using std::int32_t;

class tree_builder {
public:
    tree_builder(const context& ctx, graph_view graph)
        : cpu_(host_of(ctx)),
          graph_(graph),
          n_(graph.nodes()),
          threads_(cpu_.threads_for(n_ + std::ssize(graph.neighbours), edges_for_a_thread)),
          scratch_(cpu_, 5 * (std::int64_t{n_} + 1)),
          on_top_(cpu_, std::int64_t{n_} + 1),
          tops_(threads_) {}

    elimination_tree build(std::span<const int32_t> nodes) {
        const std::array arrays{&tree_.nodes, &tree_.rank, &tree_.parent, &tree_.column_counts};
        cpu::for_each_part(cpu_, threads_, arrays.size(), [&](std::int64_t k) { arrays[k]->resize(n_); });
        for_each_share([&](int /*share*/, int32_t begin, int32_t end) {
            for (int32_t k = begin; k < end; ++k) tree_.rank[nodes[k]] = k;
        });
        find_parents(nodes, array(0), array(1));
        postorder(nodes, array(0), array(1), array(2), array(3), array(4));
        mark_rows(array(4), array(0), array(1));
        add_up_subtrees(array(4), array(1));
        return std::move(tree_);
    }

private:
    int32_t* array(int k) { return scratch_.data() + k * (std::int64_t{n_} + 1); }
    int32_t weight(int32_t step) const { return graph_.weights.empty() ? 1 : graph_.weights[tree_.nodes[step]]; }

    /// Calls body(share, begin, end) for each thread's share of the steps.
    template <class Body>
    void for_each_share(const Body& body) const {
        cpu::for_each_part(cpu_, threads_, threads_, [&](std::int64_t share) {
            body(static_cast<int>(share), static_cast<int32_t>(cpu::share_start(n_, share, threads_)),
                 static_cast<int32_t>(cpu::share_start(n_, share + 1, threads_)));
        });
    }

    std::vector<int32_t> all_tops() const {
        std::vector<int32_t> tops;
        for (const auto& steps : tops_) tops.insert(tops.end(), steps.begin(), steps.end());
        return tops;
    }

    /// The steps before `step` at which the neighbours of `node` are eliminated. They lie in `room`.
    std::span<int32_t> earlier_steps(int32_t node, int32_t step, std::vector<int32_t>& room) const {
        const auto neighbours = graph_.neighbours_of(node);
        if (room.size() < 2 * neighbours.size()) room.resize(2 * neighbours.size());
        int32_t* next = room.data();
        for (const int32_t* rank = tree_.rank.data(); const int32_t neighbour : neighbours) {
            *next = rank[neighbour];
            next += *next < step;
        }
        return {room.data(), next};
    }

    /// Sorts distinct steps, perhaps into the room behind them. Counting is quicker for few, since it has no branches.
    static std::span<int32_t> sorted(std::span<int32_t> steps) {
        constexpr std::size_t few = 96;
        if (steps.size() > few) {
            // A hub's neighbours often come in the order of their numbers, or against it.
            if (steps.front() > steps.back()) std::ranges::reverse(steps);
            if (!std::ranges::is_sorted(steps)) std::ranges::sort(steps);
            return steps;
        }
        const std::span result(steps.data() + steps.size(), steps.size());
        for (const int32_t step : steps) {
            int32_t place = 0;
            for (const int32_t other : steps) place += other < step;
            result[place] = step;
        }
        return result;
    }

    /// Each thread finishes the subtrees that lie within its share of the steps. One thread then takes the steps on top
    /// of them, which are few if the order keeps subtrees together.
    /// Source: Liu, SIAM J. Matrix Anal. Appl. 11(1), 1990.
    void find_parents(std::span<const int32_t> nodes, int32_t* parent, int32_t* shortcut) {
        bool* on_top = on_top_.data();
        // Makes `step` the parent of the roots above some earlier steps, but of none that waits on top. Returns whether
        // its subtree is now whole.
        const auto adopt = [&](int32_t step, std::span<const int32_t> earlier, int32_t begin, bool tops_wait) {
            bool whole = true;
            for (int32_t k : earlier) {
                if (k >= begin)
                    while (shortcut[k] != k) k = shortcut[k] = shortcut[shortcut[k]];
                if (k < begin || (tops_wait && on_top[k]))
                    whole = false;
                else
                    parent[k] = shortcut[k] = step;
            }
            parent[step] = n_;
            return whole;
        };
        for_each_share([&](int share, int32_t begin, int32_t end) {
            std::vector<int32_t> room, tops;
            for (int32_t step = begin; step < end; ++step) {
                graph_.prefetch(nodes, step, tree_.rank.data());
                shortcut[step] = step, on_top[step] = false;
                if (!adopt(step, earlier_steps(nodes[step], step, room), begin, true))
                    on_top[step] = true, tops.push_back(step);
            }
            if (threads_ > 1)
                for (int32_t k = end - 1; k >= begin; --k) shortcut[k] = shortcut[shortcut[k]];
            tops_[share] = std::move(tops);
        });
        on_top[n_] = true;

        // All threads list the roots that the steps on top touch, each list followed by its step's complement.
        const std::vector<int32_t> tops = all_tops();
        std::vector<std::vector<int32_t>> lists(threads_);
        cpu::for_each_part(cpu_, threads_, threads_, [&](std::int64_t share) {
            std::vector<int32_t> room, list;
            const std::int64_t end = cpu::share_start(std::ssize(tops), share + 1, threads_);
            for (std::int64_t i = cpu::share_start(std::ssize(tops), share, threads_); i < end; ++i) {
                int32_t last = n_;
                for (const int32_t k : earlier_steps(nodes[tops[i]], tops[i], room))
                    if (std::exchange(last, shortcut[k]) != shortcut[k]) list.push_back(last);
                list.push_back(~tops[i]);
            }
            lists[share] = std::move(list);
        });
        for (const auto& list : lists)
            for (auto begin = list.begin(), end = begin; end != list.end(); ++end)
                if (*end < 0) adopt(~*end, {begin, end}, 0, false), begin = end + 1;
    }

    /// Renumbers the steps so that each follows its descendants at once, and its largest subtree last. Leaves each new
    /// step's first descendant in `first`.
    void postorder(std::span<const int32_t> nodes, const int32_t* parent, int32_t* size, int32_t* largest,
                   int32_t* place, int32_t* first) {
        const int32_t n = n_;
        const bool* on_top = on_top_.data();
        const auto add_to_parent = [=](int32_t k) {
            const int32_t p = parent[k];
            if (p == n) return;
            size[p] += size[k];
            largest[p] = size[k] >= size[largest[p]] ? k : largest[p];
        };
        size[n] = 0, largest[n] = n;
        for_each_share([&](int share, int32_t begin, int32_t end) {
            std::fill(size + begin, size + end, 1), std::fill(largest + begin, largest + end, n);
            std::vector<int32_t> below_tops;
            for (int32_t k = begin; k < end; ++k) on_top[parent[k]] ? below_tops.push_back(k) : add_to_parent(k);
            tops_[share] = std::move(below_tops);
        });
        const std::vector<int32_t> tops = all_tops();
        for (const int32_t k : tops) add_to_parent(k);

        // Once a step has its place, `size` holds where the room for its lesser subtrees ends.
        place[n] = n;
        int32_t roots_end = n;
        const auto find_place = [&, place, size, first](int32_t k) {
            const int32_t p = parent[k], own = size[k];
            int32_t& end = p < n ? size[p] : roots_end;
            const bool is_last = largest[p] == k;
            place[k] = (is_last ? place[p] : end) - 1;
            end -= is_last ? 0 : own;
            first[place[k]] = place[k] + 1 - own;
            size[k] = place[k] - size[largest[k]];
        };
        std::for_each(tops.rbegin(), tops.rend(), find_place);
        for_each_share([&](int /*share*/, int32_t begin, int32_t end) {
            for (int32_t k = end - 1; k >= begin; --k) {
                if (!on_top[parent[k]]) find_place(k);
                tree_.nodes[place[k]] = nodes[k];
                tree_.rank[nodes[k]] = place[k];
                tree_.parent[place[k]] = place[parent[k]];
            }
        });
    }

    /// A column's count is a sum over its subtree, where each row adds its weight at its leaves, and takes it off where
    /// their paths join, and at itself. A path leaves a chain of largest subtrees at most log n times.
    /// Source: Gilbert, Ng and Peyton, SIAM J. Matrix Anal. Appl. 15(4), 1994.
    void mark_rows(const int32_t* first, int32_t* chain_end, int32_t* marks) {
        const int32_t n = n_, *parent = tree_.parent.data();
        const auto mark_row = [&](int32_t step, std::vector<int32_t>& room, auto add) {
            graph_.prefetch(tree_.nodes, step, tree_.rank.data());
            // A step that follows its child is no leaf. That spares the sort all but one unknown of each mesh node.
            const auto all = earlier_steps(tree_.nodes[step], step, room);
            std::size_t kept = 0;
            for (int32_t last = n; const int32_t k : all) {
                all[kept] = k;
                kept += k != last + 1 || first[k] == k;
                last = k;
            }
            const auto earlier = sorted(all.first(kept));
            if (earlier.empty()) return;
            const int32_t rows = weight(step);
            add(earlier[0], rows), add(step, -rows);
            for (std::size_t k = 1; k < earlier.size(); ++k) {
                int32_t meeting = earlier[k - 1];
                if (meeting >= first[earlier[k]]) continue;
                while (chain_end[meeting] < earlier[k]) meeting = parent[chain_end[meeting]];
                add(earlier[k], rows), add(meeting, -rows);
            }
        };
        for_each_share([&](int share, int32_t begin, int32_t end) {
            // A chain that goes on in the next share is taken as two.
            for (int32_t k = end - 1; k >= begin; --k) {
                chain_end[k] = k + 1 < end && parent[k] == k + 1 ? chain_end[k + 1] : k;
                marks[k] = 0;
            }
            std::vector<int32_t> room, tops;
            for (int32_t step = begin; step < end; ++step)
                if (first[step] < begin)
                    tops.push_back(step);
                else
                    mark_row(step, room, [marks](int32_t k, int32_t rows) { marks[k] += rows; });
            tops_[share] = std::move(tops);
        });
        marks[n] = 0;
        const std::vector<int32_t> tops = all_tops();
        for_each_range(cpu_, threads_, std::ssize(tops), [&](int32_t begin, int32_t end) {
            std::vector<int32_t> room;
            for (int32_t i = begin; i < end; ++i)
                mark_row(tops[i], room, [marks](int32_t k, int32_t rows) {
                    std::atomic_ref(marks[k]).fetch_add(rows, std::memory_order_relaxed);
                });
        });
    }

    void add_up_subtrees(const int32_t* first, int32_t* marks) {
        cpu::scan_counts(cpu_, marks, n_ + 1);
        // Blocks of a fixed size, so that the rounding does not depend on the threads.
        constexpr std::int64_t block = 1 << 13;
        std::vector<std::pair<double, double>> sums(core::ceil_div(std::int64_t{n_}, block));
        cpu::for_each_part(cpu_, threads_, std::ssize(sums), [&](std::int64_t b) {
            double entries = 0, flops = 0;
            for (std::int64_t k = b * block, end = std::min<std::int64_t>(n_, k + block); k < end; ++k) {
                const int32_t rows = weight(static_cast<int32_t>(k));
                const int32_t count = tree_.column_counts[k] =
                    static_cast<int32_t>(std::int64_t{rows} + marks[k + 1] - marks[first[k]]);
                const double w = rows, middle = count - (w - 1) / 2;
                entries += w * middle;
                flops += w * middle * middle + (w * w - 1) * w / 12;
            }
            sums[b] = {entries, flops};
        });
        for (const auto& [entries, flops] : sums) tree_.entries += entries, tree_.flops += flops;
    }

    cpu::backend cpu_;
    graph_view graph_;
    int32_t n_;
    int threads_;
    buffer<int32_t> scratch_;
    /// Whether a step's subtree begins in an earlier share than its own.
    buffer<bool> on_top_;
    /// For each share, the steps that its thread leaves for later.
    std::vector<std::vector<int32_t>> tops_;
    elimination_tree tree_;
};

}  // namespace

elimination_tree eliminate(const context& ctx, graph_view graph, std::span<const std::int32_t> nodes) {
    return nodes.empty() ? elimination_tree{} : tree_builder(ctx, graph).build(nodes);
}

}  // namespace trivet::order
