#include "c/verdicts.hpp"

namespace trivet::c {

static_assert(TRIVET_SOLVE_CONVERGED == int(solve_stop::converged) &&
              TRIVET_SOLVE_INACCURATE == int(solve_stop::inaccurate));
static_assert(TRIVET_FGMRES == int(krylov::fgmres) && TRIVET_SCHUR == int(preconditioner::schur));

void verdicts::deliver(std::vector<solve_result> found, trivet_solve_result* results) {
    const auto number = [](auto value) { return static_cast<std::int32_t>(value); };
    kept_.clear();
    kept_.reserve(found.size());
    for (solve_result& each : found) {
        auto& [r, notes, levels] = kept_.emplace_back(verdict{std::move(each)});
        for (const std::string& note : r.notes) notes.push_back(note.c_str());
        for (const amg_level& level : r.hierarchy.levels) levels.push_back({level.rows, level.entries});
        const solve_strategy& s = r.strategy;
        *results++ = {.stop = number(r.stop),
                      .iterations = r.iterations,
                      .relative_residual = r.relative_residual,
                      .scaled_residual = r.scaled_residual,
                      .error_estimate = r.error_estimate,
                      .strategy = {number(s.method), number(s.precond), number(s.order), number(s.form)},
                      .factors = translate(r.factors),
                      .lu = {r.lu.entries, r.lu.singular_row.value_or(-1), r.lu.negative_pivots.value_or(-1)},
                      .history = r.history.data(),
                      .notes = notes.data(),
                      .levels = levels.data(),
                      .history_count = std::ssize(r.history),
                      .note_count = std::ssize(notes),
                      .level_count = std::ssize(levels)};
    }
}

}  // namespace trivet::c
