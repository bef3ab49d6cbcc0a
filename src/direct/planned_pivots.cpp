// A weak node, such as a constraint, gains a pivot when a sound neighbour is eliminated. That costs hardly any fill.
// But the pivots exist only if the couplings to those neighbours have full rank, and the pressures of a closed region
// lack one. So the couplings are eliminated too, in outline: a node that has its pivot counts from then on as a
// multiple of one that has none. That is exact for divergences, incidence matrices and ties.
// Source: the idea for such matrices is de Niet and Wubs's, IMA J. Numer. Anal. 29(1), 2009.
#include "direct/pivots.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::direct {
namespace {

/// The size of an edge, which does not change when a row and its column are scaled against each other.
template <class V>
double coupling(graph_values<V> a, int64_t e) {
    const double along = core::abs1(a.at(a.graph.along[e]));
    return a.kind == core::symmetry::general ? std::sqrt(along * core::abs1(a.at(a.graph.against[e]))) : along;
}

/// The pivot that a coupling gives is its square. Scales that are powers of two may have halved it.
double least_coupling(double threshold) { return std::sqrt(threshold) / 2; }

template <class V>
bool is_weak(graph_values<V> a, int32_t node, double threshold) {
    return !(core::abs1(a.diagonal(node)) > threshold);
}

template <class V>
bool has_sound_neighbour(graph_values<V> a, int32_t node, double threshold) {
    for (int64_t e = a.graph.offsets[node]; e < a.graph.offsets[node + 1]; ++e)
        if (coupling(a, e) > least_coupling(threshold) && !is_weak(a, a.graph.neighbours[e], threshold)) return true;
    return false;
}

template <class V>
class planner {
public:
    planner(graph_values<V> a, std::span<const int32_t> weak, double threshold, pivot_sequence& sequence)
        : a_(a), threshold_(threshold), sequence_(sequence), nodes_(a.graph.nodes()) {
        for (int32_t k = 0; k < a.graph.nodes(); ++k) nodes_[sequence.nodes[k]].turn = k;
        for (const int32_t i : weak) nodes_[i].link = waiting;
    }

    void run() {
        if (a_.kind != core::symmetry::general)
            for (const int32_t i : sequence_.nodes)
                if (nodes_[i].link == waiting && !has_sound_neighbour(a_, i, threshold_)) find_partner(i);
        for (const int32_t i : sequence_.nodes)
            if (nodes_[i].link == sound) eliminate(i);
        // A node that has moved follows the one whose turn it shares.
        std::vector<int32_t> stayed, moved;
        for (int32_t k = 0; k < std::ssize(nodes_); ++k)
            (nodes_[sequence_.nodes[k]].turn == k ? stayed : moved).push_back(sequence_.nodes[k]);
        const auto turn = [&](int32_t i) { return nodes_[i].turn; };
        std::ranges::stable_sort(moved, {}, turn);
        std::ranges::merge(stayed, moved, sequence_.nodes.begin(), {}, turn, turn);
    }

private:
    enum : int32_t { sound = -1, waiting = -2, settled = -3 };
    struct node {
        /// One of those states, or the node of which it counts as a multiple.
        int32_t link = sound;
        int32_t turn = 0;
        V multiple = 1;
    };
    struct term {
        int32_t node;
        V value;
    };

    /// The nearest in the order among its large couplings, since the earlier of the two must wait for the later.
    void find_partner(int32_t i) {
        constexpr double large_share = 0.25;
        const auto is_free = [&](int64_t e) { return nodes_[a_.graph.neighbours[e]].link == waiting; };
        const auto distance = [&](int64_t e) { return std::abs(nodes_[a_.graph.neighbours[e]].turn - nodes_[i].turn); };
        const int64_t first = a_.graph.offsets[i], end = a_.graph.offsets[i + 1];
        double largest = 0;
        for (int64_t e = first; e < end; ++e) largest = is_free(e) ? std::max(largest, coupling(a_, e)) : largest;
        int64_t best = none;
        for (int64_t e = first; e < end; ++e)
            if (is_free(e) && coupling(a_, e) >= large_share * largest &&
                (best == none || distance(e) < distance(best)))
                best = e;
        if (best == none || !(coupling(a_, best) > core::abs1(a_.diagonal(i)))) return;
        int32_t j = a_.graph.neighbours[best];
        V across = a_.at(a_.graph.along[best]);
        if (nodes_[j].turn > nodes_[i].turn) std::swap(i, j), across = a_.at(a_.graph.against[best]);
        nodes_[j].turn = nodes_[i].turn;
        nodes_[i].link = nodes_[j].link = settled;
        sequence_.pairs.push_back({i, j, best_turns(a_.diagonal(i), across, a_.diagonal(j), a_.kind)});
    }

