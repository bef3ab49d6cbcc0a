// Lets strategies take turns on one solve.
#pragma once

#include "krylov/choice.hpp"
#include "krylov/driver.hpp"
#include "krylov/notes.hpp"

namespace trivet::solvers {

/// Runs the chooser's present strategy, after saying what a person should know of it.
template <scalar T>
solve_stop take_turn(iteration<T>& work, precond::linear_system<T>& system, chooser& choice,
                     const preconditioner_report& report, bool hermitian, bool on_trial = false) {
    const solve_strategy s = choice.current();
    for (std::string& note : notes_on(s, report)) work.note_once(std::move(note));
    const auto misfit = note_on_misfit(s, hermitian, system.m ? system.m->properties() : preconditioner_properties{});
    if (misfit) work.note_once(*misfit);
    if (!report.usable) return solve_stop::bad_pivot;
    return work.run(system, {s.method, choice.impatient() || misfit, s.precond == preconditioner::lu, on_trial,
                             [&](auto... progress) { return choice.gives_way(progress...); }});
}

/// Calls `try_current` until a strategy ends for a reason that another would not change.
template <scalar T, class Try>
solve_stop try_in_turn(iteration<T>& work, chooser& choice, Try try_current) {
    if (!work.converged() && !choice.reason().empty()) work.note_once(choice.reason());
    while (!work.converged()) {
        const std::int64_t before = work.iterations();
        const solve_stop stop = try_current();
        const std::int64_t spent = work.iterations() - before;
        if (stop == solve_stop::converged) choice.converged(spent);
        if (stop == solve_stop::converged || stop == solve_stop::limit || stop == solve_stop::cancelled ||
            work.at_floor())
            return stop;
        const auto change = choice.move_on({stop, spent, work.found_indefinite(), work.ran_away()});
        if (!change) return stop;
        work.note(*change);
    }
    return solve_stop::converged;
}

}  // namespace trivet::solvers
