#pragma once

#include "eigen/pencil.hpp"
#include "trivet/modes.hpp"

namespace trivet::solvers {

/// The k pairs at one end, from a block with `spare` more columns. `start` has k columns at most, and the mass of the
/// options is the pencil's. Trusts its arguments; k is positive.
template <scalar T>
eigs_result<T> lobpcg(const pencil<T>& problem, std::int64_t k, std::int64_t spare, matrix_view<const T> start,
                      const lobpcg_options<T>& options);

}  // namespace trivet::solvers
