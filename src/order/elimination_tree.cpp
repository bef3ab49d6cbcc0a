#include "order/elimination_tree.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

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
          scratch_(cpu_, 4 * (std::int64_t{n_} + 1)) {}

    elimination_tree build(std::span<const int32_t> nodes) {
        const std::array arrays{&tree_.nodes, &tree_.rank, &tree_.parent, &tree_.column_counts};
        cpu::for_each_part(cpu_, threads_, arrays.size(), [&](std::int64_t k) { arrays[k]->resize(n_); });
        for_each_step([&](int32_t k) { tree_.rank[nodes[k]] = k; });
        find_parents(nodes, array(0), array(1));
        postorder(nodes, array(0), array(1), array(2), array(3));
        count_columns(array(0));
        return std::move(tree_);
    }

private:
    int32_t* array(int k) { return scratch_.data() + k * (std::int64_t{n_} + 1); }
    int32_t weight(int32_t step) const { return graph_.weights.empty() ? 1 : graph_.weights[tree_.nodes[step]]; }

    template <class Body>
    void for_each_step(const Body& body) const {
        for_each_range(cpu_, threads_, n_, [&](int32_t begin, int32_t end) {
            for (int32_t k = begin; k < end; ++k) body(k);
        });
    }

    /// Each thread finishes the subtrees that lie within its range of steps. One thread then takes the steps above
    /// them, which are few if the order keeps subtrees together.
    /// Source: Liu, SIAM J. Matrix Anal. Appl. 11(1), 1990.
    void find_parents(std::span<const int32_t> nodes, int32_t* parent, int32_t* shortcut) const {
        const int32_t n = n_, *rank = tree_.rank.data();
        // Makes `step` the parent of the roots below its neighbours. A root that waits has no parent yet, and is its
        // own shortcut. Returns whether the step's subtree is now whole.
        const auto adopt = [&](int32_t step, int32_t begin) {
            bool whole = true;
            for (const int32_t neighbour : graph_.neighbours_of(nodes[step])) {
                int32_t k = rank[neighbour];
                if (k > step) continue;
                if (k < begin) {
                    whole = false;
                    continue;
                }
                while (shortcut[k] != k) k = shortcut[k] = shortcut[shortcut[k]];
                if (k == step) continue;
                if (parent[k] == waits)
                    whole = false;
                else
                    parent[k] = shortcut[k] = step;
            }
            return whole;
        };
        std::vector<std::vector<int32_t>> waiting(threads_);
        cpu::for_each_part(cpu_, threads_, threads_, [&](std::int64_t part) {
            const auto begin = static_cast<int32_t>(cpu::share_start(n, part, threads_));
            const auto end = static_cast<int32_t>(cpu::share_start(n, part + 1, threads_));
            for (int32_t step = begin; step < end; ++step) {
                shortcut[step] = step;
                parent[step] = adopt(step, begin) ? n : waits;
                if (parent[step] == waits) waiting[part].push_back(step);
            }
        });
        for (const auto& steps : waiting)
            for (const int32_t step : steps) {
                parent[step] = n;
                adopt(step, 0);
            }
    }

    /// Renumbers the steps so that each follows its descendants at once, and its largest subtree last.
    void postorder(std::span<const int32_t> nodes, const int32_t* parent, int32_t* size, int32_t* largest,
                   int32_t* place) {
        const int32_t n = n_;
        for_each_step([&](int32_t k) { size[k] = 1, largest[k] = n; });
        size[n] = 0;
        for (int32_t k = 0; k < n; ++k)
            if (const int32_t p = parent[k]; p < n) {
                size[p] += size[k];
                if (size[k] >= size[largest[p]]) largest[p] = k;
            }
        // Once a step has its place, `size` holds where the room for its lesser subtrees ends.
        int32_t roots_end = n;
        for (int32_t k = n - 1; k >= 0; --k) {
            const int32_t p = parent[k];
            if (p < n && largest[p] == k) {
                place[k] = place[p] - 1;
            } else {
                int32_t& end = p < n ? size[p] : roots_end;
                place[k] = end - 1;
                end -= size[k];
            }
            size[k] = place[k] - size[largest[k]];
        }
        place[n] = n;
        for_each_step([&](int32_t k) {
            tree_.nodes[place[k]] = nodes[k];
            tree_.rank[nodes[k]] = place[k];
            tree_.parent[place[k]] = place[parent[k]];
        });
    }

    /// A column's count is a sum over its subtree, where each row adds its weight at its leaves, and takes it off where
    /// their paths join, and above itself. A path leaves a chain of largest subtrees at most log n times.
    /// Source: Gilbert, Ng and Peyton, SIAM J. Matrix Anal. Appl. 15(4), 1994.
    void count_columns(int32_t* chain_end) {
        const int32_t n = n_, *rank = tree_.rank.data(), *parent = tree_.parent.data();
        int32_t* counts = tree_.column_counts.data();
        for (int32_t k = n - 1; k >= 0; --k) chain_end[k] = k + 1 < n && parent[k] == k + 1 ? chain_end[k + 1] : k;
        const auto add = [counts, alone = threads_ == 1](int32_t k, int32_t rows) {
            if (alone)
                counts[k] += rows;
            else
                std::atomic_ref(counts[k]).fetch_add(rows, std::memory_order_relaxed);
        };
        for_each_range(cpu_, threads_, n, [&](int32_t begin, int32_t end) {
            std::vector<int32_t> earlier;
            for (int32_t step = begin; step < end; ++step) {
                const auto neighbours = graph_.neighbours_of(tree_.nodes[step]);
                if (earlier.size() < neighbours.size()) earlier.resize(neighbours.size());
                int32_t found = 0;
                for (const int32_t neighbour : neighbours) {
                    earlier[found] = rank[neighbour];
                    found += earlier[found] < step;
                }
                std::sort(earlier.begin(), earlier.begin() + found);
                const int32_t rows = weight(step);
                add(found > 0 ? earlier[0] : step, rows);
                for (int32_t k = 1; k < found; ++k) {
                    int32_t meeting = earlier[k - 1];
                    while (chain_end[meeting] < earlier[k]) meeting = parent[chain_end[meeting]];
                    if (meeting > earlier[k]) add(earlier[k], rows), add(meeting, -rows);
                }
            }
        });
        for (int32_t k = 0; k < n; ++k) {
            const int32_t rows = weight(k);
            if (parent[k] < n) counts[parent[k]] += counts[k] - rows;
            const double w = rows, middle = counts[k] - (w - 1) / 2;
            tree_.entries += w * middle;
            tree_.flops += w * (middle * middle + (w * w - 1) / 12);
        }
    }

    static constexpr int32_t waits = -1;

    cpu::backend cpu_;
    graph_view graph_;
    int32_t n_;
    int threads_;
    buffer<int32_t> scratch_;
    elimination_tree tree_;
};

}  // namespace

elimination_tree eliminate(const context& ctx, graph_view graph, std::span<const std::int32_t> nodes) {
    return nodes.empty() ? elimination_tree{} : tree_builder(ctx, graph).build(nodes);
}

}  // namespace trivet::order
