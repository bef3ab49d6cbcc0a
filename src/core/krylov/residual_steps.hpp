// The true residual r = b - A x, with its norms in the same pass. A row's weight is one over its largest entry.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/dense/vector.hpp"
#include "core/row_step.hpp"

namespace trivet::core {

/// The sums that one norm takes, as in `sum_of_squares`.
inline constexpr int norm_sums = 3;
/// A row of the scaled residual is excused so many times eps |A| |x|.
inline constexpr double excused_roundings = 4;

template <class V>
TRIVET_HD void add_square(double* sums, V value) {
    sum_of_squares squares{sums[0], sums[1], sums[2]};
    squares.add(value);
    sums[0] = squares.small;
    sums[1] = squares.medium;
    sums[2] = squares.large;
}

/// Where the steps of this file leave their sums.
struct residual_sums {
    static constexpr int count = 3 * norm_sums + 1;
    double of[count];

    /// The first, the second or the third.
    double norm(int which) const {
        const double* sums = of + which * norm_sums;
        return sum_of_squares{sums[0], sums[1], sums[2]}.root();
    }
    TRIVET_HD void take(const double* totals, int sums) {
        for (int s = 0; s < sums; ++s) of[s] = totals[s];
    }
};

/// Takes the norms of r, of the weighted r less its rounding errors, and of the weighted b. The last sum is the square
/// of the norm of `unit` |A| |x|.
template <class V, class I>
struct take_residual {
    static constexpr int sums = residual_sums::count, blocks = is_complex<V> ? 3 : 4;
    pattern<I> a;
    const V *values, *b, *x;
    V* r;
    double unit;
    residual_sums* result;

    struct partial {
        V product;
        real<V> magnitude, largest;

        TRIVET_HD void merge(const partial& other) {
            product += other.product;
            magnitude += other.magnitude;
            largest = std::max(largest, other.largest);
        }
    };
    TRIVET_HD partial of_entry(std::int64_t k) const {
        const V term = values[k] * x[a.column(k)];
        return {term, abs1(term), abs1(values[k])};
    }
    TRIVET_HD partial gather(std::int64_t /*row*/, entry_range range) const {
        partial even{}, odd{};
        std::int64_t k = range.first;
        for (; k + range.stride < range.end; k += 2 * range.stride) {
            even.merge(of_entry(k));
            odd.merge(of_entry(k + range.stride));
        }
        if (k < range.end) even.merge(of_entry(k));
        even.merge(odd);
        return even;
    }
    TRIVET_HD void operator()(std::int64_t row, partial whole, double* totals) const {
        const V given = b[row], residual = given - whole.product;
        r[row] = residual;
        add_square(totals, residual);
        totals[3 * norm_sums] += squared(unit * whole.magnitude);
        if (whole.largest == 0) return;
        const double rounding = excused_roundings * std::numeric_limits<real<V>>::epsilon() * whole.magnitude;
        add_square(totals + norm_sums, std::max(abs(residual) - rounding, 0.0) / whole.largest);
        add_square(totals + 2 * norm_sums, double{abs(given)} / whole.largest);
    }
    TRIVET_HD void finish(const double* totals) const { result->take(totals, sums); }
};

/// A sum of products with twice the digits of a double.
/// Source: Ogita, Rump and Oishi, SIAM J. Sci. Comput. 26(6), 2005.
struct compensated_sum {
    double high, low;

    TRIVET_HD void merge(const compensated_sum& other) {
        const double sum = high + other.high, taken = sum - high;
        low += other.low + ((high - (sum - taken)) + (other.high - taken));
        high = sum;
    }
    TRIVET_HD void add_product(double u, double v) {
        // No compiler fuses this product with the addition that follows, as it might a plain one.
        const double product = std::fma(u, v, 0.0);
        merge({product, std::fma(u, v, -product)});
    }
    TRIVET_HD double taken_from(double b) const { return (b - high) - low; }
};

/// Takes r with its own digits right, however large the terms that cancel in it, and its norm.
template <class V, class I>
struct take_precise_residual {
    static constexpr int sums = norm_sums, blocks = 3;
    pattern<I> a;
    const V *values, *b, *x;
    V* r;
    residual_sums* result;

    struct partial {
        compensated_sum re, im;

        TRIVET_HD void merge(const partial& other) {
            re.merge(other.re);
            if constexpr (is_complex<V>) im.merge(other.im);
        }
    };
    TRIVET_HD partial gather(std::int64_t /*row*/, entry_range range) const {
        partial sum{};
        for (std::int64_t k = range.first; k < range.end; k += range.stride) {
            const V u = values[k], v = x[a.column(k)];
            sum.re.add_product(real_part(u), real_part(v));
            if constexpr (is_complex<V>) {
                sum.re.add_product(-u.im, v.im);
                sum.im.add_product(u.re, v.im);
                sum.im.add_product(u.im, v.re);
            }
        }
        return sum;
    }
    TRIVET_HD void operator()(std::int64_t row, partial sum, double* totals) const {
        if constexpr (is_complex<V>)
            r[row] = convert<V>(complex<double>(sum.re.taken_from(b[row].re), sum.im.taken_from(b[row].im)));
        else
            r[row] = convert<V>(sum.re.taken_from(b[row]));
        add_square(totals, r[row]);
    }
    TRIVET_HD void finish(const double* totals) const { result->take(totals, sums); }
};

/// Turns A x into r, and takes its norm. That is NaN if x is not finite, which a column of zeros would hide.
template <class V>
struct complete_residual {
    static constexpr int sums = norm_sums, blocks = 4;
    const V *b, *x;
    V* r;
    residual_sums* result;

    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        r[i] = b[i] - r[i];
        add_square(totals, r[i] + (x[i] - x[i]));
    }
    TRIVET_HD void finish(const double* totals) const { result->take(totals, sums); }
};

/// Clears the rows of r that, weighted, are no more than `negligible`. Takes the norms of the rest, and of the weights.
template <class V>
struct clear_solved_rows {
    static constexpr int sums = 2 * norm_sums, blocks = 4;
    const real<V>* largest;
    double negligible;
    V* r;
    residual_sums* result;

    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        if (largest[i] == 0 || abs(r[i]) <= negligible * largest[i]) r[i] = 0;
        add_square(totals, r[i]);
        if (largest[i] > 0) add_square(totals + norm_sums, 1.0 / largest[i]);
    }
    TRIVET_HD void finish(const double* totals) const { result->take(totals, sums); }
};

}  // namespace trivet::core
