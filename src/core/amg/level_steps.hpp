// Steps that measure a level of a multigrid hierarchy. Its matrix has sorted rows, and values W in double precision.
#pragma once

#include <cstring>

#include "core/search.hpp"
#include "core/team.hpp"

namespace trivet::core::amg {

/// A matrix of the hierarchy, which counts from 0.
template <class V>
struct rows {
    const std::int32_t *offsets, *columns;
    const V* values;

    TRIVET_HD int begin(std::int64_t row) const { return offsets[row]; }
    TRIVET_HD int end(std::int64_t row) const { return offsets[row + 1]; }
    /// Of sorted rows.
    TRIVET_HD V at(std::int64_t row, std::int64_t column) const {
        const int k = first_not(begin(row), end(row), [&](int p) { return columns[p] < column; });
        return k < end(row) && columns[k] == column ? values[k] : V{0};
    }
};

template <class W>
using single = in_precision<W, float>;

/// |a|, without the cost of a complex one's care for overflow.
template <class V>
TRIVET_HD real<V> size_of(V a) {
    if constexpr (is_complex<V>) {
        const real<V> large = std::max(std::abs(a.re), std::abs(a.im)),
                      small = std::min(std::abs(a.re), std::abs(a.im));
        return small == 0 ? large : large * std::sqrt(1 + (small / large) * (small / large));
    } else {
        return std::abs(a);
    }
}

template <class V>
TRIVET_HD V inverse_or_zero(V a) {
    return a == V{0} ? a : V{1} / a;
}

/// The binary exponent of a positive number.
TRIVET_HD std::int32_t exponent_of(double size) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &size, sizeof bits);
    return static_cast<std::int32_t>(bits >> 52 & 0x7ff) - 1023;
}

/// A row whose other entries add up to less than this share of its diagonal needs no coarse level: a step of Jacobi
/// divides its error by ten. Boundary values, set outright or by penalty, are such rows.
inline constexpr float dominant_spread = 1.1F;

/// What the set-up knows of each row, with column j weighted by w[j].
template <class W>
struct row_facts {
    W* diagonal;
    /// The sum of the row's moduli, and the real part of its sum, both over its diagonal entry.
    float *spread, *excess;
};

template <class W>
struct measure_rows {
    static constexpr int blocks = is_complex<W> ? 4 : 6;
    rows<W> a;
    const W* w;  ///< null for ones
    row_facts<W> facts;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t i, Team team) const {
        W diagonal = 0, sum = 0;
        double moduli = 0;
        team.each(a.begin(i), a.end(i), [&](int k) {
            const W entry = w ? a.values[k] * w[a.columns[k]] : a.values[k];
            diagonal += a.columns[k] == i ? a.values[k] : W{0};
            sum += entry;
            moduli += size_of(entry);
        });
        diagonal = team.sum(diagonal);
        sum = team.sum(sum);
        moduli = team.sum(moduli);
        if (!team.leads()) return;
        const W inverse = inverse_or_zero(w ? diagonal * w[i] : diagonal);
        facts.diagonal[i] = diagonal;
        facts.spread[i] =
            static_cast<float>(diagonal == W{0} && moduli > 0 ? 1e30 : std::min(moduli * size_of(inverse), 1e30));
        facts.excess[i] =
            is_finite(moduli) ? static_cast<float>(std::max(-1e30, std::min(real_part(sum * inverse), 1e30))) : NAN;
    }
};

/// It starts as zeros. Sums are over the rows.
struct level_summary {
    enum : int { exponents, negative, positive, deficit, imbalance, spread, hubs, hub_entries, count };
    double of[count];
    /// Of the greatest diagonal entry and of the inverse of the least, both plus `bias`.
    static constexpr std::int32_t bias = 2048;
    std::int32_t greatest, least_inverse;
    /// The rows from the first zero on the diagonal, in a row that is not all zeros, to the end, and likewise from the
    /// first NaN or Inf.
    std::int32_t from_zero, from_not_finite;
};

