#pragma once

#include "trivet/spmv.hpp"

namespace trivet {

/// y = alpha S x + beta y, where S is the symmetric matrix of which `a` stores one triangle. Trusts its arguments.
template <scalar T, sparse_index I>
void symmetric_spmv(const context& ctx, bool conjugate, multiplier<T> alpha, csr_view<const T, I> a,
                    vector_view<const T> x, multiplier<T> beta, vector_view<T> y);

}  // namespace trivet
