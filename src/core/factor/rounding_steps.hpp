// Factors of double precision in single precision, whose range is far narrower. The factors and each vector are scaled
// by powers of two, which change no digit.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/row_step.hpp"
#include "trivet/factor.hpp"

namespace trivet::core {

/// Finds the least and the greatest exponent on the diagonal, as the least of `bias` plus each and `bias` less each.
template <class V>
struct span_exponents {
    static constexpr int bias = 2048;
    const V* diagonal;
    std::uint32_t *least, *greatest;

    TRIVET_HD void operator()(std::int64_t i) const {
        const int exponent = std::ilogb(std::max(abs1(diagonal[i]) / 2, std::numeric_limits<double>::min()));
        name_row(least, bias + exponent);
        name_row(greatest, bias - exponent);
    }
};

/// Rounds the factors times `by`, but ILU(0)'s L as it is. Names a row that overflows.
template <class V, class I>
struct round_factors {
    static constexpr int blocks = 6;
    using single = in_precision<V, float>;
    entry_walk<I> walk;
    const V* values;
    factor_kind kind;
    double by;
    single* rounded;
    std::uint32_t* overflow;

    TRIVET_HD void operator()(std::int64_t i) const {
        walk(i, [&](std::int64_t row, std::int64_t k) {
            const std::int64_t column = walk.a.column(k);
            const double scale = kind == factor_kind::ilu0 ? (column < row ? 1 : by) : (column <= row ? by : 0);
            rounded[k] = convert<single>(scaled(values[k], scale));
            if (!is_finite(rounded[k])) name_row(overflow, row);
        });
    }
};

/// Finds the scale that brings the mean entry of b near 1, and the one that undoes both that and 2^`exponent`.
template <class V>
struct find_vector_scales {
    static constexpr int sums = 1;
    vector_view<const V> b;
    double share;  ///< 1 / n
    int exponent;
    double* scales;

    TRIVET_HD void operator()(std::int64_t i, double* totals) const { totals[0] += share * abs1(b[i]); }
    TRIVET_HD void finish(const double* totals) const {
        const bool usable = totals[0] >= std::numeric_limits<double>::min() && is_finite(totals[0]);
        const int own = usable ? std::ilogb(totals[0]) : exponent;
        scales[0] = std::ldexp(1.0, -own);
        scales[1] = std::ldexp(1.0, own - exponent);
    }
};

/// Scales in double precision.
template <class From, class To>
struct convert_scaled {
    static constexpr int blocks = 6;
    vector_view<const From> from;
    vector_view<To> to;
    bool conjugate;
    const double* scale;

    TRIVET_HD void operator()(std::int64_t i) const {
        const auto value = convert<in_precision<From, double>>(conjugate ? conj(from[i]) : from[i]);
        to[i] = convert<To>(scaled(value, *scale));
    }
};

}  // namespace trivet::core
