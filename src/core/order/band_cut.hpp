// Replaces a separator by the smallest one in a band around it.
// Method: by Menger's theorem its size is that of the most disjoint paths across the band. Those are a matching of the
//         nodes' exits to their neighbours' entrances, in which a node on no path is matched to itself. Push-relabel
//         finds it: an unmatched exit takes the entrance nearest to a free one, and turns that one's mate out.
// Races:  lanes push at once, so the matching varies from run to run, and labels may be wrong until the next search.
//         But only a search ends the work, and what reaches a free entrance is the same in all maximum matchings.
// Source: Kaya, Langguth, Manne and Uçar, Computers & Operations Research 40(5), 2013; for bands, Sanders and Schulz,
//         ESA 2011.
#pragma once

#include "core/order/field_steps.hpp"

namespace trivet::core::dissection {

/// The sides of a separator are 0 and 1.
inline constexpr std::uint8_t separating = 2;

struct alignas(16) flow_node {
    static constexpr int32_t far = 1 << 30;
    /// For a mate or a partner: the source or the sink stands in for it.
    static constexpr int32_t terminal = -2;

    /// Of the entrance: the steps to a free one, and the exit that holds it.
    int32_t label = far, mate = none;
    /// Of the exit: the entrance that it holds, and the last search that reached it. Outside a band that is `far`.
    int32_t partner = none, search = far;
};

/// A band grows on each side until it has so many layers, or this share of the part's weight.
struct band_limits {
    int layers;
    double share;
};

template <class Crew>
struct band_cut {
    static constexpr std::uint32_t certain = 0xffffffff;

    Crew& crew;
    weighted_graph graph;
    std::uint8_t* sides;
    flow_node* flow;
    /// Each with room for the part's nodes. The band starts as the separator.
    int32_t *band, *queue, *exits;
    /// In the crew's memory.
    int32_t *band_size, *queued, *exit_count;

    /// Adds to the band the neighbours of `layer` on one side: those whose lots are below `odds`. Returns their weight.
    TRIVET_HD int32_t add_layer(int side, range layer, std::uint32_t odds, std::uint32_t seed) const {
        int32_t added = 0;
        const auto outside = [&](int32_t u) { return (sides[u] == side) & (flow[u].search != 0); };
        crew.each_neighbour(graph, band + layer.begin, layer.size(), outside, [&](int32_t /*v*/, int32_t u) {
            if ((odds != certain && scrambled(u + seed) >= odds) || crew.exchange(&flow[u].search, 0) == 0) return;
            band[crew.add(band_size, 1)] = u;
            added += graph.weights[u];
        });
        return crew.sum(added);
    }

    /// Adds layers on one side, but leaves it enough weight for balance. Of a layer that is too heavy for that, as the
    /// first one is in a graph with short paths, it takes a sample.
    TRIVET_HD void grow(int side, range layer, division weights, band_limits limits) const {
        constexpr double kept_of_balance = 0.8, kept_of_side = 0.7;
        const double total = weights.total(), own = weights.sides[side];
        const double spare = own - std::min(kept_of_balance * division::balance * total, kept_of_side * own);
        int32_t end = crew.read(band_size), taken = 0;
        for (int count = 0; count < limits.layers && taken < limits.share * total && layer.size() > 0; ++count) {
            const int32_t added = add_layer(side, layer, certain, 0);
            const range next{end, crew.read(band_size)};
            if (taken + added > spare) {
                crew.each(next.begin, next.end, [&](int32_t i) { flow[band[i]] = {}; });
                if (crew.lane == 0) *band_size = end;
                crew.sync();
                add_layer(side, layer, static_cast<std::uint32_t>((spare - taken) / added * certain), weights.sides[0]);
                return;
            }
            layer = next, end = next.end, taken += added;
        }
    }

    /// Paths start beside the rest of one side, and end beside the rest of the other. None is found yet.
    TRIVET_HD void attach(int sink, int32_t size) const {
        crew.each(0, size, [&](int32_t i) {
            const int32_t v = band[i];
            const range row = graph.rows[v];
            int beside = 0;
            for (int32_t e = row.begin; e < row.end; ++e)
                beside |= (flow[graph.neighbours[e]].search != 0) << sides[graph.neighbours[e]];
            const bool starts = beside >> (1 - sink) & 1, ends = beside >> sink & 1;
            flow[v].mate = starts ? flow_node::terminal : ends ? none : v;
            flow[v].partner = ends ? flow_node::terminal : none;
        });
    }

