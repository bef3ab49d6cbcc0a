// Arithmetic on the dense blocks of a BSR matrix, by one thread. Blocks of any size go a few numbers at a time, which
// stay in registers, and whose loads are all in flight together.
#pragma once

#include <algorithm>

#include "core/scalar.hpp"

namespace trivet::core {

inline constexpr int few_numbers = 4;

/// A square block, or its transpose, or the conjugate of either.
template <class V>
struct small_block {
    V* first;
    std::int64_t row_stride, column_stride;
    bool conjugated = false;

    TRIVET_HD V& place(int row, int column) const { return first[row * row_stride + column * column_stride]; }
    TRIVET_HD std::remove_const_t<V> operator()(int row, int column) const {
        return is_complex<std::remove_const_t<V>> && conjugated ? conj(place(row, column)) : place(row, column);
    }
    TRIVET_HD small_block transposed() const { return {first, column_stride, row_stride, conjugated}; }
    TRIVET_HD small_block conjugate() const { return {first, row_stride, column_stride, !conjugated}; }
};

/// How the blocks lie in an array of values.
struct block_storage {
    int size = 1;
    layout order = layout::row_major;

    /// The values are `stride` apart.
    template <class V>
    TRIVET_HD small_block<V> at(V* values, std::int64_t block, std::int64_t stride = 1) const {
        const small_block<V> by_rows{values + block * size * size * stride, size * stride, stride};
        return order == layout::row_major ? by_rows : by_rows.transposed();
    }
};

/// Solves with the lower triangle of a block. given(r) is the right-hand side, and x(r) the place of an unknown, which
/// may be that of its own right-hand side. divisor(r) stands in for the diagonal.
template <class Triangle, class Divisor, class Given, class Unknown>
TRIVET_HD void substitute_small(int size, const Triangle& l, const Divisor& divisor, const Given& given,
                                const Unknown& x) {
    using V = std::remove_cvref_t<decltype(x(0))>;
    for (int top = 0; top < size; top += few_numbers) {
        const auto row = [&](int r) { return std::min(top + r, size - 1); };
        V sums[few_numbers];
        for (int r = 0; r < few_numbers; ++r) sums[r] = given(row(r));
        for (int m = 0; m < top; ++m)
            for (int r = 0; r < few_numbers; ++r) sums[r] -= l(row(r), m) * x(m);
        for (int r = 0; r < few_numbers; ++r) {
            if (top + r >= size) continue;
            for (int m = 0; m < r; ++m) sums[r] -= l(top + r, top + m) * sums[m];
            sums[r] = sums[r] / divisor(top + r);
        }
        for (int r = 0; r < few_numbers; ++r)
            if (top + r < size) x(top + r) = sums[r];
    }
}

/// Some rows and columns of a sum of products of blocks. Those past the edge repeat the last.
template <class V, int Side>
struct small_tile {
    int size, top, left;
    V of[Side][Side] = {};

    TRIVET_HD int row(int r) const { return std::min(top + r, size - 1); }
    TRIVET_HD int column(int c) const { return std::min(left + c, size - 1); }

    TRIVET_HD void add_product(small_block<V> a, small_block<V> b) {
        for (int m = 0; m < size; ++m)
            for (int r = 0; r < Side; ++r)
                for (int c = 0; c < Side; ++c) of[r][c] += a(row(r), m) * b(m, column(c));
    }
    /// With `lower`, it leaves the entries above the diagonal alone.
    TRIVET_HD void subtract_from(small_block<V> target, bool lower) {
        for (int r = 0; r < Side; ++r)
            for (int c = 0; c < Side; ++c) of[r][c] = target(row(r), column(c)) - of[r][c];
        for (int r = 0; r < Side; ++r)
            for (int c = 0; c < Side; ++c)
                if (top + r < size && left + c < (lower ? top + r + 1 : size))
                    target.place(top + r, left + c) = of[r][c];
    }
};

}  // namespace trivet::core
