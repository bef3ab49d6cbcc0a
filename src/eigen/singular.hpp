#pragma once

#include "trivet/svds.hpp"

namespace trivet::solvers {

/// Trusts its arguments; k is positive.
template <scalar T>
svds_result<T> singular_triplets(const context& ctx, basic_operator<T>& a, std::int64_t k, const eigs_options& options,
                                 vector_view<const T> start);

}  // namespace trivet::solvers
