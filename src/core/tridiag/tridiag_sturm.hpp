// Sturm sequences of a block, for `Lanes` shifts at once: one on a GPU, a few SIMD registers' worth on a CPU.
// Each counts the eigenvalues at or below its shift, exactly so for a matrix within its own rounding error of the
// block.
#pragma once

#include "core/tridiag/tridiag.hpp"

#ifdef __CUDACC__
#define TRIVET_EACH_LANE(l) for (int l = 0; l < Lanes; ++l)
#define TRIVET_UNROLL _Pragma("unroll")
#else
#define TRIVET_EACH_LANE(l) _Pragma("omp simd") for (int l = 0; l < Lanes; ++l)
#define TRIVET_UNROLL
#endif

namespace trivet::core::tridiag {

/// Two neighbouring minors shrink by 2^-123 a row at most, and grow by 5. So they are brought back to 2^500 after
/// every run of 8 rows, and neither they nor their low halves leave the normal range.
inline constexpr int run_rows = 8;
inline constexpr double minor_scale = 0x1p500;

/// The power of two that brings the larger of a and b to `minor_scale`.
TRIVET_HD double rescaling(double a, double b) {
    constexpr std::uint64_t field = std::uint64_t{0x7ff} << 52;
    const std::int64_t x = bits_of(a) & field, y = bits_of(b) & field;
    return from_bits((std::uint64_t{2 * 1023 + 500} << 52) - (x < y ? y : x));
}

/// As wide as a double where that keeps SIMD lanes in step.
template <int Lanes>
using counter = std::conditional_t<Lanes == 1, std::uint32_t, std::uint64_t>;

TRIVET_HD std::uint64_t signs_differ(double a, double b) {
    return static_cast<std::uint64_t>(bits_of(a) ^ bits_of(b)) >> 63;
}

/// By the pivots of T - s = L D L^T, as in LAPACK. Monotone in the shift, and right for any block.
template <int Lanes>
struct pivot_sequence {
    double shift[Lanes], pivot[Lanes];
    counter<Lanes> negatives[Lanes];

    TRIVET_HD void start(int l, double s) { shift[l] = s, pivot[l] = 1, negatives[l] = 0; }
    TRIVET_HD void step(row r, int /*place in the run*/) {
        TRIVET_EACH_LANE(l) {
            const double q = (r.d - shift[l]) - r.e2 / pivot[l];
            pivot[l] = std::abs(q) <= smallest_normal ? -smallest_normal : q;
            negatives[l] += signs_differ(pivot[l], 1);
        }
    }
    TRIVET_HD void end_run() {}
    TRIVET_HD std::int64_t count(int l) const { return negatives[l]; }
};

/// By the leading minors of T - s. One multiply-add a row lies on the critical path, in place of a division.
template <int Lanes>
struct minor_sequence {
    double shift[Lanes], minor[Lanes], previous[Lanes];
    counter<Lanes> changes[Lanes];
    /// Of the scale that the minors have been given. Only a single lane keeps it.
    std::int64_t exponent;

    /// Otherwise underflow could cost a tiny eigenvalue its relative accuracy.
    TRIVET_HD static bool suits(const block& b, double s) { return b.tame && std::abs(s) > 0x1p-400; }

