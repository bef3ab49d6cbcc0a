// Steps that measure a matrix, and that change to the variables in which a Krylov method works.
#pragma once

#include "core/factor/factor_steps.hpp"

namespace trivet::core {

/// What the automatic choices rest on. All are counts.
struct matrix_survey {
    enum : int {
        lower_excess,    ///< entries left of the diagonal, less those right of it
        nonzero_excess,  ///< the same for those that are not zero
        unmirrored,      ///< entries left of the diagonal with none opposite
        unhermitian,     ///< entries that differ from the conjugate of the opposite one by more than rounding
        positive,        ///< rows, by their diagonal
        negative,
        dominant,  ///< rows whose diagonal is no smaller than the rest together, give or take 1%
        /// Rows whose two largest entries off the diagonal leave the others less than `weak_share` of the sum.
        on_lines,
        counts
    };
    double of[counts];

    bool symmetric_pattern() const { return of[lower_excess] == 0 && of[unmirrored] == 0; }
    bool hermitian() const { return of[nonzero_excess] == 0 && of[unhermitian] == 0; }
};

template <class V, class I>
struct survey_rows {
    static constexpr int sums = matrix_survey::counts, blocks = 4;
    sorted_pattern<I> a;
    const V* values;
    double weak_share;
    matrix_survey* result;

    TRIVET_HD static bool differ(V entry, V mirror) {
        return abs1(entry - conj(mirror)) > 16 * std::numeric_limits<real<V>>::epsilon() * abs1(entry);
    }
    TRIVET_HD void operator()(std::int64_t row, double* totals) const {
        const std::int64_t middle = a.middle[row];
        double sum = 0, largest = 0, second = 0;
        for (std::int64_t k = a.begin(row), end = a.end(row); k < end; ++k) {
            if (k == middle) continue;
            const double size = abs(values[k]), sign = k < middle ? 1 : -1;
            sum += size, second = std::max(second, std::min(size, largest)), largest = std::max(largest, size);
            totals[matrix_survey::lower_excess] += sign;
            totals[matrix_survey::nonzero_excess] += size > 0 ? sign : 0;
            if (k > middle) continue;
            const std::int64_t mirror = a.find({a.middle[a.column(k)] + 1, a.end(a.column(k))}, row);
            totals[matrix_survey::unmirrored] += mirror < 0;
            totals[matrix_survey::unhermitian] += differ(values[k], mirror < 0 ? V{0} : values[mirror]);
        }
        const V d = values[middle];
        totals[matrix_survey::unhermitian] += differ(d, d);
        totals[matrix_survey::positive] += real_part(d) > 0;
        totals[matrix_survey::negative] += real_part(d) < 0;
        totals[matrix_survey::dominant] += abs(d) > 0.99 * sum;
        totals[matrix_survey::on_lines] += sum - largest - second < weak_share * sum;
    }
    TRIVET_HD void finish(const double* totals) const {
        for (int s = 0; s < sums; ++s) result->of[s] = totals[s];
    }
};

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

/// Scales the entries. The scaled diagonal, less `taken`, also goes to `rest`, by new row.
template <class V, class I>
struct scale_entries {
    static constexpr int blocks = 6;
    entry_walk<I> walk;
    const V *values, *left;
    const real<V>* right;
    renumbering numbers;
    real<V> taken;
    V *scaled_values, *rest;

    TRIVET_HD void operator()(std::int64_t i) const {
        walk(i, [&](std::int64_t row, std::int64_t k) {
            const V entry = scaled_values[k] = scaled(left[row] * values[k], right[walk.a.column(k)]);
            if (rest && walk.a.column(k) == row) rest[numbers.new_of(row)] = entry - V{taken};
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
