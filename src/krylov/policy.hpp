// When a solve goes on, restarts, changes its strategy or stops, and which iterate it keeps. These are pure functions
// of numbers on the host.
#pragma once

#include <cmath>
#include <optional>

#include "trivet/solve.hpp"

namespace trivet::solvers {

/// What is known of an iterate. The residuals are relative to b.
struct quality {
    /// Infinite if x or the residual is not finite.
    double residual = 0;
    /// With the rows scaled to equal size, and less what rounding leaves in each.
    double scaled = 0;
    /// eps | |A| |x| |, which is about the error of a residual in the working precision.
    std::optional<double> rounding = 0;
    /// The estimate of the relative error in x.
    double error = HUGE_VAL;
};

/// What is asked of an iterate. An infinite tolerance asks nothing.
struct tolerances {
    double residual = 0, scaled = HUGE_VAL, error = HUGE_VAL;
    /// A residual within this excuses the scaled one.
    double absolute = 0;
    /// Of the working precision.
    double epsilon = 0;
};

double relative_tolerance(const solve_options& options, double epsilon);
tolerances tolerances_of(const solve_options& options, double b_norm, double epsilon);

/// Whether the residual is no more than what rounding x leaves.
bool at_floor(const quality& q);
/// Whether the residual has no more to tell, so that the error is worth estimating.
bool settled(const quality& q, const tolerances& t);
/// Whether no other strategy could do better.
bool is_final(const quality& q, const tolerances& t);

/// What is to be brought down next.
enum class goal { residual, scaled_residual, error, none };
goal goal_of(const quality& q, const tolerances& t);
double measure_of(goal g, const quality& q, const tolerances& t);
bool is_better(const quality& q, const quality& other, const tolerances& t);

/// The least condition number at which a matrix is taken to be singular.
double nearly_singular(double epsilon);
/// Whether the step between two iterates is so long, for the change in the residual, that A is nearly singular.
bool ran_away(const quality& to, const quality& from, double epsilon);

/// Why a method paused.
enum class ending {
    not_started,
    no_preconditioner,
    /// Its own norm of the residual reached the aim.
    reached,
    /// GMRES must restart.
    end_of_cycle,
    broke_down,
    /// CG met curvatures of both signs.
    indefinite,
    stalled,
    /// Another strategy is predicted to cost less.
    too_slow,
    limit,
    cancelled
};

struct observation {
    ending end = ending::not_started;
    /// The iterate from which the method last started, the one that it has made, and the best of its strategy.
    quality start = {}, trial = {}, best = {};
    /// The method could go on, and its recurrence still agrees with the true residual.
    bool resumable = false;
    /// It took an iteration at least.
    bool moved = true;
    /// Its numbers were out of range, and will now be scaled.
    bool rescaled = false;
};

struct method_rules {
    /// Another strategy is waiting, or this one does not suit the matrix.
    bool gives_up_early = false;
    /// GMRES under `run_to_limit`.
    bool cycles_to_limit = false;
    /// A new shadow vector gives it another path.
    bool has_shadow = false;
};

enum class action { go_on, restart, change, stop };

struct decision {
    action next;
    /// For `change` and `stop`.
    solve_stop reason = solve_stop::converged;
    /// For `restart`: the starts in a row that have brought too little, and whether to take a new shadow vector.
    int poor_starts = 0;
    bool new_shadow = false;

    bool operator==(const decision&) const = default;
};

/// `poor_starts` is that of the strategy's last restart.
decision decide(const observation& seen, const tolerances& t, const method_rules& rules, int poor_starts);

/// Whether the last start did so badly that the range of the numbers, or their rounding, may be the cause.
bool is_poor(const observation& seen, const tolerances& t);
/// The residual at which a method that goes on should pause again.
double aim_on_resuming(const quality& trial, const tolerances& t);

/// The only place that calls an x converged. `reason` is why the solve ended.
solve_stop verdict(const quality& q, const tolerances& t, solve_stop reason);

}  // namespace trivet::solvers
