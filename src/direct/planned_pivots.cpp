// A weak node, such as a constraint, gains a pivot when a sound neighbour is eliminated. That costs hardly any fill.
// But the pivots exist only if the couplings to those neighbours have full rank, and the pressures of a closed region
// lack one. So the couplings are eliminated too, in outline: a node that has its pivot counts from then on as a
// multiple of one that has none. That is exact for divergences, incidence matrices and ties.
// Source: the idea for such matrices is de Niet and Wubs's, IMA J. Numer. Anal. 29(1), 2009.
#include <map>
#include <mutex>
#include <numeric>

#include "direct/pivots.hpp"
#include "direct/schedule.hpp"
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

/// The elimination is serial, so threads first gather what it reads, in the order in which it does.
template <class V>
class planner {
public:
    planner(const host& on, graph_values<V> a, std::span<const int32_t> weak, double threshold,
            pivot_sequence& sequence)
        : on_(on), a_(a), threshold_(threshold), sequence_(sequence), number_of_(a.graph.nodes(), none) {
        for (const int32_t i : weak) number_of_[i] = 0;
        weak_.reserve(weak.size());
        for (int32_t k = 0; k < a.graph.nodes(); ++k)
            if (int32_t& number = number_of_[sequence.nodes[k]]; number != none) {
                number = static_cast<int32_t>(weak_.size());
                weak_.push_back({.first_turn = k, .turn = k});
            }
    }

    void run() {
        if (a_.kind != core::symmetry::general) find_pairs();
        for (const auto& [first, couplings] : gather_couplings())
            for (auto from = couplings.begin(); from != couplings.end();) {
                const int32_t turn = from->turn;
                terms_.clear();
                for (; from != couplings.end() && from->turn == turn; ++from) add_term(from->node, from->value);
                eliminate(turn);
            }
        // A node that has moved follows the one whose turn it shares.
        std::vector<int32_t> turns(number_of_.size());
        std::iota(turns.begin(), turns.end(), 0);
        for (const node& each : weak_) turns[each.first_turn] = each.turn;
        std::vector<int32_t> order =
            scheduling::sorted_by(a_.graph.nodes(), [&](int32_t k) { return 2 * int64_t{turns[k]} + (turns[k] != k); });
        for (int32_t& k : order) k = sequence_.nodes[k];
        sequence_.nodes = std::move(order);
    }

private:
    enum : int32_t { waiting = -1, settled = -2 };
    /// Weak nodes are numbered in the order of their first turns.
    struct node {
        /// One of those states, or the node of which it counts as a multiple.
        int32_t link = waiting;
        int32_t first_turn, turn;
        /// Its place among the terms, if it has one.
        std::uint32_t place = 0;
        V multiple = 1;
    };
    /// Of a weak node with the sound one that has this turn.
    struct term {
        int32_t node, turn;
        V value;
    };

    int32_t in_graph(int32_t i) const { return sequence_.nodes[weak_[i].first_turn]; }
    bool is_waiting(int32_t i) const { return i != none && weak_[i].link == waiting; }

    void find_pairs() {
        std::vector<char> lonely(weak_.size());
        on_.for_ranges(std::ssize(weak_), a_.graph.neighbours.size(), [&](int32_t first, int32_t end) {
            for (int32_t i = first; i < end; ++i) lonely[i] = !has_sound_neighbour(a_, in_graph(i), threshold_);
        });
        for (int32_t i = 0; i < std::ssize(weak_); ++i)
            if (lonely[i] && is_waiting(i)) find_partner(i);
    }

    /// The nearest in the order among its large couplings, since the earlier of the two must wait for the later.
    void find_partner(int32_t i) {
        constexpr double large_share = 0.25;
        const auto other = [&](int64_t e) { return number_of_[a_.graph.neighbours[e]]; };
        const auto distance = [&](int64_t e) { return std::abs(weak_[other(e)].turn - weak_[i].turn); };
        const int64_t first = a_.graph.offsets[in_graph(i)], end = a_.graph.offsets[in_graph(i) + 1];
        double largest = 0;
        for (int64_t e = first; e < end; ++e)
            if (is_waiting(other(e))) largest = std::max(largest, coupling(a_, e));
        int64_t best = none;
        for (int64_t e = first; e < end; ++e)
            if (is_waiting(other(e)) && coupling(a_, e) >= large_share * largest &&
                (best == none || distance(e) < distance(best)))
                best = e;
        if (best == none || !(coupling(a_, best) > core::abs1(a_.diagonal(in_graph(i))))) return;
        int32_t j = other(best);
        V across = a_.at(a_.graph.along[best]);
        if (weak_[j].turn > weak_[i].turn) std::swap(i, j), across = a_.at(a_.graph.against[best]);
        weak_[j].turn = weak_[i].turn;
        weak_[i].link = weak_[j].link = settled;
        i = in_graph(i), j = in_graph(j);
        sequence_.pairs.push_back({i, j, best_turns(a_.diagonal(i), across, a_.diagonal(j), a_.kind)});
    }