template <class W>
struct summarise_rows {
    static constexpr int sums = level_summary::count, blocks = 4;
    row_facts<W> facts;
    std::int64_t count;
    level_summary* summary;
    const std::int32_t* offsets;
    double hub_length;

    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        const double size = size_of(facts.diagonal[i]);
        const float excess = facts.excess[i], spread = facts.spread[i];
        if (!is_finite(excess)) return raise_to(&summary->from_not_finite, static_cast<std::int32_t>(count - i));
        if (spread == 0) return;
        if (size < 0x1p-1020) return raise_to(&summary->from_zero, static_cast<std::int32_t>(count - i));
        raise_to(&summary->greatest, level_summary::bias + exponent_of(size));
        raise_to(&summary->least_inverse, level_summary::bias - exponent_of(size));
        totals[level_summary::exponents] += exponent_of(size);
        totals[level_summary::negative] += spread >= dominant_spread && real_part(facts.diagonal[i]) < 0;
        totals[level_summary::positive] += spread >= dominant_spread && real_part(facts.diagonal[i]) > 0;
        totals[level_summary::deficit] += std::max(-excess, 0.0F) / spread;
        totals[level_summary::imbalance] += std::abs(excess) / spread;
        const int length = offsets[i + 1] - offsets[i];
        totals[level_summary::hubs] += length > hub_length;
        totals[level_summary::hub_entries] += length > hub_length ? length : 0;
        totals[level_summary::spread] += std::min(spread, 10.0F);
    }
    TRIVET_HD void finish(const double* totals) const {
        for (int s = 0; s < sums; ++s) summary->of[s] = totals[s];
    }
};

/// A coarse unknown stands for a function on the finest level. Its `extent` is that function's norm, weighted by the
/// finest diagonal, and so the scale of the rounding errors in its own diagonal entry.
template <class W>
struct restrict_extents {
    static constexpr int blocks = 6;
    rows<single<W>> r;
    const float* fine;
    float* coarse;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t i, Team team) const {
        float sum = 0, largest = 0;
        team.each(r.begin(i), r.end(i), [&](int k) {
            const float share = size_of(r.values[k]) * fine[r.columns[k]];
            sum += share;
            largest = std::max(largest, share);
        });
        const float extent = std::sqrt(team.sum(sum)) * std::sqrt(team.max(largest));
        if (team.leads()) coarse[i] = extent;
    }
};

/// The roots of the diagonal, in `unit`s. A diagonal entry that is only rounding noise becomes zero: that unknown
/// lies in the null space, or stands for nothing.
template <class W>
struct find_scales {
    static constexpr int blocks = 4;
    W* diagonal;
    double unit, noise;
    bool finest;
    float* extents;
    double* scales;
    /// Takes the exponent of the greatest squared extent over its diagonal entry: a lower bound on A's condition.
    std::int32_t* condition;
    /// Becomes 1 if a diagonal entry is negative.
    std::int32_t* negative;

    TRIVET_HD void operator()(std::int64_t i) const {
        const double size = size_of(diagonal[i]) / unit;
        if (finest) extents[i] = size > 0 ? static_cast<float>(std::max(1e-30, std::min(std::sqrt(size), 1e30))) : 0;
        const double mass = squared(extents[i]);
        const bool null = !(size > (finest ? 0 : noise * mass));
        if (null) diagonal[i] = 0;
        if (real_part(diagonal[i]) < 0) raise_to(negative, 1);
        scales[i] = null ? (mass > 0 ? extents[i] : 1) : std::sqrt(size);
        if (!null && !finest) raise_to(condition, exponent_of(mass / size));
    }
};

/// Jacobi's weight for a row, as a multiple of 1 / a_ii.
struct damping {
    /// If this is not 0, every row has it.
    float uniform;
    /// Else a row has this over its spread, which converges for any Hermitian definite matrix while this is below 2
    /// (Baker, Falgout, Kolev and Yang, SIAM J. Sci. Comput. 33(5), 2011).
    float over_spread;

    TRIVET_HD float operator()(float spread) const {
        return uniform > 0 ? uniform : over_spread / std::max(spread, over_spread);
    }
};

/// Y = M X, for row-major X and Y of `count` columns. An index is an entry of Y.
template <class V, class W>
struct multiply_vectors {
    static constexpr int blocks = is_complex<W> ? 4 : 6;
    rows<V> m;
    int count;
    const W* x;
    W* y;

