// Products of tall row-major blocks, in a context's memory, with small matrices on the host.
#pragma once

#include <vector>

#include "core/scalar.hpp"
#include "trivet/buffer.hpp"

namespace trivet {

/// Row-major, and zero at first.
template <class W>
struct small_matrix {
    std::int64_t rows = 0, cols = 0;
    std::vector<W> values = std::vector<W>(rows * cols);

    W& operator()(std::int64_t i, std::int64_t j) { return values[i * cols + j]; }
    const W& operator()(std::int64_t i, std::int64_t j) const { return values[i * cols + j]; }
};

/// In double precision, whatever T's.
template <class T>
using small_of = small_matrix<std::conditional_t<core::is_complex<T>, std::complex<double>, double>>;

/// Owns a row-major block.
template <scalar T>
class tall_block {
public:
    tall_block(const context& ctx, std::int64_t rows, std::int64_t cols)
        : rows_(rows), cols_(cols), values_(ctx, rows * cols) {}

    std::int64_t cols() const { return cols_; }
    matrix_view<T> columns(std::int64_t first, std::int64_t count) {
        return {values_.data() + first, rows_, count, cols_, layout::row_major};
    }
    matrix_view<T> all() { return columns(0, cols_); }
    buffer<T>& values() { return values_; }

private:
    std::int64_t rows_, cols_;
    buffer<T> values_;
};

/// A^H B. Waits.
template <scalar T>
small_of<T> inner_products(const context& ctx, matrix_view<const T> a, matrix_view<const T> b);

/// The 2-norms of the columns. Waits.
template <scalar T>
std::vector<double> column_norms(const context& ctx, matrix_view<const T> a);

/// Y = A C + beta Y, where Y shares no element with A.
template <scalar T>
void combine_columns(const context& ctx, matrix_view<const T> a, const small_of<T>& c, double beta, matrix_view<T> y);

}  // namespace trivet
