// What the options of `solve` mean.
#pragma once

#include "trivet/solve.hpp"

namespace trivet::solvers {

/// @throws error unless the options fit together.
void check_options(const solve_options& options, bool has_callable, bool has_matrix);

inline std::int64_t default_limit(std::int64_t rows) { return 1000 + 10 * rows; }

bool has_factors(const solve_strategy& s);

/// The part of the options that the preconditioner of `s` reads.
preconditioner_options preconditioner_options_of(const solve_options& options, const solve_strategy& s);

/// Coordinates or a near-null space, which choose multigrid.
bool has_amg_arrays(const solve_options& options);

}  // namespace trivet::solvers
