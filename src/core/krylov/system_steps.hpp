// Steps that change to the variables in which a Krylov method works.
#pragma once

#include "core/factor/factor_steps.hpp"

namespace trivet::core {

/// The scales that turn the pivots into ones, by old row, and the sizes of the pivots, with their sum and their
/// squares'.
template <class V>
struct scale_by_pivots {
    static constexpr int sums = 2, blocks = 4;
    const V* pivots;
    renumbering numbers;
    std::int64_t first_weighed;
    V* left;
    real<V>*right, *weights;
    double* moments;

    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        const real<V> size = abs(pivots[i]), scale = 1 / std::sqrt(size);
        left[numbers.old_of(i)] = scaled(conj(pivots[i]) / V{size}, scale);
        right[numbers.old_of(i)] = scale;
        weights[i] = size;
        if (i >= first_weighed) totals[0] += size, totals[1] += squared(size);
    }
    TRIVET_HD void finish(const double* totals) const { moments[0] = totals[0], moments[1] = totals[1]; }
};

/// Scales the entries. The scaled diagonal, less `taken`, also goes to `diagonal`, by new row.
template <class V, class I>
struct scale_entries {
    static constexpr int blocks = 6;
    entry_walk<I> walk;
    const V *values, *left;
    const real<V>* right;
    renumbering numbers;
    real<V> taken;
    V *scaled_values, *diagonal;

    TRIVET_HD void operator()(std::int64_t i) const {
        walk(i, [&](std::int64_t row, std::int64_t k) {
            const V entry = scaled_values[k] = scaled(left[row] * values[k], right[walk.a.column(k)]);
            if (diagonal && walk.a.column(k) == row) diagonal[numbers.new_of(row)] = entry - V{taken};
        });
    }
};

/// to = a + d b.
template <class V>
struct add_scaled {
    static constexpr int blocks = is_complex<V> ? 6 : 8;
    const V *a, *d, *b;
    V* to;

    TRIVET_HD void operator()(std::int64_t i) const { to[i] = a[i] + d[i] * b[i]; }
};

/// to = a / d, or a / conj(d).
template <class V>
struct divide_values {
    static constexpr int blocks = 4;
    const V *a, *d;
    bool conjugate;
    V* to;

    TRIVET_HD void operator()(std::int64_t i) const { to[i] = a[i] / (conjugate ? conj(d[i]) : d[i]); }
};

/// A residual, over its norm, in the method's variables. `left` may be null.
template <class V>
struct enter_system {
    static constexpr int blocks = 4;
    const V *r, *left;
    renumbering numbers;
    real<V> norm;
    V* to;

    TRIVET_HD void operator()(std::int64_t i) const {
        const std::int64_t old = numbers.old_of(i);
        to[i] = (left ? left[old] : V{1}) * (r[old] / V{norm});
    }
};

/// x plus a correction in the method's variables. `right` may be null.
template <class V>
struct leave_system {
    const V *x, *y;
    const real<V>* right;
    renumbering numbers;
    real<V> norm;
    V* to;

    TRIVET_HD void operator()(std::int64_t i) const {
        const std::int64_t old = numbers.old_of(i);
        to[old] = x[old] + scaled(scaled(y[i], right ? right[old] : 1), norm);
    }
};

}  // namespace trivet::core
