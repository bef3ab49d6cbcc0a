#pragma once

#include "trivet/least_squares.hpp"

namespace trivet::solvers {

/// Trusts its arguments, and the vectors are contiguous. The Frobenius norm of `a` is `most_norm` at most.
template <scalar T>
least_squares_result bidiagonalise(const context& ctx, basic_operator<T>& a, double most_norm, vector_view<const T> b,
                                   vector_view<T> x, const least_squares_options& options,
                                   vector_view<real_of<T>> variances);

}  // namespace trivet::solvers
