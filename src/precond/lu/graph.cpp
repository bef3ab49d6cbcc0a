#include "precond/lu/graph.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

namespace trivet::precond::lu {
namespace {

constexpr int none = -1;

host_pattern transposed(const host_pattern& a) {
    host_pattern t{std::vector<int>(a.rows() + 2), std::vector<int>(a.columns.size())};
    for (const int j : a.columns) ++t.offsets[j + 2];
    std::partial_sum(t.offsets.begin(), t.offsets.end(), t.offsets.begin());
    for (int i = 0; i < a.rows(); ++i)
        for (const int j : a.row(i)) t.columns[t.offsets[j + 1]++] = i;
    t.offsets.pop_back();
    return t;
}

/// Each step's parent is the first later step that it changes. Roots have the number of steps.
/// Source: Liu, SIAM J. Matrix Anal. Appl. 11(1), 1990.
std::vector<int> elimination_tree(const host_pattern& graph, const std::vector<int>& order) {
    const int n = graph.rows();
    const std::vector<int> rank = inverse_of(order);
    std::vector<int> parent(n, n), shortcut(n, n);
    for (int step = 0; step < n; ++step)
        for (const int neighbour : graph.row(order[step]))
            for (int k = rank[neighbour]; k < step; k = std::exchange(shortcut[k], step))
                if (shortcut[k] == n) parent[k] = step;
    return parent;
}

/// Renumbers the steps so that each follows its descendants at once. Returns the first descendant of each.
std::vector<int> make_subtrees_contiguous(std::vector<int>& parent, std::vector<int>& order) {
    const auto n = static_cast<int>(order.size());
    std::vector<int> size(n + 1, 1), place(n + 1, n), free_end(n + 1, n);
    for (int k = 0; k < n; ++k) size[parent[k]] += size[k];
    for (int k = n - 1; k >= 0; --k) {
        place[k] = free_end[k] = free_end[parent[k]] - 1;
        free_end[parent[k]] -= size[k];
    }
    std::vector<int> first(n), new_parent(n), new_order(n);
    for (int k = 0; k < n; ++k) {
        first[place[k]] = place[k] + 1 - size[k];
        new_parent[place[k]] = place[parent[k]];
        new_order[place[k]] = order[k];
    }
    parent = std::move(new_parent);
    order = std::move(new_order);
    return first;
}

}  // namespace

std::vector<int> inverse_of(const std::vector<int>& order) {
    std::vector<int> rank(order.size());
    for (int k = 0; k < std::ssize(order); ++k) rank[order[k]] = k;
    return rank;
}

host_pattern symmetrised(const host_pattern& a) {
    const host_pattern t = transposed(a);
    host_pattern both;
    both.offsets.reserve(a.offsets.size());
    both.columns.reserve(2 * a.columns.size());
    for (int i = 0; i < a.rows(); ++i) {
        std::ranges::set_union(a.row(i), t.row(i), std::back_inserter(both.columns));
        both.columns.erase(std::remove(both.columns.begin() + both.offsets.back(), both.columns.end(), i),
                           both.columns.end());
        both.offsets.push_back(static_cast<int>(both.columns.size()));
    }
    return both;
}

/// Searches that share their marks in each phase, and change direction between phases.
/// Source: Duff, Kaya and Uçar, ACM Trans. Math. Software 38(2), 2011.
std::optional<int> unmatched_row(const host_pattern& a) {
    const int n = a.rows();
    std::vector<int> owner(n, none), seen(n, none), tried(n), looked(a.offsets), waiting, path;
    for (int i = 0; i < n; ++i) {
        if (a.row(i).empty()) return i;
        if (std::ranges::binary_search(a.row(i), i))
            owner[i] = i;
        else
            waiting.push_back(i);
    }
    for (int phase = 0; !waiting.empty(); ++phase) {
        const auto column_of = [&](int i, int turn) {
            return a.columns[phase % 2 == 0 ? a.offsets[i] + turn : a.offsets[i + 1] - 1 - turn];
        };
        const auto finds_column = [&](int root) {
            tried[root] = 0;
            for (path = {root}; !path.empty();) {
                const int i = path.back();
                while (looked[i] < a.offsets[i + 1] && owner[a.columns[looked[i]]] != none) ++looked[i];
                if (looked[i] < a.offsets[i + 1]) {
                    owner[a.columns[looked[i]]] = i;
                    path.pop_back();
                    for (const int earlier : path) owner[column_of(earlier, tried[earlier] - 1)] = earlier;
                    return true;
                }
                if (tried[i] == std::ssize(a.row(i))) {
                    path.pop_back();
                } else if (const int j = column_of(i, tried[i]++); std::exchange(seen[j], phase) != phase) {
                    tried[path.emplace_back(owner[j])] = 0;
                }
            }
            return false;
        };
        // The first search of a phase meets no marks of others, so its failure is final.
        if (!finds_column(waiting.back())) return waiting.back();
        waiting.pop_back();
        std::erase_if(waiting, finds_column);
    }
    return {};
}

/// A column's count is the sum of weights over its subtree, where each row adds one at its leaves, and takes one off
/// where their paths join.
/// Source: Gilbert, Ng and Peyton, SIAM J. Matrix Anal. Appl. 15(4), 1994.
fill eliminate(const host_pattern& graph, std::vector<int>& order) {
    const int n = graph.rows();
    std::vector<int> parent = elimination_tree(graph, order);
    const std::vector<int> first = make_subtrees_contiguous(parent, order), rank = inverse_of(order);
    std::vector<int> weight(n + 1), last_leaf(n, none), joined(n + 1);
    std::iota(joined.begin(), joined.end(), 0);
    for (int k = 0; k < n; ++k) {
        weight[k] += first[k] == k;
        --weight[parent[k]];
        for (const int neighbour : graph.row(order[k])) {
            const int later = rank[neighbour];
            if (later <= k || last_leaf[later] >= first[k]) continue;
            ++weight[k];
            int meeting = std::exchange(last_leaf[later], k);
            if (meeting == none) continue;
            while (joined[meeting] != meeting) meeting = joined[meeting] = joined[joined[meeting]];
            --weight[meeting];
        }
        joined[k] = parent[k];
    }
    fill made;
    for (int k = 0; k < n; ++k) {
        if (parent[k] < n) weight[parent[k]] += weight[k];
        const double below = weight[k] - 1;
        made.entries += 2 * below + 1;
        made.flops += 2 * below * below + below;
    }
    return made;
}

/// The rows that share a column are a clique, which fills just as a star around the first of them does. A dense column
/// would make all rows one clique, though it is seldom a pivot, so it counts as one column of the factors.
fill eliminate_rows(const host_pattern& a, std::vector<int>& order) {
    const int n = a.rows();
    const double dense = std::max(16.0, 10 * std::sqrt(n));
    std::vector<int> length(n), first(n, none);
    for (const int i : order)
        for (const int j : a.row(i))
            if (length[j]++ == 0) first[j] = i;
    host_pattern stars;
    for (int i = 0; i < n; ++i) {
        for (const int j : a.row(i))
            if (length[j] <= dense) stars.columns.push_back(first[j]);
        stars.offsets.push_back(static_cast<int>(stars.columns.size()));
    }
    fill made = eliminate(symmetrised(transposed(stars)), order);
    made.entries += n * static_cast<double>(std::ranges::count_if(length, [&](int count) { return count > dense; }));
    return made;
}

}  // namespace trivet::precond::lu
