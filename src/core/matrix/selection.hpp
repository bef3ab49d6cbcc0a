// Some entries of a matrix.
#pragma once

#include "core/matrix/selection_steps.hpp"
#include "core/triangular/triangle.hpp"

namespace trivet::core {

/// Entries left of the diagonal, right of it or both, in the new numbers.
enum class side { lower, upper, both };

template <class I>
struct side_of {
    pattern<I> a;
    renumbering numbers;
    side wanted;
    std::int64_t first_column;  ///< becomes column 0

    /// Whether the entry at position k, in the old row `old`, is wanted.
    TRIVET_HD bool operator()(std::int64_t old, std::int64_t k) const {
        const std::int64_t row = numbers.new_of(old), column = numbers.new_of(a.column(k));
        return column != row && wanted != (column < row ? side::upper : side::lower);
    }
    TRIVET_HD void put(std::int64_t k, std::int64_t place, std::int32_t* columns, I* sources) const {
        columns[place] = static_cast<std::int32_t>(numbers.new_of(a.column(k)) - first_column);
        sources[place] = static_cast<I>(k);
    }
};

/// By rows and from 0, with the place of each entry in the matrix's values.
template <class I>
struct selection {
    buffer<std::int64_t> offsets;
    buffer<std::int32_t> columns;
    buffer<I> sources;

    std::int64_t rows() const { return offsets.size() - 1; }
    dependencies pattern() const { return {rows(), columns.size(), offsets.data(), columns.data()}; }
};

}  // namespace trivet::core
