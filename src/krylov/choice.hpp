// The choices that `solve` makes, and its words for them.
#pragma once

#include "core/krylov/system_steps.hpp"
#include "trivet/solve.hpp"

namespace trivet::solvers {

/// @throws error unless the options fit together.
void check_options(const solve_options& options, bool has_callable, bool has_matrix);

struct matrix_facts {
    std::int64_t rows;
    core::matrix_survey survey;
    bool on_gpu;
    /// The colours that the graph needs; negative if they are too many. It is asked only if that matters.
    std::function<int()> colours;
};

/// What to try, in order, with nothing left open. `facts` is null for an operator.
std::vector<solve_strategy> strategies(const solve_options& options, bool has_callable, const matrix_facts* facts);

bool has_factors(const solve_strategy& s);

/// What a person should know of the factors.
std::vector<std::string> notes_on(const solve_strategy& s, const factor_report& factors);
std::string note_on_change(const solve_strategy& from, solve_stop why, const solve_strategy& to);

}  // namespace trivet::solvers
