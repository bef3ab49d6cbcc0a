// The tasks that choose a separator for each part, and split the part at it.
#pragma once

#include "core/order/band_cut.hpp"
#include "core/order/component_steps.hpp"

namespace trivet::core::dissection {

/// A part's trials take the best of its smooth fields and of its distances in turn.
inline constexpr int kinds_of_field = 2;

/// The arrays of the trials, one after the other.
struct trial_space {
    static constexpr int lists_each = 3;
    static_assert(kinds_of_field * lists_each >= distance_fields, "the searches from landmarks borrow the lists");

    int trials;
    std::int64_t nodes;
    std::uint8_t* all_sides;
    flow_node* all_flows;
    int32_t* lists;
    double* scores;  ///< for each part and trial

    TRIVET_HD std::uint8_t* sides(int trial) const { return all_sides + trial * nodes; }
    TRIVET_HD flow_node* flow(int trial) const { return all_flows + trial * nodes; }
    TRIVET_HD int32_t* list(int trial, int k) const { return lists + (trial * lists_each + k) * nodes; }
};

struct clear_flows {
    flow_node* flows;

    TRIVET_HD void operator()(std::int64_t i) const { flows[i] = {}; }
};

/// For each part and trial: the separator of a field, refined for as long as that pays.
struct try_separators {
    struct memory {
        int32_t band_size, queued, exit_count;
    };

    depth_view on;
    trial_space space;
    band_limits limits;

    TRIVET_HD const field_cut& best_field(int32_t part_index) const {
        return on.cut(part_index, on.ranked_field(part_index, 0, on.parts[part_index].fields, 0));
    }

    TRIVET_HD int field_to_try(int32_t part_index, int trial) const {
        const part own = on.parts[part_index];
        const int first = trial % kinds_of_field * smooth_fields, rank = trial / kinds_of_field;
        if (first >= own.fields) return none;
        const int k = on.ranked_field(part_index, first, first + smooth_fields, rank);
        const division weights = on.cut(part_index, k).weights;
        const division best = best_field(part_index).weights;
        // A narrow band seldom takes more than this factor off one separator, and none off another.
        constexpr double most_gain = 2;
        if (weights.score() == division::worst || weights.score() / most_gain > best.score()) return none;
        return rank == 0 || on.pays(cube(best.separator), price::trial, own.size()) ? k : none;
    }

    template <class Crew>
    TRIVET_HD void operator()(int32_t index, Crew& crew, memory& m) const {
        const int32_t part_index = index % on.part_count, trial = index / on.part_count;
        const part own = on.parts[part_index];
        double& score = space.scores[part_index * space.trials + trial];
        const int k = field_to_try(part_index, trial);
        if (k == none) {
            if (crew.lane == 0) score = division::worst;
            return;
        }

        const field_cut cut = on.cut(part_index, k);
        const interval* field = on.field(k);
        std::uint8_t* sides = space.sides(trial);
        const auto list = [&](int which) { return space.list(trial, which) + own.begin; };
        const band_cut<Crew> band{crew,    on.graph, sides,        space.flow(trial), list(0),
                                  list(1), list(2),  &m.band_size, &m.queued,         &m.exit_count};
        const auto start_band = [&](auto side_of) {
            if (crew.lane == 0) m.band_size = 0;
            crew.sync();
            crew.each(own.begin, own.end, [&, nodes = on.list](int32_t i) {
                const int32_t v = nodes[i];
                if ((sides[v] = side_of(v)) == separating) band.band[crew.add(&m.band_size, 1)] = v;
            });
        };
        division weights = cut.weights;
        constexpr int most_passes = 12;
        for (int pass = 0; pass < most_passes; ++pass) {
            if (pass == 0)
                start_band([field, threshold = cut.threshold](int32_t v) {
                    return static_cast<std::uint8_t>(2 * (high_of(field[v]) >= threshold) -
                                                     (low_of(field[v]) >= threshold));
                });
            else
                start_band([sides](int32_t v) { return sides[v]; });
            const division before = weights;
            weights = band.improve(before, limits);
            // The next pass may gain half as much as this one did. That counts as far as it beats the best known.
            const double expected = weights.score() * std::sqrt(weights.score() / before.score());
            const double gain = expected / std::min(weights.score(), best_field(part_index).score);
            if (weights.score() == before.score() || gain >= 1 ||
                !on.pays(cube(weights.separator) * (1 - cube(gain)), price::further_cut, own.size()))
                break;
        }
        if (crew.lane == 0) score = weights.score();
    }
};

/// How many nodes lie on each side of a part's separator. All is zero for a part that waits.
struct side_counts {
    int32_t first, second;
    int32_t separator_weight;
};

/// Sorts each part's nodes by the sides of its best trial, with the separator last, and removes that. A part without a
/// separator waits for new fields; if they are new already, it loses its hubs.
struct split_parts {
    struct memory {};