    /// Labels the entrances exactly, and lists the unmatched exits that can still be matched. Returns the levels.
    TRIVET_HD int32_t search(int32_t number, int32_t size) const {
        if (crew.lane == 0) *queued = *exit_count = 0;
        crew.sync();
        crew.each(0, size, [&](int32_t i) {
            const int32_t v = band[i], mate = flow[v].mate;
            flow[v].label = mate == none ? 0 : flow_node::far;
            if (mate == none) queue[crew.add(queued, 1)] = v;
            if (mate >= 0) flow[mate].partner = v;
        });
        int32_t level = 0;
        for (int32_t done = 0, end = 0; (end = crew.read(queued)) > done; done = end) {
            ++level;
            const auto unreached = [&](int32_t u) { return flow[u].search < number; };
            crew.each_neighbour(graph, queue + done, end - done, unreached, [&, level](int32_t /*v*/, int32_t u) {
                const int32_t partner = flow[u].partner;
                if (crew.exchange(&flow[u].search, number) == number) return;
                if (partner == none) exits[crew.add(exit_count, 1)] = u;
                if (partner < 0) return;
                flow[partner].label = level;
                queue[crew.add(queued, 1)] = partner;
            });
        }
        return level;
    }

    /// Returns the exit that is unmatched afterwards: `none` if it took a free entrance, and itself if it is stuck.
    TRIVET_HD int32_t push(int32_t exit) const {
        const range row = graph.rows[exit];
        int32_t entrance = exit, nearest = flow[exit].label, second = flow_node::far;
        for (int32_t e = row.begin; e < row.end; ++e) {
            const int32_t u = graph.neighbours[e], label = flow[u].label;
            second = std::min(second, std::max(nearest, label));
            entrance = label < nearest ? u : entrance;
            nearest = std::min(nearest, label);
        }
        if (nearest >= flow_node::far) return exit;
        flow[entrance].label = second + 1;
        return crew.exchange(&flow[entrance].mate, exit);
    }

    /// Each lane pushes its own exits in turn, for about as long as a search takes.
    TRIVET_HD void push_all(int32_t count, int32_t pushes) const {
        while (count > crew.lane) {
            int32_t kept = crew.lane;
            const bool last_turn = pushes <= 0;
            crew.each(0, count, [&](int32_t i) {
                const int32_t exit = exits[i], next = last_turn ? exit : push(exit);
                --pushes;
                if (next == exit)
                    flow[exit].partner = none;
                else if (next != none)
                    exits[kept] = next, kept += crew.lanes;
            });
            count = kept;
        }
    }

    /// Returns the better of the two divisions, and leaves it in `sides`.
    TRIVET_HD division improve(division weights, band_limits limits) const {
        const range separator{0, crew.read(band_size)};
        crew.each(0, separator.end, [&](int32_t i) { flow[band[i]].search = 0; });
        // Of all smallest cuts it finds the one nearest to the sink, so that is the heavier side.
        const int sink = weights.sides[1] > weights.sides[0];
        for (int side = 0; side < 2; ++side) grow(side, separator, weights, limits);
        const int32_t size = crew.read(band_size);
        attach(sink, size);

        int32_t number = 1;
        for (;; ++number) {
            const int32_t levels = search(number, size), count = crew.read(exit_count);
            if (count == 0) break;
            crew.pause();
            push_all(count, size / crew.lanes + levels);
        }

        const auto side_of = [&](int32_t v) -> std::uint8_t {
            if (flow[v].label < flow_node::far) return sink;
            return flow[v].search == number || flow[v].partner == flow_node::terminal ? separating : 1 - sink;
        };
        int32_t gains[2] = {};
        crew.each(0, size, [&](int32_t i) {
            const int32_t v = band[i], side = side_of(v);
            for (int s = 0; s < 2; ++s) gains[s] += graph.weights[v] * ((side == s) - (sides[v] == s));
        });
        division found = weights;
        for (int s = 0; s < 2; ++s) found.sides[s] += crew.sum(gains[s]);
        found.separator = weights.total() - found.sides[0] - found.sides[1];
        const bool better = found.score() < weights.score();
        crew.each(0, size, [&](int32_t i) {
            if (better) sides[band[i]] = side_of(band[i]);
            flow[band[i]] = {};
        });
        crew.sync();
        return better ? found : weights;
    }
};

}  // namespace trivet::core::dissection
