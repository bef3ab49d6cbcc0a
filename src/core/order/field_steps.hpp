// A field gives each node a number, and so a separator for every threshold: the nodes below it that have a neighbour
// which is not. The first fields are smooth coordinates, and the others distances from landmarks. They serve a part
// and its descendants.
#pragma once

#include <limits>

#include "core/order/embedding_steps.hpp"

namespace trivet::core::dissection {

inline constexpr int smooth_fields = 6, distance_fields = 6, all_fields = smooth_fields + distance_fields;
static_assert(smooth_fields == distance_fields);

/// A node's own number in the low half, and the greatest among it and its neighbours in the high half.
using interval = std::uint32_t;
inline constexpr int32_t highest = 0xffff;

TRIVET_HD interval interval_of(int32_t low, int32_t high) { return low | static_cast<interval>(high) << 16; }
TRIVET_HD int32_t low_of(interval both) { return static_cast<int32_t>(both & highest); }
TRIVET_HD int32_t high_of(interval both) { return static_cast<int32_t>(both >> 16); }

/// About the flops of the factors that a separator of this weight brings with it.
TRIVET_HD double cube(double weight) { return weight * weight * weight; }

/// What optional work takes, in passes over a part, divided by the share of its stake that it tends to win.
namespace price {
/// The stake is the flops of the separator.
inline constexpr double distances = 1, trial = 64, new_fields = 1024;
/// The stake is the gain that is expected.
inline constexpr double further_cut = 8;
}  // namespace price

/// Places in the list of nodes.
struct part : range {
    /// How many of the fields it has.
    int32_t fields;
};

/// The weights of the two sides of a separator, and its own.
struct division {
    int32_t sides[2], separator;

    static constexpr double worst = std::numeric_limits<double>::max();
    /// A lighter side than this share of both counts against the separator.
    static constexpr double balance = 0.3;
    /// Each side has this share of the whole at least, which bounds the depth of the dissection.
    static constexpr double least_share = 0.1;

    TRIVET_HD int32_t total() const { return sides[0] + sides[1] + separator; }
    /// The separator over the product of the sides; less is better. Empty separators are ranked by their balance.
    TRIVET_HD double score() const {
        const double a = sides[0], b = sides[1], lighter = a < b ? a : b, wanted = balance * (a + b);
        if (lighter < least_share * total()) return worst;
        const double ratio = (separator + 1e-3) / (a * b);
        return lighter < wanted ? ratio * (wanted * wanted) / (lighter * lighter) : ratio;
    }
};

/// The best threshold of one field on one part.
struct field_cut {
    division weights;
    int32_t threshold;
    double score;
};

/// What the tasks of one depth work on.
struct depth_view {
    weighted_graph graph;
    int32_t nodes, part_count;
    int32_t* list;
    part* parts;
    interval* fields;
    field_cut* cuts;
    /// Work that passes over a part's edges is worth doing if it may save so many flops for each.
    double flops_for_a_pass;

    /// Whether so many flops at stake repay a `price` on a part of so many nodes.
    TRIVET_HD bool pays(double flops, double passes, int32_t size) const {
        return flops * nodes >= passes * flops_for_a_pass * size * graph.room;
    }
    TRIVET_HD interval* field(int k) const { return fields + std::int64_t{k} * nodes; }
    TRIVET_HD field_cut& cut(int32_t part_index, int k) const {
        return cuts[std::int64_t{part_index} * all_fields + k];
    }
    /// Among a part's fields from `first` to `last`, the one that so many are better than.
    TRIVET_HD int ranked_field(int32_t part_index, int first, int last, int rank) const {
        int chosen = first;
        for (unsigned taken = 0; rank >= 0; taken |= 1U << chosen, --rank) {
            double least = division::worst;
            for (int k = last - 1; k >= first; --k)
                if (const double score = cut(part_index, k).score; score <= least && (taken >> k & 1) == 0)
                    least = score, chosen = k;
        }
        return chosen;
    }
};

/// The modes, and the sum and the difference of the first two: on a square those may lie at any angle to the sides.
struct make_smooth_fields {
    depth_view on;
    const point* points;

    TRIVET_HD static int32_t quantised(float x) {
        // The modes have unit variance.
        constexpr float reach = 6, scale = highest / (2 * reach);
        const float above = x > -reach ? x : -reach;
        return static_cast<int32_t>(((above < reach ? above : reach) + reach) * scale);
    }
    TRIVET_HD void operator()(std::int64_t v) const {
        const point own = points[v];
        const float own_sum = own.x[0] + own.x[1], own_difference = own.x[0] - own.x[1];
        point most = own;
        float most_sum = own_sum, most_difference = own_difference;
        const range row = on.graph.rows[v];
        for (int32_t e = row.begin; e < row.end; ++e) {
            const point other = points[on.graph.neighbours[e]];
            for (int k = 0; k < modes; ++k) most.x[k] = std::max(most.x[k], other.x[k]);
            most_sum = std::max(most_sum, other.x[0] + other.x[1]);
            most_difference = std::max(most_difference, other.x[0] - other.x[1]);
        }
        for (int k = 0; k < modes; ++k) on.field(k)[v] = interval_of(quantised(own.x[k]), quantised(most.x[k]));
        on.field(modes)[v] = interval_of(quantised(own_sum), quantised(most_sum));
        on.field(modes + 1)[v] = interval_of(quantised(own_difference), quantised(most_difference));
    }
};

/// For each connected part, breadth-first searches from both ends of the first modes. On a grid, the nodes at one
/// distance from a corner form a diagonal plane, which is smaller than any that lies along the axes.
struct make_distance_fields {
    struct memory {
        int32_t queued;
    };

