#include "order/reduction.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <numeric>

#include "core/team.hpp"
#include "cpu/order/tasks.hpp"
#include "order/host.hpp"

namespace trivet::order {
namespace {

using std::int32_t;

constexpr int32_t dense = -1;

/// AMD's rule is ten times the root of n. But rows of a tenth of that, if far above the mean and no more in number than
/// a plane mesh's separator, also belong in the first separators, and would only hide the graph's shape.
double least_dense_degree(const cpu::backend& cpu, int threads, graph_view graph) {
    constexpr double factor = 10;
    const double root = std::sqrt(graph.nodes()), mean = static_cast<double>(graph.neighbours.size()) / graph.nodes();
    const double lower = std::clamp(factor * (mean + 1), root, factor * root);
    std::atomic<int32_t> count = 0;
    for_each_index(cpu, threads, graph.nodes(), [&](int32_t v) {
        if (static_cast<double>(graph.neighbours_of(v).size()) >= lower) ++count;
    });
    return count <= root ? lower : factor * root;
}

}  // namespace

reduction::reduction(const cpu::backend& cpu, graph_view whole)
    : cpu_(cpu),
      whole_(whole),
      reduced_(whole),
      threads_(cpu.threads_for(whole.nodes() + std::ssize(whole.neighbours), edges_for_a_thread)),
      leaders_(cpu, whole.nodes()),
      names_(cpu),
      sizes_(cpu),
      weights_(cpu),
      offsets_(cpu),
      neighbours_(cpu) {
    if (whole.nodes() > 0 && find_leaders())
        copy_leaders();
    else
        leaders_ = buffer<int32_t>(cpu);
}

/// Identical nodes are neighbours with the same sum of hashes. A pair that only seems so costs a little fill.
/// Source: Ashcraft, SIAM J. Sci. Comput. 16(6), 1995.
bool reduction::find_leaders() {
    const int32_t n = whole_.nodes();
    const double least_dense = least_dense_degree(cpu_, threads_, whole_);
    const auto is_dense = [&](int32_t v) { return static_cast<double>(whole_.neighbours_of(v).size()) >= least_dense; };
    buffer<std::uint32_t> sums(cpu_, n);
    buffer<int32_t> first_alike(cpu_, n);
    for_each_index(cpu_, threads_, n, [&](int32_t v) {
        std::uint32_t sum = core::scrambled(v);
        for (const int32_t u : whole_.neighbours_of(v)) sum += core::scrambled(u);
        sums[v] = sum;
    });
    for_each_index(cpu_, threads_, n, [&](int32_t v) {
        int32_t first = v;
        for (const int32_t u : whole_.neighbours_of(v))
            if (sums[u] == sums[v] && u < first) first = u;
        first_alike[v] = is_dense(v) ? dense : first;
    });
    int32_t followers = 0;
    std::mutex one_at_a_time;
    for_each_range(cpu_, threads_, n, [&](int32_t begin, int32_t end) {
        std::vector<int32_t> dense_rows;
        int32_t own_followers = 0;
        for (int32_t v = begin; v < end; ++v) {
            const int32_t first = first_alike[v];
            leaders_[v] = first == dense || first_alike[first] == first ? first : v;
            if (first == dense) dense_rows.push_back(v);
            own_followers += leaders_[v] != v;
        }
        const std::lock_guard turn(one_at_a_time);
        dense_rows_.insert(dense_rows_.end(), dense_rows.begin(), dense_rows.end());
        followers += own_followers;
    });
    std::ranges::sort(dense_rows_, {}, [&](int32_t v) { return std::pair(whole_.neighbours_of(v).size(), v); });
    // A copy takes about as long as the dissection of this share of the nodes.
    constexpr int32_t share_worth_a_copy = 32;
    return !dense_rows_.empty() || followers > n / share_worth_a_copy;
}

void reduction::copy_leaders() {
    const int32_t n = whole_.nodes();
    buffer<int32_t> numbers(cpu_, std::int64_t{n} + 1);
    for_each_index(cpu_, threads_, n, [&](int32_t v) { numbers[v] = leaders_[v] == v; });
    numbers[n] = 0;
    cpu::scan_counts(cpu_, numbers.data(), n + 1);
    const int32_t count = numbers[n];
    for (buffer<int32_t>* array : {&names_, &sizes_, &weights_}) *array = buffer<int32_t>(cpu_, count);
    offsets_ = buffer<std::int64_t>(cpu_, std::int64_t{count} + 1);
    const auto weight_of = [&](int32_t v) { return whole_.weights.empty() ? 1 : whole_.weights[v]; };
    for_each_index(cpu_, threads_, n, [&](int32_t v) {
        if (leaders_[v] != v) return;
        int32_t degree = 0, size = 1, weight = weight_of(v);
        for (const int32_t u : whole_.neighbours_of(v)) {
            degree += leaders_[u] == u;
            if (leaders_[u] == v) ++size, weight += weight_of(u);
        }
        const int32_t k = numbers[v];
        names_[k] = v, sizes_[k] = size, weights_[k] = weight, offsets_[k + 1] = degree;
    });
    offsets_[0] = 0;
    std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
    neighbours_ = buffer<int32_t>(cpu_, offsets_[count]);
    for_each_index(cpu_, threads_, count, [&](int32_t k) {
        int32_t* next = neighbours_.data() + offsets_[k];
        for (const int32_t u : whole_.neighbours_of(names_[k]))
            if (leaders_[u] == u) *next++ = numbers[u];
    });
    reduced_ = {offsets_, neighbours_, weights_};
}

std::vector<int32_t> reduction::expand(std::vector<int32_t> order) const {
    if (leaders_.size() == 0) return order;
    const auto count = static_cast<int32_t>(order.size());
    buffer<int32_t> starts(cpu_, count);
    for_each_index(cpu_, threads_, count, [&](int32_t k) { starts[k] = sizes_[order[k]]; });
    cpu::scan_counts(cpu_, starts.data(), count);
    std::vector<int32_t> whole(whole_.nodes());
    for_each_index(cpu_, threads_, count, [&](int32_t k) {
        int32_t* next = whole.data() + starts[k];
        const int32_t leader = *next++ = names_[order[k]];
        if (sizes_[order[k]] == 1) return;
        for (const int32_t u : whole_.neighbours_of(leader))
            if (leaders_[u] == leader) *next++ = u;
        std::sort(whole.data() + starts[k], next);
    });
    std::ranges::copy(dense_rows_, whole.end() - std::ssize(dense_rows_));
    return whole;
}

}  // namespace trivet::order
