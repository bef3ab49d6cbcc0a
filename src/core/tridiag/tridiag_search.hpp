// Multisection: a round counts the eigenvalues up to a few points inside a bracket, and keeps the part that holds the
// target. One point a round is bisection.
#pragma once

#include <limits>

#include "core/tridiag/tridiag.hpp"

namespace trivet::core::tridiag {

/// Numbers the doubles in ascending order.
TRIVET_HD std::int64_t rank_of(double x) { return bits_of(x) < 0 ? -(bits_of(x) & INT64_MAX) : bits_of(x); }
TRIVET_HD std::uint64_t ulps_between(double lower, double upper) {
    return static_cast<std::uint64_t>(rank_of(upper)) - static_cast<std::uint64_t>(rank_of(lower));
}
TRIVET_HD double ulps_above(double x, std::uint64_t ulps) {
    const auto rank = static_cast<std::int64_t>(static_cast<std::uint64_t>(rank_of(x)) + ulps);
    return rank < 0 ? -from_bits(-rank) : from_bits(rank);
}

/// The target lies in (lower, upper], and no other eigenvalue in (clear_from, clear_to].
struct bracket {
    double lower, upper, clear_from, clear_to;

    TRIVET_HD double width() const { return upper - lower; }
    TRIVET_HD double clearance() const { return std::min(lower - clear_from, clear_to - upper); }
};

/// How many points of a round lie below the previous eigenvalue, below the target, and below the next eigenvalue.
struct tally {
    int below_previous, below_target, below_next;
};

/// How far through its bracket point i of a round lies.
TRIVET_HD double share_of(int i, int points) { return (i + 1.0) / (points + 1); }

/// After a round at point(0) to point(points - 1), which ascend.
template <class Point>
TRIVET_HD bracket narrowed(bracket b, tally t, int points, const Point& point) {
    const auto at = [&](int i) { return point(std::clamp(i, 0, points - 1)); };
    // Which way a round goes is a coin toss, so this selects by bits where a branch would be mispredicted.
    const auto choose = [](bool first, double x, double y) {
        return from_bits(bits_of(y) ^ ((bits_of(x) ^ bits_of(y)) & -std::int64_t{first}));
    };
    return {choose(t.below_target > 0, at(t.below_target - 1), b.lower),
            choose(t.below_target < points, at(t.below_target), b.upper),
            choose(t.below_previous < t.below_target, std::min(b.clear_from, at(t.below_previous)), b.clear_from),
            choose(t.below_target < t.below_next, std::max(b.clear_to, at(t.below_next - 1)), b.clear_to)};
}

/// For an eigenvalue, in working precision.
struct value_search {
    bracket known;
    double tolerance;
    std::uint64_t ulps;

    value_search() = default;
    /// Shifts nearer than a small part of an ulp of every diagonal entry give the same counts.
    TRIVET_HD value_search(const block& b, std::int64_t index, accuracy wanted)
        : known{b.lower, b.upper, index == 0 ? -far_away : far_away, index == b.size - 1 ? far_away : -far_away},
          tolerance(std::max(std::max(b.scaled(wanted.absolute), 2 * smallest_normal), epsilon / 16 * b.least_centre)),
          ulps(wanted.ulps) {}

    TRIVET_HD bool done() const { return known.width() <= tolerance || ulps_between(known.lower, known.upper) <= ulps; }

    /// Parts hold equally many doubles, so that 64 halvings reach any eigenvalue, however tiny. But most doubles are
    /// tiny and few eigenvalues are, so a wide bracket around zero is cut into equal lengths.
    TRIVET_HD double point(double share) const {
        if (known.lower <= 0x1p-40 && known.upper >= -0x1p-40 && known.width() > 0x1p-20)
            return known.lower + share * known.width();
        const auto span = static_cast<double>(ulps_between(known.lower, known.upper));
        return ulps_above(known.lower, static_cast<std::uint64_t>(share * span));
    }

    /// An eigenvalue that is a double is the upper end of its last bracket.
    TRIVET_HD estimate result() const {
        const double value =
            ulps_between(known.lower, known.upper) <= 1 ? known.upper : known.lower + known.width() / 2;
        return {known.width() > 0 && std::abs(value) <= 8 * smallest_normal ? 0 : value, known.clearance(), 0};
    }
};

/// Once an eigenvalue stands alone, a round's points go around the root of the secant through the determinant, which
/// doubles the digits. The counts still decide, so a poor aim only wastes a round, and it widens the next.
struct secant_aim {
    static constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
    /// The determinant's `height` at the ends of the bracket.
    double at_lower = unknown, at_upper = unknown;
    double slack = 1;

    /// How far the eigenvalue may be from the root.
    TRIVET_HD double doubt(const block& b, bracket known) const {
        return slack * std::max(known.width() * known.width() / known.clearance(), 0.5 * epsilon * b.norm);
    }
    TRIVET_HD bool helps(const block& b, bracket known) const {
        return known.clearance() > 0 && 6 * doubt(b, known) < known.width() && !std::isnan(at_upper - at_lower);
    }
    /// Point i of at least two.
    TRIVET_HD double point(const block& b, bracket known, int i, int points) const {
        const double root = known.lower + known.width() / (1 + std::exp2(at_upper - at_lower));
        return std::clamp(root + doubt(b, known) * (2.0 * i / (points - 1) - 1), known.lower, known.upper);
    }
    /// After a round, whose points had height(0) to height(points - 1).
    template <class Height>
    TRIVET_HD void learn(bool aimed, int below_target, int points, const Height& height) {
        const double lower = height(std::max(below_target - 1, 0)), upper = height(std::min(below_target, points - 1));
        if (below_target > 0) at_lower = lower;
        if (below_target < points) at_upper = upper;
        if (aimed && (below_target == 0 || below_target == points)) slack *= 16;
    }
};

/// For the offset from a working-precision eigenvalue to that of the jittered block. It ends with one secant step.
struct offset_search {
    bracket known;

    offset_search() = default;
    /// For target j. A search's own clearance is a chance share of the gap, so the neighbours' values tell more.
    TRIVET_HD offset_search(const problem& p, std::int64_t j) {
        const target own = p.targets[j];
        const block& b = p.blocks[own.block];
        const auto gap = [&](int side) {
            if (own.index + side < 0 || own.index + side == b.size) return far_away;
            const std::int64_t k = j + side;
            const bool found = k >= 0 && k < p.target_count && p.targets[k].block == own.block &&
                               p.targets[k].index == own.index + side;
            return found ? side * (p.estimates[k].value - p.estimates[j].value) - 2 * epsilon * b.norm : -far_away;
        };
        // The rounding of the count, that of the value, and the jitter come to 5 eps |T| at most.
        const double reach = 8 * epsilon * b.norm;
        const double clear = std::max(p.estimates[j].clearance, std::min(gap(-1), gap(1))) - reach;
        known = {-reach, reach, clear > 0 ? -clear : far_away, clear > 0 ? clear : -far_away};
    }

    /// The secant step squares width / clearance, which is then the error of the vector. Under 2^-98 counts are noise.
    TRIVET_HD bool done() const { return known.width() <= std::max(0x1p-27 * known.clearance(), 0x1p-98); }
    TRIVET_HD double point(double share) const { return known.lower + share * known.width(); }

    /// Takes the determinants at the two ends.
    TRIVET_HD double result(wide at_lower, wide at_upper) const {
        const double ratio =
            at_upper.mantissa / at_lower.mantissa * power_of_two(at_upper.exponent - at_lower.exponent);
        return known.lower + known.width() / (1 + std::abs(ratio));
    }
};

}  // namespace trivet::core::tridiag