    TRIVET_HD std::int64_t row_of(std::int64_t index) const { return count == 1 ? index : index / count; }
    template <class Team>
    TRIVET_HD W product(std::int64_t index, Team team) const {
        const std::int64_t i = row_of(index);
        const W* column = x + (index - i * count);
        W sum = 0;
        team.each(m.begin(i), m.end(i),
                  [&](int k) { sum += convert<W>(m.values[k]) * column[std::int64_t{m.columns[k]} * count]; });
        return team.sum(sum);
    }
    template <class Team>
    TRIVET_HD void operator()(std::int64_t index, Team team) const {
        const W sum = product(index, team);
        if (team.leads()) y[index] = sum;
    }
};

/// Y is X after a step of Jacobi on A X = 0.
template <class W>
struct relax_vectors : multiply_vectors<W, W> {
    row_facts<W> facts;
    damping weight;
    /// No entry falls to less than a quarter, so a positive vector stays so.
    bool keep_sign;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t index, Team team) const {
        const W sum = this->product(index, team);
        if (!team.leads()) return;
        const std::int64_t i = this->row_of(index);
        const W old = this->x[index],
                relaxed = old - scaled(sum * inverse_or_zero(facts.diagonal[i]), weight(facts.spread[i]));
        this->y[index] = keep_sign && !(real_part(relaxed / old) > 0.25) ? scaled(old, 0.25) : relaxed;
    }
};

/// The diagonal in `unit`s, with ones for zeros, and its inverse.
template <class W>
struct size_rows {
    static constexpr int blocks = 4;
    const W* diagonal;
    double unit;
    W *sizes, *inverses;

    TRIVET_HD void operator()(std::int64_t i) const {
        sizes[i] = diagonal[i] == W{0} ? W{1} : scaled(diagonal[i], 1 / unit);
        inverses[i] = W{1} / sizes[i];
    }
};

/// to = 1 / scales, or ones.
template <class W>
struct start_vector {
    static constexpr int blocks = 4;
    const double* scales;
    W* to;

    TRIVET_HD void operator()(std::int64_t i) const { to[i] = scales ? 1 / scales[i] : 1; }
};

/// The Lanczos coefficients of the scaled matrix, for an estimate of its largest eigenvalue. With q the latest vector
/// over `scales`, `squares[k]` is its squared norm and `products[k]` is q^H A q.
struct lanczos_sums {
    static constexpr int steps = 10;
    double squares[steps + 1], products[steps];
};

/// Turns y = A q into D^-1 A q, and takes its inner product with q, weighted by |D|.
template <class W>
struct lanczos_product {
    static constexpr int sums = 1, blocks = 4;
    const W* diagonal;
    const double* scales;
    const W* q;
    W* y;
    double* product;

    TRIVET_HD void operator()(std::int64_t i, double* total) const {
        y[i] = y[i] * inverse_or_zero(diagonal[i]);
        *total += real_part(conj(scaled(q[i], scales[i])) * scaled(y[i], scales[i]));
    }
    TRIVET_HD void finish(const double* total) const { *product = *total; }
};

/// The vector after q, in the place of the one before. Number -1 draws the first.
template <class W>
struct lanczos_next {
    static constexpr int sums = 1, blocks = 4;
    const double* scales;
    const W *q, *y;
    W* other;
    lanczos_sums* found;
    int number;
    double alpha = 0, beta = 0;

    TRIVET_HD bool prepare() {
        if (number >= 0) alpha = found->products[number] / found->squares[number];
        if (number > 0) beta = found->squares[number] / found->squares[number - 1];
        return true;
    }
    TRIVET_HD void operator()(std::int64_t i, double* total) const {
        const W next = number < 0 ? W{noise(1, i) / scales[i]}
                                  : y[i] - scaled(q[i], alpha) - (number > 0 ? scaled(other[i], beta) : W{0});
        other[i] = next;
        *total += squared(scaled(next, scales[i]));
    }
    TRIVET_HD void finish(const double* total) const { found->squares[number + 1] = *total; }
};

}  // namespace trivet::core::amg
