// Classical coarsening: strength, splitting and interpolation. The steps read the couplings
//     g_ij = -a_ij w_j / (a_ii w_i),
// which add up to 1 in a row if A annihilates w, whatever the sign and the units of A.
#pragma once

#include "core/amg/level_steps.hpp"

namespace trivet::core::amg {

template <class W>
struct couplings : rows<W> {
    const W* diagonal;
    const W* w;  ///< null for ones

    TRIVET_HD W row_factor(std::int64_t i) const { return -inverse_or_zero(w ? diagonal[i] * w[i] : diagonal[i]); }
    /// Times its row's factor, this is g.
    TRIVET_HD W weighted(int k) const { return w ? this->values[k] * w[this->columns[k]] : this->values[k]; }
};

/// The mark of a point while the splitting runs is the latest round in which a neighbour outranked it. So after that
/// half of round r, a point is coarse if its mark is below r.
enum mark : std::uint8_t { last_round = 5, isolated = 254, fine = 255 };
/// A point's rank is this times the points that depend on it, plus a random part.
inline constexpr std::uint32_t one_dependant = 1U << 20;

struct draw_ranks {
    std::uint32_t* ranks;

    TRIVET_HD void operator()(std::int64_t i) const { ranks[i] = scrambled(i) % one_dependant; }
};

/// `strong` takes the columns of the strong couplings, and -1 for the others.
template <class W>
struct find_strong {
    static constexpr int blocks = is_complex<W> ? 4 : 6;
    couplings<W> g;
    const float* spread;
    double share;
    std::int32_t* strong;
    std::uint32_t* ranks;
    std::uint8_t* marks;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t i, Team team) const {
        const W factor = g.row_factor(i);
        double largest = 0, opposed = 0;
        team.each(g.begin(i), g.end(i), [&](int k) {
            const double size = g.columns[k] == i ? 0 : real_part(factor * g.weighted(k));
            largest = std::max(largest, size);
            opposed = std::max(opposed, -size);
        });
        largest = team.max(largest);
        opposed = team.max(opposed);
        const bool alone = !(largest > 0) || spread[i] < dominant_spread;
        // Stretched elements have couplings of the wrong sign, which cancel those of up to about their size. And one
        // right at the threshold, as on regular grids, should not be left to rounding.
        const double least = std::max(share * largest, std::min(0.75 * opposed, 0.5 * largest)) * (1 + 1e-6);
        team.each(g.begin(i), g.end(i), [&](int k) {
            const double size = real_part(factor * g.weighted(k));
            const bool is_strong = !alone && (size > least || size == largest);
            strong[k] = is_strong ? g.columns[k] : -1;
            if (is_strong) add_atomically(ranks + g.columns[k], one_dependant);
        });
        if (team.leads()) marks[i] = alone ? isolated : 0;
    }
};

/// Half a round of PMIS (De Sterck, Yang and Heys, SIAM J. Matrix Anal. Appl. 27(4), 2006). In the first half, the
/// lower of two undecided neighbours is marked. In the second, those that depend on an unmarked one become fine.
struct split_points {
    const std::int32_t *offsets, *strong;
    const std::uint32_t* ranks;
    std::uint8_t* marks;
    std::uint8_t round;
    bool second_half;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t i, Team team) const {
        const auto undecided = [&](std::uint8_t m) { return m == round || m + 1 == round; };
        const std::uint8_t own = load_relaxed(marks + i);
        if (!undecided(own)) return;
        const std::uint32_t rank = ranks[i];
        bool found = false;
        if (second_half) {
            if (own == round)
                team.each(offsets[i], offsets[i + 1], [&](int k) {
                    const int j = strong[k];
                    found |= (j >= 0) & (load_relaxed(marks + (j >= 0 ? j : i)) < round);
                });
            if (found || rank < one_dependant) store_relaxed(marks + i, fine);
            return;
        }
        team.each(offsets[i], offsets[i + 1], [&](int k) {
            const int j = strong[k];
            const std::uint8_t other = j < 0 ? std::uint8_t{fine} : load_relaxed(marks + j);
            if (!undecided(other)) return;
            if (ranks[j] > rank || (ranks[j] == rank && j > i))
                found = true;
            else if (other != round)
                store_relaxed(marks + j, round);
        });
        if (found) store_relaxed(marks + i, round);
    }
};

/// The few points that are still undecided become coarse.
struct flag_coarse {
    const std::uint8_t* marks;
    std::int32_t* flags;

    TRIVET_HD void operator()(std::int64_t i) const { flags[i] = marks[i] <= last_round; }
};

/// What a point passes on to those that depend on it: itself if it is coarse, else its strong coarse neighbours.
template <class W>
struct reach {
    /// Of its entries in the list of all reaches.
    std::int32_t begin, end;
    /// Of their couplings.
    single<W> total;
    bool coarse;
};

template <class W>
struct alignas(8) reached : keyed<single<W>> {};

