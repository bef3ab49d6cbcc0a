#pragma once

#include "core/scalar.hpp"

namespace trivet::core {

/// The pattern of a CSR matrix, for code that does not depend on the scalar type.
template <class I>
struct pattern {
    std::int64_t rows, cols, nnz;
    const I* offsets;
    const I* indices;
    int base;

    TRIVET_HD std::int64_t begin(std::int64_t row) const { return std::int64_t{offsets[row]} - base; }
    TRIVET_HD std::int64_t end(std::int64_t row) const { return begin(row + 1); }
    TRIVET_HD std::int64_t column(std::int64_t position) const { return std::int64_t{indices[position]} - base; }
};

template <class T, class I>
pattern<I> pattern_of(csr_view<T, I> a) {
    return {a.rows, a.cols, a.nnz, a.offsets, a.indices, a.base};
}

}  // namespace trivet::core
