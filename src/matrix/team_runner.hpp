// Runs the team steps of core/team.hpp, and turns the lengths of rows that they count into offsets.
#pragma once

#include "cpu/team.hpp"
#include "gpu/team.hpp"
#include "matrix/runner.hpp"

namespace trivet {

/// Queues a team step. One with a table may wait.
template <class Step>
void run_rows(const context& ctx, const core::team_work& work, const Step& step) {
    dispatch(ctx, [&](const auto& on) { run_teams(on, work, step); });
}

/// For a step that reads `entries` in `rows`.
inline core::team_work rows_of(std::int64_t rows, std::int64_t entries) {
    return {rows, entries, static_cast<double>(entries) / static_cast<double>(std::max<std::int64_t>(rows, 1))};
}

/// Queues step(team) for one team of as many threads as can wait for one another.
template <class Step>
void run_once(const context& ctx, const Step& step) {
    dispatch(ctx, [&](const auto& on) { run_as_one_team(on, step); });
}

struct row_totals {
    std::int64_t entries, longest;
};

/// Turns the lengths in all but the last of `offsets` into offsets, unless their total is too large for I. It is
/// quicker if the `longest` that they can be is given. Waits.
template <class I>
row_totals lengths_to_offsets(buffer<I>& offsets, std::int64_t longest = 0);

}  // namespace trivet