template <class W>
struct list_reaches {
    static constexpr int blocks = is_complex<W> ? 4 : 6;
    couplings<W> g;
    const std::int32_t *strong, *numbers;
    const std::uint8_t* marks;
    reach<W>* reaches;
    reached<W>* list;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t i, Team team) const {
        const bool coarse = marks[i] <= last_round;
        const int begin = g.begin(i);
        const W factor = g.row_factor(i);
        single<W> total = 0;
        const int count = team.keep(
            begin, coarse ? begin : g.end(i), [&](int k) { return strong[k] >= 0 && marks[strong[k]] <= last_round; },
            [&](int n, int k) {
                const auto coupling = convert<single<W>>(factor * g.weighted(k));
                list[begin + n] = {{numbers[strong[k]], coupling}};
                total += coupling;
            });
        total = team.sum(total);
        if (!team.leads()) return;
        if (coarse) list[begin] = {{numbers[i], 1}};
        reaches[i] = {begin, begin + (coarse ? 1 : count), total, coarse};
    }
};

inline constexpr int most_weights = 4;

/// Extended+i interpolation, in the form of a sparse product (Li, Sjögreen and Yang, Numer. Linear Algebra Appl. 28(3),
/// 2021). It leaves each row's largest weights, and the sum that they are to have.
template <class W>
struct interpolate_rows {
    using value = single<W>;
    static constexpr int blocks = is_complex<W> ? 2 : 4;
    couplings<W> g;
    bool hermitian;
    const std::int32_t* strong;
    const std::uint8_t* marks;
    const reach<W>* reaches;
    const reached<W>* list;
    reached<W>* largest;
    std::int32_t* lengths;
    W* targets;

    /// g_ji, for entry k of row i.
    TRIVET_HD W mirror(std::int64_t i, int j, int k) const {
        const W entry = hermitian ? conj(g.values[k]) : g.at(j, i);
        const W coupling = g.row_factor(j) * (g.w ? entry * g.w[i] : entry);
        return real_part(coupling) > 0 ? coupling : W{0};
    }

    template <class Team, class Table>
    TRIVET_HD void operator()(std::int64_t i, Team team, Table& table) const {
        const W factor = g.row_factor(i);
        // What goes to coarse points, and what stays with the diagonal. The error at an isolated point is zero.
        W passed = 0, kept = 0;
        const auto fetch = [&](int k) -> weighted_range<value, int> {
            const int j = g.columns[k];
            if (marks[j] == isolated) return {};
            const W coupling = factor * g.weighted(k);
            kept -= coupling;
            if (strong[k] < 0) return {};
            const reach<W> next = reaches[j];
            if (next.begin == next.end) return {};
            const W total = convert<W>(next.total),
                    weight = next.coarse ? coupling : coupling / (total + mirror(i, j, k));
            passed += next.coarse ? coupling : weight * total;
            return {next.begin, next.end, convert<value>(weight)};
        };
        team.each_pair(
            g.begin(i), marks[i] == fine ? g.end(i) : g.begin(i), fetch, [&](int p) { return list[p]; },
            [&](value weight, reached<W> entry) { table.add(entry.key, weight * entry.value); });
        passed = team.sum(passed);
        const W sum = passed / (team.sum(kept) + passed);
        const int count = table.close(team);

        // By size, and then by a hash of the column.
        const auto order = [&](int n) {
            const float size = abs1(table.value(n));
            std::uint32_t bits = 0;
            std::memcpy(&bits, &size, sizeof bits);
            return std::uint64_t{bits} << 32 |
                   (static_cast<std::uint32_t>(table.key(n)) + std::uint32_t(i)) * 0x9e3779b1U;
        };
        int length = 0;
        std::uint64_t previous = ~std::uint64_t{0};
        for (int turn = 0; turn < most_weights; ++turn) {
            std::uint64_t best = 0;
            int place = 0;
            team.each(0, count, [&](int n) {
                const std::uint64_t own = order(n);
                const bool better = (own < previous) & (own > best);
                best = better ? own : best;
                place = better ? n : place;
            });
            previous = team.max(best);
            length += previous != 0;
            if (best == previous && best != 0)
                largest[i * most_weights + turn] = {{table.key(place), table.value(place)}};
        }
        team.sync();
        if (!team.leads()) return;
        if (marks[i] <= last_round) {
            largest[i * most_weights] = list[g.begin(i)];
            length = 1;
        }
        lengths[i] = length;
        // Far from an M-matrix the formula can fail, and then constants are all there is to go by.
        targets[i] = real_part(sum) > 0 && size_of(sum) < 1.5 ? sum : W{1};
    }
};

template <class W>
struct store_interpolation {
    static constexpr int blocks = 4;
    const reached<W>* largest;
    const W *targets, *w;
    const std::int32_t* offsets;
    std::int32_t* columns;
    single<W>* values;

    TRIVET_HD void operator()(std::int64_t i) const {
        const reached<W>* own = largest + i * most_weights;
        const int begin = offsets[i], length = offsets[i + 1] - begin;
        W total = 0;
        for (int n = 0; n < length; ++n) total += convert<W>(own[n].value);
        const W factor = (w ? targets[i] * w[i] : targets[i]) * inverse_or_zero(total);
        for (int n = 0; n < length; ++n) {
            columns[begin + n] = own[n].key;
            values[begin + n] = convert<single<W>>(factor * convert<W>(own[n].value));
        }
    }
};

}  // namespace trivet::core::amg