    /// The end of a weak node's links, and the multiple of it that the node counts as. Halves the path.
    term follow(int32_t i) {
        V multiple = 1;
        for (; nodes_[i].link >= 0; i = nodes_[i].link) {
            node& own = nodes_[i];
            if (const node& next = nodes_[own.link]; next.link >= 0)
                own.multiple *= next.multiple, own.link = next.link;
            multiple *= own.multiple;
        }
        return {i, multiple};
    }

    /// Gives a pivot to one of the nodes that wait on this one: the earliest that can take it.
    void eliminate(int32_t i) {
        terms_.clear();
        for (int64_t e = a_.graph.offsets[i]; e < a_.graph.offsets[i + 1]; ++e) {
            if (nodes_[a_.graph.neighbours[e]].link == sound) continue;
            const term end = follow(a_.graph.neighbours[e]);
            if (nodes_[end.node].link == waiting) terms_.push_back({end.node, end.value * a_.at(a_.graph.against[e])});
        }
        std::ranges::sort(terms_, {}, &term::node);
        std::size_t count = 0;
        for (const term& t : terms_)
            if (count > 0 && terms_[count - 1].node == t.node)
                terms_[count - 1].value += t.value;
            else
                terms_[count++] = t;
        terms_.resize(count);

        const term *taker = nullptr, *rest = nullptr;
        for (const term& t : terms_)
            if (core::abs1(t.value) > least_coupling(threshold_) &&
                (!taker || nodes_[t.node].turn < nodes_[taker->node].turn))
                taker = &t;
        for (const term& t : terms_) {
            // Whoever goes on waiting has been touched in vain, and comes after this node in any case.
            nodes_[t.node].turn = std::max(nodes_[t.node].turn, nodes_[i].turn);
            if (&t != taker && core::abs1(t.value) > (rest ? core::abs1(rest->value) : 0)) rest = &t;
        }
        if (!taker) return;
        nodes_[taker->node].link = rest ? rest->node : settled;
        if (rest) nodes_[taker->node].multiple = -rest->value / taker->value;
    }

    graph_values<V> a_;
    double threshold_;
    pivot_sequence& sequence_;
    std::vector<node> nodes_;
    std::vector<term> terms_;
};

}  // namespace

template <class V>
std::vector<int32_t> weak_nodes(graph_values<V> a, double threshold) {
    std::vector<int32_t> weak;
    for (int32_t i = 0; i < a.graph.nodes(); ++i)
        if (is_weak(a, i, threshold)) weak.push_back(i);
    return weak;
}

template <class V>
bool can_wait(graph_values<V> a, std::span<const int32_t> weak, double threshold) {
    return 2 * std::ssize(weak) <= a.graph.nodes() &&
           std::ranges::all_of(weak, [&](int32_t i) { return has_sound_neighbour(a, i, threshold); });
}

template <class V>
void plan_weak_pivots(graph_values<V> a, std::span<const int32_t> weak, double threshold, pivot_sequence& sequence) {
    if (!weak.empty()) planner<V>(a, weak, threshold, sequence).run();
}

#define INSTANTIATE(T)                                                          \
    template decltype(weak_nodes<core::native<T>>) weak_nodes<core::native<T>>; \
    template decltype(can_wait<core::native<T>>) can_wait<core::native<T>>;     \
    template decltype(plan_weak_pivots<core::native<T>>) plan_weak_pivots<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
