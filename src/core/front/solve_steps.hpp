// The passes around a substitution: into the factors' order and scale, out of them, and the backward error.
#pragma once

#include "core/front/value_steps.hpp"

namespace trivet::core {

/// i^turns.
template <class V>
TRIVET_HD V shear_weight(int turns) {
    const real<V> sign = turns < 2 ? 1 : -1;
    if constexpr (is_complex<V>)
        return turns % 2 == 0 ? V{sign, 0} : V{0, sign};
    else
        return sign;
}

/// A step of a 2 x 2 pivot. That is factored as two pivots after a shear: the first column gains the second times a
/// `shear_weight`, and the first row likewise. It makes the first pivot as large as the block.
struct shear {
    std::int32_t partner;
    std::int8_t turns;
    bool is_first;
};

/// One side of the change of variables. An index is a number of a `substitution_job`'s vector.
struct step_variables {
    std::int32_t steps;
    int width;
    /// A's row or column of each step, and the scale of each row or column.
    const std::int32_t* lines;
    const double* scales;
    /// Null if there are none. A partner is negative where a step has none.
    const shear* shears;
    bool conjugate_shear;

    struct place {
        std::int32_t step, column;
    };
    TRIVET_HD place place_of(std::int64_t i) const {
        if (width == 1) return {static_cast<std::int32_t>(i), 0};
        const std::int64_t row = i / group_columns;
        const auto group = static_cast<std::int32_t>(row < steps ? 0 : row / steps);
        return {static_cast<std::int32_t>(row - std::int64_t{group} * steps),
                group * group_columns + static_cast<std::int32_t>(i % group_columns)};
    }
    /// On a CPU, asks for the scale and the row of a later step, which lie anywhere.
    template <class V>
    [[gnu::always_inline]] TRIVET_HD void prefetch([[maybe_unused]] place at,
                                                   [[maybe_unused]] const matrix_view<V>& block) const {
#ifndef __CUDA_ARCH__
        constexpr std::int32_t ahead = 24;
        if (at.column > 0 || at.step >= steps - ahead) return;
        __builtin_prefetch(scales + lines[at.step + ahead]);
        __builtin_prefetch(&block(lines[at.step + ahead], 0));
#endif
    }
    template <class V>
    TRIVET_HD V weight(std::int32_t step) const {
        return conjugate_shear ? conj(shear_weight<V>(shears[step].turns)) : shear_weight<V>(shears[step].turns);
    }
};

template <class V>
struct enter_factors {
    step_variables with;
    matrix_view<const V> b;
    bool conjugate;
    V* to;

    TRIVET_HD void operator()(std::int64_t i) const {
        const step_variables::place at = with.place_of(i);
        with.prefetch(at, b);
        const auto of = [&](std::int32_t step) {
            const V value = times_scale(b(with.lines[step], at.column), with.scales[with.lines[step]]);
            return conjugate ? conj(value) : value;
        };
        V value = at.column < b.cols ? of(at.step) : V{0};
        if (with.shears && at.column < b.cols && with.shears[at.step].is_first)
            value += with.weight<V>(at.step) * of(with.shears[at.step].partner);
        to[i] = value;
    }
};

/// The y from which the way back gives x the covariance A^-1: z times the roots of the pivots.
template <class V>
struct enter_halfway {
    step_variables with;
    matrix_view<const V> z;
    const V* pivots;
    /// What each group of y has beyond its steps.
    std::int64_t gap;
    V* y;

    TRIVET_HD void operator()(std::int64_t i) const {
        const step_variables::place at = with.place_of(i);
        const V value = at.column < z.cols ? z(with.lines[at.step], at.column) : V{0};
        // A GPU would take some of the NaNs for "not yet".
        y[i + at.column / with.width * gap] = is_finite(value) ? scaled(value, std::sqrt(real_part(pivots[at.step])))
                                                               : V(std::numeric_limits<real<V>>::quiet_NaN());
    }
};

/// Of one column, as `upper_bits`. They start as zeros.
struct column_measures {
    /// The largest entries of x and of its last correction, in the factors' scale.
    std::uint32_t solution, correction;
    /// Oettli and Prager's backward error, and Arioli, Demmel and Duff's.
    std::uint32_t strict, lenient;
    /// The largest entry of b in that scale. It is finite if b is.
    std::uint32_t right_side;
};

/// The measures of each system's columns.
struct measure_table {
    column_measures* first = nullptr;
    system_finder system_of = {};
    std::int32_t ld = 0;

