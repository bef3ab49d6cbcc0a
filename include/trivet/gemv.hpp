// A dense matrix times a vector.
#pragma once

#include <cstdint>

#include "trivet/context.hpp"
#include "trivet/views.hpp"

namespace trivet {

/// Queues y = alpha op(A) x + beta y, for any submatrix in either layout and vectors of any stride.
///
/// Nothing outside the three views is read or written, and they need only the alignment of T. If beta is 0, y is not
/// read; if alpha is 0, A and x are not. If x is empty, y becomes beta y. `y` overlaps neither input. The same call on
/// the same device gives the same bits. It can be captured in a CUDA graph.
template <scalar T>
void gemv(const context& ctx, op operation, in<multiplier<T>> alpha, in_matrix<T> a, in_vector<T> x,
          in<multiplier<T>> beta, vector_view<T> y);

/// `count` products of one shape. The matrix and vectors of each lie this many elements after those of the one before.
/// An input's stride may be 0, to share it; the outputs do not overlap.
struct gemv_batch {
    std::int64_t count = 1;
    std::int64_t a_stride = 0;
    std::int64_t x_stride = 0;
    std::int64_t y_stride = 0;
};

/// The same for a batch, whose first product the views describe.
template <scalar T>
void gemv(const context& ctx, op operation, in<multiplier<T>> alpha, in_matrix<T> a, in_vector<T> x,
          in<multiplier<T>> beta, vector_view<T> y, gemv_batch batch);

}  // namespace trivet
