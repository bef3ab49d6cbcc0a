// The steps that measure the pairs of K x = lambda M x.
#pragma once

#include "core/factor/factor.hpp"
#include "core/matrix/block_steps.hpp"
#include "core/search.hpp"

namespace trivet::core {

/// Adds a multiple of one matrix to the values of another, whose rows are sorted, or names a row that lacks a place.
/// Without values, the first is the identity, and the walk is over the second.
template <class V>
struct add_on_pattern {
    static constexpr int blocks = 4;
    entry_walk<std::int32_t> walk;
    const V* values;
    V factor;
    pattern<std::int32_t> onto;
    V* into;
    std::uint32_t* lacking;

    TRIVET_HD void operator()(std::int64_t i) const {
        walk(i, [&](std::int64_t row, std::int64_t k) {
            const std::int64_t column = walk.a.column(k), end = onto.end(row);
            if (!values && column != row) return;
            // Most often the two rows have one pattern.
            std::int64_t place = onto.begin(row) + k - walk.a.begin(row);
            if (place >= end || onto.column(place) != column)
                place = first_not(onto.begin(row), end, [&](std::int64_t p) { return onto.column(p) < column; });
            if (place == end || onto.column(place) != column) return name_row(lacking, row);
            into[place] += values ? factor * values[k] : factor;
        });
    }
};

/// The sum of the moduli in each row, and its diagonal entry, which is stored.
template <class V>
struct add_moduli {
    static constexpr int blocks = 6;
    sorted_pattern<std::int32_t> a;
    const V* values;
    double *totals, *diagonal;

    struct partial {
        double sum;

        TRIVET_HD void merge(const partial& other) { sum += other.sum; }
    };
    TRIVET_HD partial gather(std::int64_t /*row*/, entry_range range) const {
        partial found{};
        for (std::int64_t k = range.first; k < range.end; k += range.stride) found.sum += abs1(values[k]);
        return found;
    }
    TRIVET_HD void operator()(std::int64_t row, partial whole) const {
        totals[row] = whole.sum;
        diagonal[row] = real_part(values[a.middle[row]]);
    }
};

/// y = x over the root of `sizes`, where those are not zero.
template <class V>
struct divide_by_roots {
    static constexpr int blocks = 4;
    const V* x;
    const double* sizes;
    V* y;

    TRIVET_HD void operator()(std::int64_t i) const {
        y[i] = sizes[i] > 0 ? scaled(x[i], static_cast<real<V>>(1 / std::sqrt(sizes[i]))) : x[i];
    }
};

/// Makes x zero where `sizes` is.
template <class V>
struct clear_empty_rows {
    static constexpr int blocks = 4;
    const double* sizes;
    V* x;

    TRIVET_HD void operator()(std::int64_t i) const {
        if (sizes[i] == 0) x[i] = V{0};
    }
};

/// R = gain (K X - M X diag(values)).
template <class V>
struct pencil_residuals {
    using W = in_precision<V, double>;
    static constexpr int blocks = 4;
    block_walk walk;
    matrix_view<const V> kx, mx;
    const double* values;
    double gain;
    matrix_view<V> r;

    TRIVET_HD void operator()(std::int64_t index) const {
        walk(index, [&](std::int64_t i, int j) {
            const W difference =
                convert<W>(kx.data[i * kx.ld + j]) - scaled(convert<W>(mx.data[i * mx.ld + j]), values[j]);
            r.data[i * r.ld + j] = convert<V>(scaled(difference, gain));
        });
    }
};

/// How large a matrix is in each row: its own size there, if that is known, and the usual one besides.
struct row_sizes {
    const double* own;
    double usual;

    TRIVET_HD double operator()(std::int64_t i) const { return own ? own[i] + usual : usual; }
};

/// About gain (|K| + |lambda| |M|) |X|.
template <class V>
struct pencil_magnitudes {
    static constexpr int blocks = 4;
    block_walk walk;
    matrix_view<const V> x;
    row_sizes k, m;
    const double* values;
    double gain;
    matrix_view<V> to;

    TRIVET_HD void operator()(std::int64_t index) const {
        walk(index, [&](std::int64_t i, int j) {
            to(i, j) = V{static_cast<real<V>>(gain * (k(i) + std::abs(values[j]) * m(i)) * abs1(x(i, j)))};
        });
    }
};

}  // namespace trivet::core
