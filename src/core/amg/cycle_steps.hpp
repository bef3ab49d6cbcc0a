// The steps that make a cycle's matrices, and those that apply it. See precond/amg/cycle.cpp for its variables.
#pragma once

#include "core/amg/level_steps.hpp"
#include "core/matrix/block_steps.hpp"

namespace trivet::core::amg {

/// What turns a residual into the first step of Jacobi, in the cycle's variables; `right` turns those back.
template <class W>
struct find_factors {
    static constexpr int blocks = 4;
    row_facts<W> facts;
    const double* scales;
    double unit;
    damping weight;
    float first_step;
    bool exact, conjugate;
    W *left, *over_left, *own, *right;

    TRIVET_HD void operator()(std::int64_t i) const {
        const W inverse = inverse_or_zero(scaled(conjugate ? conj(facts.diagonal[i]) : facts.diagonal[i], 1 / unit));
        right[i] = 1 / scales[i];
        own[i] = scales[i];
        left[i] = exact ? right[i] : scaled(inverse, scales[i] * first_step * weight(facts.spread[i]));
        over_left[i] = inverse_or_zero(left[i]);
    }
};

/// to = shift I + diag(left) (factor M) diag(right).
template <class W, class From, class To>
struct scale_matrix {
    static constexpr int blocks = is_complex<W> ? 4 : 8;
    rows<From> m;
    const W *left, *right;
    double factor, shift;
    To* to;
    /// If given, these take a copy of the pattern.
    std::int32_t *offsets = nullptr, *columns = nullptr;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t i, Team team) const {
        const W own = left[i];
        team.each(m.begin(i), m.end(i), [&](int k) {
            const int j = m.columns[k];
            to[k] = convert<To>(own * scaled(convert<W>(m.values[k]), factor) * right[j] + W{j == i ? shift : 0});
            if (columns) columns[k] = j;
        });
        if (!offsets || !team.leads()) return;
        if (i == 0) offsets[0] = 0;
        offsets[i + 1] = m.end(i);
    }
};

/// Gauss-Jordan elimination on the scaled matrix of the last level. A pivot that is only rounding noise drops its row
/// and column, which leaves a generalised inverse of a singular matrix.
template <class W>
struct invert_densely {
    rows<W> a;
    int n;
    const double* scales;
    const float* extents;
    double unit, noise;
    /// Row-major, and room for `scratch_bytes`.
    W *result, *scratch;
    /// As in `find_scales`.
    std::int32_t *condition, *negative;

    std::size_t scratch_bytes() const { return sizeof(W) * n * (n + 2); }

    template <class Team>
    TRIVET_HD void operator()(Team team) const {
        W *row = team.nearer_than(scratch), *column = row + n, *inverse = column + n;
        team.each_cell(n, [&](int i, int j) {
            inverse[i * n + j] = scaled(scaled(a.at(i, j), 1 / unit), 1 / (scales[i] * scales[j]));
        });
        // A null vector spreads over all the unknowns that it is coupled to, and so does its noise.
        double mass = 0;
        for (int i = 0; i < n; ++i) mass += squared(extents[i] / scales[i]);
        team.sync();
        for (int k = 0; k < n; ++k) {
            team.each(0, n, [&](int j) {
                const W pivot = inverse[k * n + k];
                const bool null = !(size_of(pivot) > noise * std::min(mass, n * squared(extents[k] / scales[k])));
                if (j == k && !null && real_part(pivot) < 0) raise_to(negative, 1);
                row[j] = null ? W{0} : (j == k ? W{1} : inverse[k * n + j]) / pivot;
                column[j] = j == k ? W{-1} : inverse[j * n + k];
            });
            team.sync();
            team.each_cell(n, [&](int i, int j) {
                inverse[i * n + j] = (i == k || j == k ? W{0} : inverse[i * n + j]) - column[i] * row[j];
            });
            team.sync();
        }
        team.each_cell(n, [&](int i, int j) { result[i * n + j] = inverse[i * n + j]; });
        team.each(0, n, [&](int i) {
            raise_to(condition, exponent_of(size_of(inverse[i * n + i]) * squared(extents[i] / scales[i])));
        });
    }
};

/// In double precision, since rounding the inverse would cost its condition number.
template <class F>
struct apply_inverse {
    using W = in_precision<F, double>;
    static constexpr int blocks = 4;
    const W* inverse;
    int n;
    bool adjoint;
    /// Row-major, with `width` columns. An index is an entry of y.
    const F* x;
    F* y;
    int width;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t index, Team team) const {
        const int i = static_cast<int>(index) / width;
        const F* column = x + (index - i * width);
        W sum = 0;
        team.each(0, n, [&](int j) {
            sum += (adjoint ? conj(inverse[j * n + i]) : inverse[i * n + j]) * convert<W>(column[j * width]);
        });
        sum = team.sum(sum);
        if (team.leads()) y[index] = convert<F>(sum);
    }
};

