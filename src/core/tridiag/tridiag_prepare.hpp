// From a block's entries to its rows. d(i) is its diagonal, and e(i) lies between rows i and i + 1.
#pragma once

#include "core/tridiag/tridiag_sturm.hpp"

namespace trivet::core::tridiag {

/// Of the power of two that divides the largest entry to [1/2, 1).
template <class Diagonal, class OffDiagonal>
TRIVET_HD int exponent_of(std::int64_t size, const Diagonal& d, const OffDiagonal& e) {
    double largest = std::abs(d(0));
    for (std::int64_t i = 1; i < size; ++i)
        largest = std::max(largest, std::max<double>(std::abs(d(i)), std::abs(e(i - 1))));
    int exponent = 0;
    if (std::isfinite(largest)) std::frexp(largest, &exponent);
    return exponent;
}

/// Uniform in [-1, 1), by the finaliser of SplitMix64.
TRIVET_HD double noise(std::uint64_t i) {
    i = (i + 1) * 0x9e3779b97f4a7c15U;
    i = (i ^ i >> 30) * 0xbf58476d1ce4e5b9U;
    i = (i ^ i >> 27) * 0x94d049bb133111ebU;
    return static_cast<double>(static_cast<std::int64_t>(i ^ i >> 31)) * 0x1p-63;
}

/// Fills in the jitter and the products, and raises each e to its floor.
TRIVET_HD void finish_vector_rows(const block& b, vector_row* rows) {
    // Less than a rounding error, yet 2^48 times the noise of the precise sequence.
    const double amplitude = epsilon / 4 * b.norm;
    wide product{1, 0};
    double product_low = 0;  // without it, rounding errors would add up along a vector
    rows[0] = {0, amplitude * noise(0), product};
    for (std::int64_t i = 1; i < b.size; ++i) {
        const double e = std::abs(rows[i].e) < least_coupling ? least_coupling : rows[i].e;
        const double high = rounded_product(product.mantissa, -e);
        const double low = std::fma(product_low, -e, std::fma(product.mantissa, -e, -high)), sum = high + low;
        const wide next = widen(sum, product.exponent);
        product_low = (low - (sum - high)) * power_of_two(product.exponent - next.exponent);
        product = next;
        rows[i] = {e, amplitude * noise(i), product};
    }
}

/// Writes rows `begin` to begin + size - 1, and as many `vector_rows` unless that is null. If an entry is not finite,
/// neither is the norm.
template <class Diagonal, class OffDiagonal>
TRIVET_HD block prepare_block(std::int64_t begin, std::int64_t size, const Diagonal& d, const OffDiagonal& e, row* rows,
                              vector_row* vector_rows) {
    block b{begin, size, size > 1 ? 0.5 : 0, far_away, -far_away, far_away, exponent_of(size, d, e), true};
    // In two factors, since 2^-exponent need not be a double.
    const double half = std::ldexp(1.0, -b.exponent / 2), rest = std::ldexp(1.0, b.exponent / 2 - b.exponent);
    double left = 0;
    for (std::int64_t i = 0; i < size; ++i) {
        const double centre = d(i) * half * rest, right = i + 1 < size ? e(i) * half * rest : 0;
        const double radius = std::abs(left) + std::abs(right), sum = std::abs(centre) + radius;
        rows[begin + i] = {centre, left * left};
        if (vector_rows) vector_rows[begin + i].e = left;
        if (sum > b.norm || std::isnan(sum)) b.norm = sum;
        b.lower = std::min(b.lower, centre - radius);
        b.upper = std::max(b.upper, centre + radius);
        b.least_centre = std::min(b.least_centre, std::abs(centre));
        b.tame = b.tame && (i == 0 || std::abs(left) >= least_coupling);
        left = right;
    }
    // Gershgorin's bounds must also hold for the matrices that rounded counts describe.
    const double margin = size > 1 ? 16 * epsilon * b.norm : 0;
    b.lower -= margin;
    b.upper += margin;
    if (vector_rows) finish_vector_rows(b, vector_rows + begin);
    return b;
}

/// Matrix m of a batch, as one block.
template <class R>
TRIVET_HD void prepare_member(const problem& p, const batch<R>& all, std::int64_t m) {
    p.blocks[m] = prepare_block(
        m * p.order, p.order, [&](std::int64_t i) { return all.diagonals(i, m); },
        [&](std::int64_t i) { return all.off_diagonals(i, m); }, p.rows, p.vector_rows);
    for (std::int64_t j = 0; j < all.values.rows; ++j) p.targets[m * all.values.rows + j] = {m, all.first + j};
}

/// Separate searches can leave neighbours a rounding error out of order, which this undoes.
template <class R>
TRIVET_HD void store_member_values(const problem& p, matrix_view<R> values, std::int64_t m) {
    double value = -far_away;
    for (std::int64_t j = 0; j < values.rows; ++j) {
        value = std::max(value, p.estimates[m * values.rows + j].value);
        values(j, m) = static_cast<R>(p.blocks[m].unscaled(value));
    }
}

}  // namespace trivet::core::tridiag
