#pragma once

#include <cstdint>

#include "trivet/context.hpp"
#include "trivet/views.hpp"

namespace trivet {

/// Queues the writing of every element of `out` from the submatrix of `a` that has its shape and starts at
/// (first_row, first_col), counted from 0. Rows need not be sorted, and duplicates add up in storage order.
/// @throws error if that submatrix does not lie inside `a`.
template <scalar T, sparse_index I>
void csr2dense(const context& ctx, csr_view<const T, I> a, in<matrix_view<T>> out, std::int64_t first_row = 0,
               std::int64_t first_col = 0);

}  // namespace trivet
