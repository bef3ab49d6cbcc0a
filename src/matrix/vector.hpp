// Vector primitives for trivet's own faces. They trust their arguments.
#pragma once

#include "core/dense/vector.hpp"
#include "trivet/context.hpp"

namespace trivet {

/// Queues the update of every element of `y`. T is a scalar type or std::int32_t. `fill` and `scale` ignore `x`.
template <class T>
void update_vector(const context& ctx, core::update_kind kind, in<T> alpha, in_vector<T> x, vector_view<T> y);

/// The 2-norm, with no overflow or underflow on the way. Waits.
template <scalar T>
real_of<T> norm2(const context& ctx, vector_view<const T> x);

}  // namespace trivet
