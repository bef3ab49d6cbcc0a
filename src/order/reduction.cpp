#include "order/reduction.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "core/team.hpp"
#include "order/host.hpp"

namespace trivet::order {
namespace {

using std::int32_t;

constexpr int32_t dense = -1;

/// AMD's rule is ten times the root of n. Far above the mean degree, a row as long as a plane mesh's separator already
/// belongs in the first separators, and would only hide the graph's shape.
double least_dense_degree(graph_view graph) {
    constexpr double factor = 10;
    const double root = std::sqrt(graph.nodes()), mean = static_cast<double>(graph.neighbours.size()) / graph.nodes();
    return std::clamp(factor * (mean + 1), root, factor * root);
}

}  // namespace

reduction::reduction(const cpu::backend& cpu, graph_view whole)
    : cpu_(cpu), whole_(whole), reduced_(whole), groups_(cpu, whole.nodes()), neighbours_(cpu) {
    const int threads = cpu.threads_for(whole.nodes() + std::ssize(whole.neighbours), edges_for_a_thread);
    if (whole.nodes() > 0 && find_groups(threads))
        copy_leaders(threads);
    else
        groups_ = buffer<int32_t>(cpu);
}

/// Identical nodes are neighbours with the same sum of hashes. A pair that only seems so costs a little fill.
/// Source: Ashcraft, SIAM J. Sci. Comput. 16(6), 1995.
bool reduction::find_groups(int threads) {
    const int32_t n = whole_.nodes();
    const double least_dense = least_dense_degree(whole_);
    const auto is_dense = [&](int32_t v) { return static_cast<double>(whole_.neighbours_of(v).size()) >= least_dense; };
    buffer<std::uint32_t> sums(cpu_, n);
    for_each_range(cpu_, threads, n, [&](int32_t begin, int32_t end) {
        for (int32_t v = begin; v < end; ++v) {
            std::uint32_t sum = core::scrambled(v);
            for (const int32_t u : whole_.neighbours_of(v)) sum += core::scrambled(u);
            sums[v] = sum;
        }
    });
    // A copy takes about as long as the dissection of this share of the nodes.
    constexpr int32_t share_worth_a_copy = 32;
    std::atomic<int32_t> merged = 0, set_aside = 0;
    for_each_range(cpu_, threads, n, [&](int32_t begin, int32_t end) {
        int32_t followers = 0, dense_rows = 0;
        for (int32_t v = begin; v < end; ++v) {
            int32_t first = v;
            for (const int32_t u : whole_.neighbours_of(v))
                if (sums[u] == sums[v] && u < first && !is_dense(u)) first = u;
            groups_[v] = is_dense(v) ? dense : first;
            followers += first != v, dense_rows += is_dense(v);
        }
        merged += followers, set_aside += dense_rows;
    });
    return set_aside > 0 || merged > n / share_worth_a_copy;
}

void reduction::copy_leaders(int threads) {
    const int32_t n = whole_.nodes();
    buffer<int32_t> numbers(cpu_, n);
    leaders_.reserve(n), weights_.reserve(n);
    for (int32_t v = 0; v < n; ++v) {
        numbers[v] = groups_[v] == v ? static_cast<int32_t>(leaders_.size()) : dense;
        if (groups_[v] == dense) continue;
        if (groups_[v] == v) leaders_.push_back(v), weights_.push_back(0);
        groups_[v] = groups_[v] == v ? numbers[v] : groups_[groups_[v]];
        weights_[groups_[v]] += whole_.weights.empty() ? 1 : whole_.weights[v];
    }
    offsets_.resize(leaders_.size() + 1);
    for_each_range(cpu_, threads, std::ssize(leaders_), [&](int32_t begin, int32_t end) {
        for (int32_t k = begin; k < end; ++k)
            offsets_[k + 1] = std::ranges::count_if(whole_.neighbours_of(leaders_[k]),
                                                    [&](int32_t u) { return numbers[u] != dense; });
    });
    std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
    neighbours_ = buffer<int32_t>(cpu_, offsets_.back());
    for_each_range(cpu_, threads, std::ssize(leaders_), [&](int32_t begin, int32_t end) {
        int32_t* next = neighbours_.data() + offsets_[begin];
        for (int32_t k = begin; k < end; ++k)
            for (const int32_t u : whole_.neighbours_of(leaders_[k]))
                if (numbers[u] != dense) *next++ = numbers[u];
    });
    reduced_ = {offsets_, {neighbours_.begin(), neighbours_.end()}, weights_};
}

std::vector<int32_t> reduction::expand(std::vector<int32_t> order) const {
    if (groups_.size() == 0) return order;
    // By group, with the dense rows' first.
    std::vector<int32_t> next(order.size() + 1), whole(groups_.size());
    for (const int32_t group : groups_) ++next[group + 1];
    int32_t step = 0;
    for (const int32_t group : order) step += std::exchange(next[group + 1], step);
    next[0] = step;
    for (int32_t v = 0; v < groups_.size(); ++v) whole[next[groups_[v] + 1]++] = v;
    std::stable_sort(whole.begin() + step, whole.end(), [&](int32_t a, int32_t b) {
        return whole_.neighbours_of(a).size() < whole_.neighbours_of(b).size();
    });
    return whole;
}

}  // namespace trivet::order