    depth_view on;
    trial_space space;
    bool fields_are_new;
    side_counts* counts;

    /// A hub's degree is nearer to the greatest than to the mean, as a ratio. If all are alike, all are hubs.
    template <class Crew>
    TRIVET_HD void mark_hubs(range own, Crew& crew) const {
        int32_t most = 0, sum = 0;
        crew.each(own.begin, own.end,
                  [&](int32_t v) { most = std::max(most, on.graph.rows[v].size()), sum += on.graph.rows[v].size(); });
        most = -crew.least(-most);
        const double square = static_cast<double>(crew.sum(sum)) / own.size() * most;
        crew.each(own.begin, own.end, [&](int32_t v) {
            const double degree = on.graph.rows[v].size();
            space.sides(0)[v] = degree * degree >= square ? separating : 0;
        });
        crew.sync();
    }

    template <class Crew>
    TRIVET_HD void operator()(int32_t index, Crew& crew, memory& /*m*/) const {
        const range own = on.parts[index];
        const double* scores = space.scores + index * space.trials;
        int best = 0;
        for (int trial = 1; trial < space.trials; ++trial) best = scores[trial] < scores[best] ? trial : best;
        if (scores[best] == division::worst) {
            if (!fields_are_new) {
                if (crew.lane == 0) counts[index] = {};
                return;
            }
            mark_hubs(own, crew);
        }

        // The first side moves up within the list. The others wait in lists of their own.
        const std::uint8_t* sides = space.sides(best);
        int32_t *first = on.list + own.begin, *second = space.list(0, 0) + own.begin,
                *last = space.list(0, 1) + own.begin;
        constexpr int run = 8, half = 16;
        side_counts sizes{};
        for (int32_t start = 0; start < own.size(); start += run * crew.lanes) {
            const int32_t begin = start + run * crew.lane;
            int32_t nodes[run], marks[run], both = 0;
            for (int k = 0; k < run; ++k) nodes[k] = begin + k < own.size() ? first[begin + k] : none;
            for (int k = 0; k < run; ++k) {
                marks[k] = nodes[k] == none ? removed : sides[nodes[k]];
                both += (marks[k] == 0) + ((marks[k] == 1) << half);
            }
            const running_sum sums = crew.scan(both);
            int32_t a = sizes.first + (sums.before & highest), b = sizes.second + (sums.before >> half);
            for (int k = 0; k < run; ++k) {
                if (marks[k] == separating) last[begin + k - a - b] = nodes[k];
                if (marks[k] < separating) *(marks[k] == 0 ? first + a : second + b) = nodes[k];
                a += marks[k] == 0, b += marks[k] == 1;
            }
            sizes.first += sums.total & highest, sizes.second += sums.total >> half;
        }
        crew.sync();
        const int32_t kept = sizes.first + sizes.second;
        crew.each(0, sizes.second, [&](int32_t i) { first[sizes.first + i] = second[i]; });
        int32_t weight = 0;
        crew.each(0, own.size() - kept, [&](int32_t i) {
            weight += on.graph.weights[last[i]];
            first[kept + i] = last[i];
            for (int trial = 0; trial < space.trials; ++trial) space.sides(trial)[last[i]] = removed;
        });
        sizes.separator_weight = crew.sum(weight);
        if (crew.lane == 0) counts[index] = sizes;
    }
};

}  // namespace trivet::core::dissection
