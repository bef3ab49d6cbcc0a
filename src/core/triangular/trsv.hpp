// What substitution has in common on both back ends. The triangle is always lower here: see `as_lower`.
//
// A schedule puts the rows in an order of its own. A row's place in that order is its slot.
#pragma once

#include <cstdint>
#include <limits>
#include <tuple>

#include "core/triangular/triangle.hpp"

namespace trivet::core {

/// How far down the dependency graph a row lies.
struct alignas(8) depth {
    /// The dependencies on the longest chain that ends in the row.
    std::int32_t level;
    /// The same, counting only those that reach further back than the row is long. On a mesh it is constant along a
    /// grid line and numbers the wavefronts of lines. Like the level, it never falls along a dependency.
    std::int32_t line_level;

    TRIVET_HD static bool leaves_line(std::int64_t row, std::int64_t column, std::int64_t length) {
        return row - column > length;
    }
    TRIVET_HD void follow(depth earlier, bool other_line) {
        if (level <= earlier.level) level = earlier.level + 1;
        if (line_level < earlier.line_level + other_line) line_level = earlier.line_level + other_line;
    }
};

/// A slot's row is in these bits. A number past the last row marks a slot that is not a row's own.
inline constexpr std::uint32_t row_bits = 0x7fffffff;
inline constexpr std::uint32_t no_zero_pivot = 0xffffffff;

/// In place of an entry's source: a partial sum, which is added as it is, and an entry that only fills a gap.
inline constexpr int partial_sum = -1, padding = -2;

/// 1 / d as a product, so that neither factor overflows or loses digits where d is near the ends of its range.
template <class V>
struct divisor {
    V inverse;
    real<V> scale = 1;

    static constexpr auto large = static_cast<real<V>>(sizeof(real<V>) == 4 ? 0x1p64 : 0x1p512);
    TRIVET_HD static real<V> scale_for(bool small_diagonal) { return small_diagonal ? large : 1 / large; }
};

/// The values of a triangle, in the order of its schedule.
template <class V>
struct coefficients_view {
    V* entries;
    V* reciprocals;  ///< of the diagonal, or NaN where it takes a scale; null under diag::unit
    V* extremes;     ///< the scaled reciprocal, written only there
    std::uint32_t* zero_pivot;

    TRIVET_HD V reciprocal(std::int64_t slot) const { return reciprocals ? reciprocals[slot] : V{1}; }
    /// `inverse` is reciprocal(slot).
    TRIVET_HD divisor<V> divisor_of(V inverse, std::int64_t slot) const {
        if (inverse == inverse) [[likely]]
            return {inverse};
        return {extremes[slot], divisor<V>::scale_for(abs1(extremes[slot]) > 1)};
    }
    /// `sum` over the slot's diagonal.
    TRIVET_HD V divide(V sum, V inverse, std::int64_t slot) const {
        if (inverse == inverse) [[likely]]
            return sum * inverse;
        const divisor<V> d = divisor_of(inverse, slot);
        return scaled(sum * d.inverse, d.scale);
    }
};

template <class V>
struct coefficients {
    buffer<V> entries, reciprocals, extremes;
    buffer<std::uint32_t> zero_pivot;

    coefficients(const context& ctx, std::int64_t entry_count, std::int64_t diagonal_count)
        : entries(ctx, entry_count),
          reciprocals(ctx, diagonal_count),
          extremes(ctx, diagonal_count),
          zero_pivot(ctx, 1) {}
    coefficients_view<V> view() { return {entries.data(), reciprocals.data(), extremes.data(), zero_pivot.data()}; }
    auto buffers() { return std::tie(entries, reciprocals, extremes, zero_pivot); }
};

/// Takes the caller's values into `to`, an entry or a slot at a time.
template <class V, class I>
struct value_gather {
    const V* values;
    std::int64_t stride;
    bool conjugate;
    std::int64_t entry_count, diagonal_count;
    const I* sources;
    const I* diagonal;
    const I* repeats;
    const std::uint32_t* slot_rows;  ///< null if every row is in the slot of its own number
    std::int64_t rows;
    triangle_choice choice;
    coefficients_view<V> to;
    bool zero_counts_as_one = false;

    TRIVET_HD V entry(I source) const {
        if (source < 0) return source == partial_sum ? -1 : 0;
        return conjugate ? conj(values[source * stride]) : values[source * stride];
    }

    /// Returns the slot's row, as the caller numbers it, if that is a zero pivot.
    TRIVET_HD std::uint32_t take_diagonal(std::int64_t slot) const {
        V d = diagonal_value(vector_view<const V>{values, 0, stride}, diagonal[slot], repeats);
        std::uint32_t pivot = no_zero_pivot;
        if (d == V{0}) {
            const std::int64_t row = slot_rows ? slot_rows[slot] & row_bits : slot;
            if (row < rows) pivot = static_cast<std::uint32_t>(choice.renumber(row, rows));
            if (row >= rows || zero_counts_as_one) d = 1;
        }
        if (conjugate) d = conj(d);
        const V inverse = V{1} / d;
        using limits = std::numeric_limits<real<V>>;
        const real<V> size = abs1(inverse);
        const bool usable = size >= limits::min() && size <= limits::max();
        to.reciprocals[slot] = usable ? inverse : V{limits::quiet_NaN()};
        if (!usable) to.extremes[slot] = V{1} / scaled(d, divisor<V>::scale_for(abs1(d) < 1));
        return pivot;
    }
};

/// Columns of vectors, with strides of either sign.
template <class V>
struct column_block {
    V* data;
    std::int64_t row_stride, column_stride;

    TRIVET_HD V& operator()(std::int64_t row, std::int64_t column) const {
        return data[row * row_stride + column * column_stride];
    }
};

template <class V>
struct trsv_operands {
    column_block<const V> b;
    column_block<V> x;
    std::int64_t columns;
    native_multiplier<V> alpha;

    trsv_operands some_columns(std::int64_t first, std::int64_t count) const {
        return {
            {&b(0, first), b.row_stride, b.column_stride}, {&x(0, first), x.row_stride, x.column_stride}, count, alpha};
    }
};

}  // namespace trivet::core
