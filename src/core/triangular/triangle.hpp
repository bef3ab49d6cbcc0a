// The pattern of op(M), where M is a triangle of a caller's matrix: what every triangular solve starts from.
#pragma once

#include <cstdint>
#include <optional>

#include "core/scalar.hpp"
#include "trivet/buffer.hpp"

namespace trivet::core {

struct triangle_choice {
    uplo part;
    diag diagonal;
    bool transposed;
    /// Numbers the rows and columns of op(M) from the last, which makes an upper triangle a lower one.
    bool backwards = false;

    TRIVET_HD bool holds(std::int64_t row, std::int64_t column) const {
        return part == uplo::lower ? column < row : column > row;
    }
    /// The number in the triangle of row or column `i` of `n`, and the other way round.
    TRIVET_HD std::int64_t renumber(std::int64_t i, std::int64_t n) const { return backwards ? n - 1 - i : i; }
};

/// The choice that leaves every row depending on earlier rows only.
inline triangle_choice as_lower(uplo part, diag diagonal, op operation) {
    const bool transposed = operation != op::none;
    return {part, diagonal, transposed, (part == uplo::upper) != transposed};
}

/// A row's diagonal is its place in the caller's values, or `no_entry`, or `repeated(k)` if the row stores several:
/// their places are then listed from repeats[k], in order, and closed by `no_entry`.
inline constexpr int no_entry = -1;
/// Its own inverse.
TRIVET_HD constexpr std::int64_t repeated(std::int64_t k) { return -2 - k; }

/// The value of a row's diagonal; 0 if it has none. `values` is a pointer or a vector_view.
template <class Values, class I>
TRIVET_HD auto diagonal_value(Values values, I diagonal, const I* repeats) {
    if (diagonal >= 0) return values[diagonal];
    std::remove_cvref_t<decltype(values[0])> sum = 0;
    if (diagonal != no_entry)
        for (const I* place = repeats + repeated(diagonal); *place != no_entry; ++place) sum += values[*place];
    return sum;
}

/// Everything counts from 0. A row keeps the order of the caller's array, reversed if `backwards`, and its duplicates.
template <class I>
struct triangle {
    std::int64_t rows;
    buffer<std::int64_t> offsets;  ///< rows + 1, of the entries off the diagonal
    buffer<std::int32_t> columns;
    buffer<I> sources;   ///< each entry's place in the caller's values
    buffer<I> diagonal;  ///< one a row; empty under diag::unit
    buffer<I> repeats;
    std::optional<std::int64_t> missing_diagonal = {};  ///< the first such row, as the caller numbers it
};

/// The part of a triangle that does not depend on the caller's index type.
struct dependencies {
    std::int64_t rows, entries;
    const std::int64_t* offsets;
    const std::int32_t* columns;

    TRIVET_HD std::int64_t length(std::int64_t row) const { return offsets[row + 1] - offsets[row]; }
};

template <class I>
dependencies dependencies_of(const triangle<I>& t) {
    return {t.rows, t.columns.size(), t.offsets.data(), t.columns.data()};
}

}  // namespace trivet::core
