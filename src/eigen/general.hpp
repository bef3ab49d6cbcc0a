#pragma once

#include "trivet/general_eigs.hpp"

namespace trivet::solvers {

/// Trusts its arguments; k is positive.
template <scalar T>
general_eigs_result<T> general_pairs(const context& ctx, const general_eigenproblem<T>& problem, std::int64_t k,
                                     const general_eigs_options& options, vector_view<const T> start);

}  // namespace trivet::solvers
