#pragma once

#include "eigen/pencil.hpp"
#include "trivet/modes.hpp"

namespace trivet::solvers {

/// The k lowest pairs of a stored pencil, whose M has been checked. Trusts its arguments; k is positive.
template <scalar T>
eigs_result<T> lowest_modes(const pencil<T>& problem, std::int64_t k, const modes_options& options);

}  // namespace trivet::solvers
