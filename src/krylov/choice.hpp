// The choices that `solve` makes.
#pragma once

#include "core/matrix/survey_steps.hpp"
#include "trivet/solve.hpp"

namespace trivet::solvers {

struct matrix_facts {
    std::int64_t rows;
    core::matrix_survey survey;
    bool on_gpu;
    /// The colours that the graph needs; negative if they are too many. It is asked only if that matters.
    std::function<int()> colours;
};

/// What to try, in order, with nothing left open. `facts` is null for an operator.
std::vector<solve_strategy> strategies(const solve_options& options, bool has_callable, const matrix_facts* facts);

}  // namespace trivet::solvers