    TRIVET_HD void start(int l, double s) {
        shift[l] = s, minor[l] = minor_scale, previous[l] = 0, changes[l] = 0, exponent = 0;
    }
    TRIVET_HD void step(row r, int /*place in the run*/) {
        TRIVET_EACH_LANE(l) {
            const double next = std::fma(r.d - shift[l], minor[l], -r.e2 * previous[l]);
            changes[l] += signs_differ(next, minor[l]);
            previous[l] = minor[l];
            minor[l] = next;
        }
    }
    TRIVET_HD void end_run() {
        TRIVET_EACH_LANE(l) {
            const double factor = rescaling(minor[l], previous[l]);
            minor[l] *= factor;
            previous[l] *= factor;
            if constexpr (Lanes == 1) exponent += (bits_of(factor) >> 52) - 1023;
        }
    }
    TRIVET_HD std::int64_t count(int l) const {
        return changes[l] + (minor[l] == 0 && !signs_differ(minor[l], previous[l]));
    }
    /// log2 of the determinant's size, plus a constant.
    TRIVET_HD double height() const { return std::log2(std::abs(minor[0])) - static_cast<double>(exponent); }
};

/// The rounded product. No compiler fuses this form into a later sum, which would spoil that sum's error term.
TRIVET_HD double rounded_product(double a, double b) { return std::fma(a, b, 0.0); }

/// a - b - difference, exactly, for the rounded difference (Knuth's two-sum).
TRIVET_HD double difference_error(double a, double b, double difference) {
    const double taken = a - difference;
    return (a - (difference + taken)) + (taken - b);
}

struct alignas(16) precise_row {
    double d, jitter;
    double e2, e2_low;  ///< couples it to the row met before it
};

/// The row met at `step` of a walk over a block, from its top or from its bottom.
TRIVET_HD precise_row precise_row_at(const problem& p, const block& b, std::int64_t step, bool from_bottom) {
    const std::int64_t i = b.begin + (from_bottom ? b.size - 1 - step : step);
    const double e = step > 0 ? p.vector_rows[i + from_bottom].e : 0, e2 = rounded_product(e, e);
    return {p.rows[i].d, p.vector_rows[i].jitter, e2, std::fma(e, e, -e2)};
}

/// The minors of the jittered block less (shift + offset), as sums of two doubles (Dekker, Numer. Math. 18, 1971).
/// They are exact for a matrix within 2^-103 or so of that one.
template <int Lanes>
struct precise_sequence {
    double shift[Lanes], offset[Lanes];
    double minor[Lanes], minor_low[Lanes], previous[Lanes], previous_low[Lanes];
    std::int64_t exponent[Lanes];
    counter<Lanes> changes[Lanes];

    TRIVET_HD void start(int l, double s, double s_low) {
        shift[l] = s, offset[l] = s_low, minor[l] = minor_scale;
        minor_low[l] = previous[l] = previous_low[l] = 0;
        exponent[l] = changes[l] = 0;
    }
    TRIVET_HD void step(precise_row r, int /*place in the run*/) {
        TRIVET_EACH_LANE(l) {
            const double p = minor[l], q = previous[l];
            const double a = r.d - shift[l], a_low = difference_error(r.d, shift[l], a) + (r.jitter - offset[l]);
            const double ap = rounded_product(a, p), eq = rounded_product(r.e2, q), high = ap - eq;
            const double eq_low = std::fma(r.e2_low, q, std::fma(r.e2, previous_low[l], std::fma(r.e2, q, -eq)));
            const double products_low = std::fma(a, minor_low[l], std::fma(a_low, p, std::fma(a, p, -ap) - eq_low));
            const double low = difference_error(ap, eq, high) + products_low, next = high + low;
            changes[l] += signs_differ(next, p);
            previous[l] = p, previous_low[l] = minor_low[l];
            minor[l] = next, minor_low[l] = low - (next - high);
        }
    }
    TRIVET_HD void end_run() {
        TRIVET_EACH_LANE(l) {
            const double factor = rescaling(minor[l], previous[l]);
            minor[l] *= factor, minor_low[l] *= factor, previous[l] *= factor, previous_low[l] *= factor;
            exponent[l] -= static_cast<std::int64_t>(static_cast<std::uint64_t>(bits_of(factor)) >> 52) - 1023;
        }
    }
    TRIVET_HD std::int64_t count(int l) const { return changes[l]; }
    TRIVET_HD wide determinant(int l) const { return widen(minor[l], exponent[l]); }
};

/// Takes a sequence through row_at(0) to row_at(count - 1). Only a walk's last call may end inside a run.
template <class Sequence, class Count, class Rows>
TRIVET_HD void advance(Sequence& sequence, Count count, const Rows& row_at) {
    Count i = 0;
    for (; i + run_rows <= count; i += run_rows) {
        TRIVET_UNROLL
        for (int k = 0; k < run_rows; ++k) sequence.step(row_at(i + k), k);
        sequence.end_run();
    }
    if (i == count) return;
    TRIVET_UNROLL
    for (int k = 0; k < run_rows - 1; ++k)
        if (i + k < count) sequence.step(row_at(i + k), k);
    sequence.end_run();
}

/// The eigenvalues of a block at or below one shift, which may be infinite.
TRIVET_HD std::int64_t count_up_to(const row* rows, const block& b, double shift) {
    if (shift >= b.upper) return b.size;
    if (shift < b.lower) return 0;
    pivot_sequence<1> sequence;
    sequence.start(0, shift);
    for (std::int64_t i = 0; i < b.size; ++i) sequence.step(rows[b.begin + i], 0);
    return sequence.count(0);
}

}  // namespace trivet::core::tridiag
