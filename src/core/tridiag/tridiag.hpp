// The tridiagonal eigenproblem as kernels see it. docs/tridiag.md explains the method.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "core/scalar.hpp"

namespace trivet::core::tridiag {

inline constexpr double epsilon = 0x1p-52;
inline constexpr double smallest_normal = 0x1p-1022;
/// A scaled off-diagonal entry below this is far under the rounding error of its block. Recurrences without a division
/// need such a floor, or they could underflow between two rescalings.
inline constexpr double least_coupling = 0x1p-60;
/// Past every eigenvalue of a scaled block.
inline constexpr double far_away = 8;

TRIVET_HD std::int64_t bits_of(double x) {
    std::int64_t bits;
    memcpy(&bits, &x, sizeof x);
    return bits;
}
TRIVET_HD double from_bits(std::int64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/// mantissa * 2^exponent, for determinants, which leave the range of a double within a few hundred rows.
struct alignas(16) wide {
    double mantissa;  ///< of magnitude 1 to 2
    std::int64_t exponent;
};

/// x * 2^exponent. Zero becomes a number so small that it acts as one.
TRIVET_HD wide widen(double x, std::int64_t exponent) {
    const std::int64_t field = bits_of(x) >> 52 & 0x7ff;
    if (field == 0) return {1, -(std::int64_t{1} << 40)};
    return {from_bits(bits_of(x) - (field - 1023) * (std::int64_t{1} << 52)), exponent + field - 1023};
}

/// 2^exponent, but 0 or 2^400 past 2^-400 and 2^400, so that products of two results stay normal.
TRIVET_HD double power_of_two(std::int64_t exponent) {
    return exponent < -400 ? 0 : from_bits((std::min<std::int64_t>(exponent, 400) + 1023) << 52);
}

/// Rows that no negligible entry splits, scaled so that their largest entry lies in [1/2, 1).
struct block {
    std::int64_t begin, size;
    double norm;          ///< the 1-norm, but 1/2 for several rows of zeros
    double lower, upper;  ///< hold every eigenvalue
    double least_centre;  ///< the least size of a diagonal entry
    int exponent;         ///< of the power of two that the entries were divided by
    bool tame;            ///< no off-diagonal entry is below `least_coupling`

    TRIVET_HD double scaled(double x) const { return std::ldexp(x, -exponent); }
    TRIVET_HD double unscaled(double x) const { return std::ldexp(x, exponent); }
};

struct alignas(16) row {
    double d;
    double e2;  ///< the square of the entry to the left, which is 0 in a block's first row
};

/// What vectors need besides. They are those of the block with `jitter` added to its diagonal.
struct alignas(16) vector_row {
    double e;  ///< the entry to the left, raised to `least_coupling`; 0 in a block's first row
    double jitter;
    wide product;  ///< of -e over the block's rows down to this one
};

/// Eigenvalue number `index` of a block. Lists of targets are sorted.
struct target {
    std::int64_t block, index;
};

/// What is known of a target, in its block's scale.
struct estimate {
    double value;
    double clearance;  ///< no other eigenvalue is nearer
    double offset;     ///< value + offset is the eigenvalue of the jittered block, to twice the precision
};

/// Where a search may stop: at either limit.
struct accuracy {
    double absolute = 0;  ///< in the caller's scale
    std::uint64_t ulps = 1;
};

/// One matrix, or a batch joined into one, and the eigenvalues wanted of it. All in the context's memory.
struct problem {
    std::int64_t order;  ///< of one matrix
    block* blocks;
    row* rows;
    vector_row* vector_rows;  ///< null if only values are wanted
    target* targets;
    estimate* estimates;
    std::int64_t target_count;
};

/// The caller's arrays for a batch, with a column for each matrix.
template <class R>
struct batch {
    matrix_view<const R> diagonals, off_diagonals;
    matrix_view<R> values;
    std::int64_t first;
};

/// All the targets of one block.
struct group {
    std::int64_t block, first, count;
};

/// Consecutive targets of one block, which share the lanes of a warp or of a few SIMD registers.
struct team {
    std::int64_t first;
    int size;
};

inline std::vector<team> teams_of(std::span<const group> groups, int largest) {
    std::vector<team> teams;
    for (const group& g : groups)
        for (std::int64_t j = 0; j < g.count; j += largest)
            teams.push_back({g.first + j, static_cast<int>(std::min<std::int64_t>(largest, g.count - j))});
    return teams;
}

/// A square piece of Z^T Z: the first columns of its left and right factors.
struct gram_tile {
    std::int64_t left, right;
};

/// Column `column` loses `factor` times column `source`.
struct correction {
    std::int64_t column, source;
    double factor;
};

}  // namespace trivet::core::tridiag