    depth_view on;
    int32_t* queues;

    template <class Crew>
    TRIVET_HD void operator()(int32_t index, Crew& crew, memory& m) const {
        const int32_t part_index = index % on.part_count, k = index / on.part_count;
        const range own = on.parts[part_index];
        const division best = on.cut(part_index, on.ranked_field(part_index, 0, smooth_fields, 0)).weights;
        const double size = best.score() == division::worst ? best.total() : best.separator;
        if (!on.pays(cube(size), price::distances, own.size())) return;

        const interval unreached = interval_of(highest, highest), *mode = on.field(k / 2);
        interval* distances = on.field(smooth_fields + k);
        std::uint64_t extreme = ~std::uint64_t{0};
        crew.each(own.begin, own.end, [&](int32_t v) {
            const std::uint64_t key = k % 2 == 0 ? low_of(mode[v]) : highest - low_of(mode[v]);
            extreme = std::min(extreme, key << 32 | v);
            distances[v] = unreached;
        });
        const auto landmark = static_cast<int32_t>(crew.least(extreme));
        int32_t* queue = queues + std::int64_t{k} * on.nodes + own.begin;
        if (crew.lane == 0) {
            if (k == 0) on.parts[part_index].fields = all_fields;
            queue[0] = landmark, m.queued = 1;
            distances[landmark] = interval_of(0, 0);
        }
        for (int32_t done = 0, level = 0, end = 0; (end = crew.read(&m.queued)) > done; done = end, ++level) {
            const interval next = interval_of(level + 1, level + 1), leads_on = interval_of(level, level + 1);
            const auto further = [&](int32_t u) { return low_of(distances[u]) > level; };
            crew.each_neighbour(on.graph, queue + done, end - done, further, [&](int32_t v, int32_t u) {
                const bool is_new = distances[u] != next && crew.exchange(distances + u, next) == unreached;
                distances[v] = leads_on;
                if (is_new) queue[crew.add(&m.queued, 1)] = u;
            });
        }
    }
};

/// For each part and each field from `first_field` on, the best of evenly spaced thresholds. It reads no edge.
struct sweep_fields {
    static constexpr int most_bins = 256, least_bins = 16, nodes_in_bin = 8;
    struct memory {
        int32_t lows[most_bins + 1], highs[most_bins + 1];
    };

    depth_view on;
    int first_field;

    template <class Crew>
    TRIVET_HD void operator()(int32_t index, Crew& crew, memory& m) const {
        const int32_t part_index = index % on.part_count, k = first_field + index / on.part_count;
        const part own = on.parts[part_index];
        if (k >= own.fields) return;
        const interval* field = on.field(k);
        const int32_t *list = on.list, *weights = on.graph.weights;
        int32_t least = highest, most = 0;
        crew.each(own.begin, own.end, [&](int32_t i) {
            const int32_t low = low_of(field[list[i]]);
            least = std::min(least, low), most = std::max(most, low);
        });
        least = crew.least(least), most = -crew.least(-most);
        const int wanted = std::min(std::max(own.size() / nodes_in_bin, +least_bins), +most_bins);
        int shift = 0;
        while ((most - least) >> shift >= wanted) ++shift;
        const int bins = ((most - least) >> shift) + 1;
        crew.each(0, bins + 1, [&](int bin) { m.lows[bin] = m.highs[bin] = 0; });
        crew.sync();
        int32_t total = 0;
        crew.each(own.begin, own.end, [&, least, shift, bins](int32_t i) {
            const interval both = field[list[i]];
            const int32_t weight = weights[list[i]];
            crew.add(m.lows + ((low_of(both) - least) >> shift), weight);
            crew.add(m.highs + std::min((high_of(both) - least) >> shift, bins), weight);
            total += weight;
        });
        total = crew.sum(total);
        if (crew.lane > 0) return;
        field_cut best{{{0, total}, 0}, least, division::worst};
        for (int32_t bin = 0, below = 0, clear = 0; bin + 1 < bins; ++bin) {
            below += m.lows[bin], clear += m.highs[bin];
            const division weights_here{{clear, total - below}, below - clear};
            if (const double score = weights_here.score(); score < best.score)
                best = {weights_here, least + ((bin + 1) << shift), score};
        }
        on.cut(part_index, k) = best;
    }
};

}  // namespace trivet::core::dissection