TRIVET_HD double power_of_two(std::int32_t exponent) {
    const std::uint64_t bits = static_cast<std::uint64_t>(exponent + 1023) << 52;
    double power = 0;
    std::memcpy(&power, &bits, sizeof power);
    return power;
}

/// Divides the scaled residual by its `size`, to stay in the range of F. With a size of 1 that is done already.
template <class V, class F>
struct enter_cycle {
    using W = in_precision<F, double>;
    static constexpr int blocks = is_complex<V> ? 4 : 8;
    const V* r;
    const F* left;
    double* size;
    const int* stop;
    F* c;
    double gain = 1;

    TRIVET_HD bool goes_on() const { return !stop || *stop == 0; }
    TRIVET_HD bool prepare() {
        gain = 1 / *size;
        return goes_on() && gain != 1;
    }
    TRIVET_HD void operator()(std::int64_t i) const {
        c[i] = convert<F>(scaled(convert<W>(r[i]), gain) * convert<W>(left[i]));
    }
};

/// Enters the cycle with a size of 1, and finds the mean size in the same pass. Where that is far from 1, a power
/// of two stands for it, so that the scale changes no digit.
template <class V, class F>
struct enter_unscaled {
    static constexpr int sums = 1, blocks = is_complex<V> ? 4 : 8;
    /// These leave single precision room for the hierarchy's range of rows, and for its condition number.
    static constexpr double least = 0x1p-48, most = 0x1p16;
    enter_cycle<V, F> enter;
    std::int64_t count;

    TRIVET_HD bool prepare() const { return enter.goes_on(); }
    TRIVET_HD void operator()(std::int64_t i, double* total) const {
        *total += double{abs1(enter.r[i])} * abs1(enter.left[i]);
        enter(i);
    }
    TRIVET_HD void finish(const double* total) const {
        const double mean = *total / static_cast<double>(count);
        const bool is_far = (mean > 0x1p-1020 && mean < least) || (mean > most && is_finite(mean));
        *enter.size = is_far ? power_of_two(std::min(exponent_of(mean), 1000)) : 1;
    }
};

template <class V, class F>
struct leave_cycle {
    using W = in_precision<F, double>;
    static constexpr int sums = product_dots<V>::sums, blocks = is_complex<V> ? 4 : 8;
    const F *x, *right;
    const double* size;
    double unit;
    product_request<V> request;
    V* z;
    double gain = 0;

    TRIVET_HD bool prepare() {
        gain = *size / unit;
        return !request.cancelled();
    }
    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        const V w = request.w ? request.w[i] : V{0};
        const V value = convert<V>(scaled(convert<W>(x[i]), gain) * convert<W>(right[i]));
        z[i] = value;
        product_dots<V>::add(totals, w, value);
    }
    TRIVET_HD void finish(const double* totals) const {
        if (request.dots) request.dots->take(totals);
    }
};

/// The same three for a block, whose columns each have a size of their own: the greatest binary exponent, plus this.
inline constexpr std::int32_t exponent_bias = 1000;

template <class V, class F>
struct measure_block {
    static constexpr int blocks = 6;
    block_walk walk;
    matrix_view<const V> r;
    const F* left;
    std::int32_t* exponents;

    TRIVET_HD void operator()(std::int64_t index) const {
        walk(index, [&](std::int64_t i, int j) {
            const std::int32_t exponent = exponent_of(double{abs1(r(i, j))} * abs1(left[i]));
            raise_to(exponents + j, (exponent < 1000 ? exponent : 1000) + exponent_bias);
        });
    }
};

/// Pads the columns with zeros.
template <class V, class F>
struct enter_block {
    using W = in_precision<F, double>;
    static constexpr int blocks = 4;
    block_walk walk;
    matrix_view<const V> r;
    const F* left;
    const std::int32_t* exponents;
    F* c;

    TRIVET_HD void operator()(std::int64_t index) const {
        walk(index, [&](std::int64_t i, int j) {
            const W entry = j < r.cols ? convert<W>(r(i, j)) : W{0};
            c[i * walk.groups + j] =
                convert<F>(scaled(entry, power_of_two(exponent_bias - exponents[j])) * convert<W>(left[i]));
        });
    }
};

template <class V, class F>
struct leave_block {
    using W = in_precision<F, double>;
    static constexpr int blocks = 4;
    block_walk walk;
    const F *x, *right;
    std::int64_t width;
    const std::int32_t* exponents;
    double over_unit;
    matrix_view<V> z;

    TRIVET_HD void operator()(std::int64_t index) const {
        walk(index, [&](std::int64_t i, int j) {
            const double gain = power_of_two(exponents[j] - exponent_bias) * over_unit;
            z(i, j) = convert<V>(scaled(convert<W>(x[i * width + j]), gain) * convert<W>(right[i]));
        });
    }
};

}  // namespace trivet::core::amg
