// Matrices that are stored by columns, as Eigen's, MATLAB's and Julia's are. In a `csr_view` their arrays would stand
// for the transpose.
#pragma once

#include "trivet/csr2csc.hpp"
#include "trivet/solve.hpp"

namespace trivet {

/// Compressed sparse columns: as `csr_view`, with an offset for each column and a row number for each entry.
template <scalar T, sparse_index I>
struct csc_view {
    std::int64_t rows = 0;
    std::int64_t cols = 0;
    std::int64_t nnz = 0;
    const I* offsets = nullptr;
    const I* indices = nullptr;
    const T* values = nullptr;
    int base = 0;

    /// The same arrays.
    constexpr csr_view<const T, I> transposed() const { return {cols, rows, nnz, offsets, indices, values, base}; }
};

/// Queues a copy by rows, which every routine takes.
template <scalar T, sparse_index I>
csr_matrix<T, I> csc2csr(const context& ctx, csc_view<T, I> a) {
    return csr2csc(ctx, a.transposed());
}

/// Solves A x = b, on such a copy.
template <scalar T, sparse_index I>
solve_result solve(const context& ctx, csc_view<T, I> a, in_vector<T> b, in<vector_view<T>> x,
                   const solve_options& options = {}, const in<linear_operator<T>>& m = {}) {
    return solve(ctx, csc2csr(ctx, a).cview(), b, x, options, m);
}

}  // namespace trivet