    TRIVET_HD column_measures* of(std::int64_t row) const { return first + system_of(row) * ld; }
};

template <class V>
struct leave_factors {
    step_variables with;
    const V* from;
    bool conjugate, adds;
    matrix_view<V> x;
    /// May be empty.
    measure_table table;

    TRIVET_HD void operator()(std::int64_t i) const {
        const step_variables::place at = with.place_of(i);
        if (at.column >= x.cols) return;
        with.prefetch(at, x);
        V value = from[i];
        if (const std::int32_t partner = with.shears ? with.shears[at.step].partner : -1;
            partner >= 0 && !with.shears[at.step].is_first)
            value += with.weight<V>(at.step) * from[i + std::int64_t{partner - at.step} * with.width];
        const std::int32_t line = with.lines[at.step];
        const double scale = with.scales[line];
        V whole = times_scale(conjugate ? conj(value) : value, scale);
        if (adds) whole += x(line, at.column);
        x(line, at.column) = whole;
        if (!table.first) return;
        column_measures* const measures = table.of(line);
        raise_to(&measures[at.column].solution, upper_bits(adds ? abs1(whole) / scale : abs1(value)));
        if (adds) raise_to(&measures[at.column].correction, upper_bits(abs1(value)));
    }
};

/// r = b - A x for Width columns that stand side by side, with their backward errors. A row whose terms are only the
/// rounding of x's largest entry cannot be small beside them, so the lenient measure sets it beside that entry.
/// Source: Arioli, Demmel and Duff, SIAM J. Matrix Anal. Appl. 10(2), 1989.
template <class V, int Width>
struct backward_error {
    static constexpr int blocks = Width == 1 ? 6 : 2;
    pattern<std::int32_t> a;
    const V *values, *b, *x;
    V* r;
    std::int64_t ld;
    const double* row_scales;
    /// The share of that entry below which terms count as its rounding.
    double negligible;
    measure_table table;

    struct partial {
        V product[Width];
        real<V> magnitude[Width];

        TRIVET_HD void merge(const partial& other) {
            for (int c = 0; c < Width; ++c) product[c] += other.product[c], magnitude[c] += other.magnitude[c];
        }
    };
    TRIVET_HD partial gather(std::int64_t /*row*/, entry_range range) const {
        partial sum{};
        for (std::int64_t k = range.first; k < range.end; k += range.stride) {
            const V value = values[k];
            const V* known = x + a.column(k) * ld;
            for (int c = 0; c < Width; ++c) {
                const V term = value * known[c];
                sum.product[c] += term, sum.magnitude[c] += abs1(term);
            }
        }
        return sum;
    }
    TRIVET_HD void operator()(std::int64_t row, const partial& sum) const {
        column_measures* const measures = table.of(row);
        for (int c = 0; c < Width; ++c) {
            const V given = b[row * ld + c], residual = given - sum.product[c];
            r[row * ld + c] = residual;
            const double size = is_finite(given) ? std::min(abs1(given) * row_scales[row], 0x1p1023) : HUGE_VAL;
            raise_to(&measures[c].right_side, upper_bits(size));
            const double terms = double{sum.magnitude[c]} + abs1(given);
            // Most rows raise neither measure, and so need no division.
            if (residual == V{0} || abs1(residual) < from_upper_bits(raised_so_far(&measures[c].lenient)) * terms)
                continue;
            const double error = abs1(residual) / terms, largest = from_upper_bits(measures[c].solution);
            raise_to(&measures[c].strict, upper_bits(error));
            const bool is_rounding = terms * row_scales[row] < negligible * largest;
            raise_to(&measures[c].lenient,
                     upper_bits(is_rounding ? abs1(residual) * row_scales[row] / largest : error));
        }
    }
};

/// Numbers that look random, each over its scale or times it. The scales may be null.
template <class V>
struct scaled_noise {
    const double* scales;
    V* x;
    bool times = false;

    TRIVET_HD void operator()(std::int64_t i) const {
        x[i] = real<V>(noise(1, i) * (!scales ? 1 : times ? scales[i] : 1 / scales[i]));
    }
};

}  // namespace trivet::core
