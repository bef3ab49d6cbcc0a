// Sparse matrix times dense matrix: Y = alpha op(A) X + beta Y.
//
// Rows need not be sorted, and duplicates add up. X and Y may have either layout; row-major is the faster. Y may not
// overlap X, and is not read if beta is 0. The same input on the same device gives the same bits.
#pragma once

#include "trivet/csr2bsr.hpp"

namespace trivet {

/// Queues one product on the caller's arrays. A transposed one first transposes the pattern, in scratch memory.
/// @throws error if the shapes disagree, or X has 2^31 columns or more.
template <scalar T, sparse_index I>
void spmm(const context& ctx, op operation, in<multiplier<T>> alpha, csr_view<const T, I> a, in_matrix<T> x,
          in<multiplier<T>> beta, in<matrix_view<T>> y);

/// The same for blocks. X and Y have the rows of the padded matrix.
template <scalar T, sparse_index I>
void spmm(const context& ctx, op operation, in<multiplier<T>> alpha, bsr_view<const T, I> a, in_matrix<T> x,
          in<multiplier<T>> beta, in<matrix_view<T>> y);

}  // namespace trivet