    /// For ranges of turns, by their first.
    std::map<int32_t, std::vector<term>> gather_couplings() const {
        std::map<int32_t, std::vector<term>> ranges;
        std::mutex one_at_a_time;
        on_.for_ranges(a_.graph.nodes(), a_.graph.neighbours.size(), [&](int32_t first, int32_t end) {
            std::vector<term> found;
            found.reserve(2 * std::size_t(end - first));
            for (int32_t k = first; k < end; ++k) {
                a_.graph.view().prefetch(sequence_.nodes, k, number_of_.data(), a_.graph.against.data());
                const int32_t i = sequence_.nodes[k];
                if (number_of_[i] != none) continue;
                for (int64_t e = a_.graph.offsets[i], last = a_.graph.offsets[i + 1]; e < last; ++e)
                    if (const int32_t j = number_of_[a_.graph.neighbours[e]]; j != none)
                        found.push_back({j, k, a_.at(a_.graph.against[e])});
            }
            const std::scoped_lock lock(one_at_a_time);
            if (!found.empty()) ranges[first] = std::move(found);
        });
        return ranges;
    }

    /// Adds it to the node at the end of the links, whose path it halves.
    void add_term(int32_t i, V value) {
        for (; weak_[i].link >= 0; i = weak_[i].link) {
            node& own = weak_[i];
            if (const node& next = weak_[own.link]; next.link >= 0) own.multiple *= next.multiple, own.link = next.link;
            value *= own.multiple;
        }
        node& end = weak_[i];
        if (end.link == settled) return;
        if (end.place < terms_.size() && terms_[end.place].node == i) {
            terms_[end.place].value += value;
        } else {
            end.place = static_cast<std::uint32_t>(terms_.size());
            terms_.push_back({i, end.turn, value});
        }
    }

    /// Gives a pivot to one of the nodes that wait on the one of this turn: the earliest that can take it.
    void eliminate(int32_t turn) {
        const term *taker = nullptr, *rest = nullptr;
        for (const term& t : terms_)
            if (core::abs1(t.value) > least_coupling_ && (!taker || t.turn < taker->turn)) taker = &t;
        for (const term& t : terms_) {
            // Whoever goes on waiting has been touched in vain, and comes after this node in any case.
            weak_[t.node].turn = std::max(t.turn, turn);
            if (&t != taker && core::abs1(t.value) > (rest ? core::abs1(rest->value) : 0)) rest = &t;
        }
        if (!taker) return;
        weak_[taker->node].link = rest ? rest->node : settled;
        if (rest) weak_[taker->node].multiple = -rest->value / taker->value;
    }

    const host& on_;
    graph_values<V> a_;
    double threshold_, least_coupling_ = least_coupling(threshold_);
    pivot_sequence& sequence_;
    std::vector<int32_t> number_of_;
    std::vector<node> weak_;
    /// Of the node that is being eliminated. Their turns are those of the weak nodes.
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
bool can_wait(const host& on, graph_values<V> a, std::span<const int32_t> weak, double threshold) {
    std::atomic<bool> all = 2 * std::ssize(weak) <= a.graph.nodes();
    on.for_ranges(std::ssize(weak), a.graph.neighbours.size(), [&](int32_t first, int32_t end) {
        for (int32_t k = first; k < end && all; ++k)
            if (!has_sound_neighbour(a, weak[k], threshold)) all = false;
    });
    return all;
}

template <class V>
void plan_weak_pivots(const host& on, graph_values<V> a, std::span<const int32_t> weak, double threshold,
                      pivot_sequence& sequence) {
    if (!weak.empty()) planner<V>(on, a, weak, threshold, sequence).run();
}

#define INSTANTIATE(T)                                                          \
    template decltype(weak_nodes<core::native<T>>) weak_nodes<core::native<T>>; \
    template decltype(can_wait<core::native<T>>) can_wait<core::native<T>>;     \
    template decltype(plan_weak_pivots<core::native<T>>) plan_weak_pivots<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
