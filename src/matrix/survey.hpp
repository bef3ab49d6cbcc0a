// What the solvers measure of a matrix. Both functions wait.
#pragma once

#include "core/factor/colouring.hpp"
#include "core/matrix/survey_steps.hpp"
#include "matrix/sorted_matrix.hpp"

namespace trivet::solvers {

/// @throws error with errc::invalid_input if an entry is not finite.
template <scalar T, sparse_index I>
core::matrix_survey survey(std::string_view routine, const sorted_matrix<T, I>& a);

/// Colours the graph of A + A^T, which has a row at least.
template <sparse_index I>
core::colouring colour_graph(const context& ctx, core::pattern<I> a, bool symmetric);

}  // namespace trivet::solvers
