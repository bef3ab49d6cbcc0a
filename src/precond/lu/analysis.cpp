#include "precond/lu/analysis.hpp"

#include <metis.h>
#include <suitesparse/amd.h>
#include <suitesparse/colamd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <numeric>

#include "precond/lu/host_matrix.hpp"

namespace trivet::precond::lu {
namespace {

constexpr int none = -1;

void check_memory(bool enough) {
    if (!enough) fail(errc::out_of_memory, "lu", "out of host memory while ordering A");
}

std::vector<int> natural_order(int n) {
    std::vector<int> order(n);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

/// Source: Amestoy, Davis and Duff, SIAM J. Matrix Anal. Appl. 17(4), 1996.
std::vector<int> minimum_degree(const host_pattern& graph) {
    std::vector<int> order = natural_order(graph.rows());
    if (!graph.columns.empty())
        check_memory(amd_order(graph.rows(), graph.offsets.data(), graph.columns.data(), order.data(), nullptr,
                               nullptr) >= AMD_OK);
    return order;
}

/// Source: Davis, Gilbert, Larimore and Ng, ACM Trans. Math. Software 30(3), 2004.
std::vector<int> row_minimum_degree(const host_pattern& a) {
    const int n = a.rows();
    std::vector<int> order = a.offsets, work = a.columns;
    work.resize(colamd_recommended(a.offsets.back(), n, n));
    std::array<int, COLAMD_STATS> statistics{};
    check_memory(colamd(n, n, static_cast<int>(work.size()), work.data(), order.data(), nullptr, statistics.data()));
    order.pop_back();
    return order;
}

/// METIS seeds and draws from the C library's one generator, so calls take turns, and the caller's state is put back.
/// Source: Karypis and Kumar, SIAM J. Sci. Comput. 20(1), 1998.
std::vector<int> nested_dissection(const host_pattern& graph) {
    if (graph.columns.empty()) return natural_order(graph.rows());
    idx_t n = graph.rows();
    std::vector<idx_t> offsets(graph.offsets.begin(), graph.offsets.end()),
        columns(graph.columns.begin(), graph.columns.end()), order(n), rank(n);
    static std::mutex one_at_a_time;
    const std::lock_guard turn(one_at_a_time);
    alignas(int) std::array<char, 128> own_state{};
    char* callers_state = initstate(1, own_state.data(), own_state.size());
    const int status = METIS_NodeND(&n, offsets.data(), columns.data(), nullptr, nullptr, order.data(), rank.data());
    setstate(callers_state);
    check_memory(status == METIS_OK);
    return {order.begin(), order.end()};
}

/// Whether a row's diagonal entry is too small to be its pivot as it stands.
std::vector<bool> weak_rows(const sized_pattern& a) {
    std::vector<bool> weak(a.rows(), true);
    for (int i = 0; i < a.rows(); ++i)
        for (int k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
            if (a.columns[k] == i) weak[i] = a.sizes[k] < least_diagonal;
    return weak;
}

/// A weak row gains a pivot when a sound neighbour is eliminated, as the constraints of a saddle-point matrix do. So
/// each takes a neighbour of its own, the earliest that it is well coupled to, and waits for it.
void delay_weak_rows(const sized_pattern& a, const std::vector<bool>& weak, std::vector<int>& order) {
    const std::vector<int> rank = inverse_of(order);
    std::vector<int> follower(a.rows(), none), delayed;
    delayed.reserve(order.size());
    for (const int i : order) {
        int partner = none;
        for (int k = a.offsets[i]; weak[i] && k < a.offsets[i + 1]; ++k) {
            const int j = a.columns[k];
            if (!weak[j] && follower[j] == none && a.sizes[k] > 0.1 && (partner == none || rank[j] < rank[partner]))
                partner = j;
        }
        if (partner != none) follower[partner] = i;
        if (partner == none || rank[partner] < rank[i]) delayed.push_back(i);
        if (follower[i] != none) delayed.push_back(follower[i]);
    }
    order = std::move(delayed);
}

/// Pivots from the diagonal pay if half the entries have a mirror and nine rows in ten can have one.
/// Source: Davis, ACM Trans. Math. Software 30(2), 2004.
bool suits_diagonal(const sized_pattern& a, const host_pattern& graph, const std::vector<bool>& weak) {
    const auto weak_count = std::ranges::count(weak, true);
    const auto off_diagonal = static_cast<double>(std::ssize(a.columns) - a.rows() + weak_count);
    const double unmirrored = static_cast<double>(graph.columns.size()) - off_diagonal;
    // Without mirrors, a weak row gains nothing from its neighbour.
    const bool can_wait = unmirrored < 0.1 * off_diagonal && 2 * weak_count <= a.rows();
    return unmirrored <= 0.5 * off_diagonal && (10 * weak_count <= a.rows() || can_wait);
}

}  // namespace

analysis analyse(const sized_pattern& a, lu_ordering wanted, double most_entries) {
    const host_pattern graph = symmetrised(a);
    const std::vector<bool> weak = weak_rows(a);
    const bool open = wanted == lu_ordering::automatic, suited = suits_diagonal(a, graph, weak);
    if (wanted == lu_ordering::natural) {
        std::vector<int> order = natural_order(a.rows());
        return {suited ? eliminate(graph, order) : eliminate_rows(a, order), wanted, natural_order(a.rows()), suited};
    }
    if (open ? !suited : wanted == lu_ordering::row_minimum_degree) {
        std::vector<int> order = row_minimum_degree(a);
        const fill made = eliminate_rows(a, order);
        return {made, lu_ordering::row_minimum_degree, std::move(order), false};
    }

    const auto with = [&](lu_ordering kind) -> analysis {
        std::vector<int> order = kind == lu_ordering::minimum_degree ? minimum_degree(graph) : nested_dissection(graph);
        delay_weak_rows(a, weak, order);
        const fill made = eliminate(graph, order);
        return {made, kind, std::move(order), true};
    };
    analysis first = with(open ? lu_ordering::minimum_degree : wanted);
    // Dissection takes about eight times as long to find, and then saves about half the arithmetic and of the entries.
    const double time_to_dissect = 8 * time_to_analyse(a.rows(), a.offsets.back());
    if (!open || time_to_factor(0, {0, first.flops / 2}) < time_to_dissect || first.entries > 3 * most_entries)
        return first;
    analysis second = with(lu_ordering::nested_dissection);
    return std::move(second.flops < first.flops ? second : first);
}

double most_entries(const lu_options& options, std::size_t scalar_bytes) {
    const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    // SuperLU counts each factor's room in an `int`, and grows it by half.
    return std::min(options.max_bytes.value_or(0.75 * installed) / bytes_for(1, scalar_bytes), 2e9);
}

}  // namespace trivet::precond::lu
