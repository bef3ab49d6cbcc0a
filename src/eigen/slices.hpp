#pragma once

#include "eigen/inverses.hpp"
#include "trivet/modes.hpp"

namespace trivet::solvers {

/// The k lowest pairs of a stored pencil or, with `options.between`, at most so many of those in it, by Lanczos on
/// exact factors. Their inertia confirms the count. Trusts its arguments; k is positive.
template <scalar T>
eigs_result<T> modes_by_slices(const pencil<T>& problem, factored_shift<T>& inverse, std::int64_t k,
                               const modes_options& options);

}  // namespace trivet::solvers
