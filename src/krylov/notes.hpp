// What `solve` tells people of its choices.
#pragma once

#include "krylov/policy.hpp"

namespace trivet::solvers {

std::string describe(const solve_strategy& s);
/// What a person should know of the preconditioner.
std::vector<std::string> notes_on(const solve_strategy& s, const preconditioner_report& report);
/// Why the method or the preconditioner does not suit, if that is so.
std::optional<std::string> note_on_unsuitable(const solve_strategy& s, bool hermitian, preconditioner_properties m);
std::string note_on_change(const solve_strategy& from, solve_stop why, const solve_strategy& to);
std::string note_on_new_shadow(krylov method);
std::string note_on_indefinite(krylov method);
/// For an x that meets the tolerance on the residual alone.
std::string note_on_inaccurate(const quality& x, const tolerances& t);

}  // namespace trivet::solvers
