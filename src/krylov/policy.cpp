#include "krylov/policy.hpp"

#include <algorithm>

namespace trivet::solvers {
namespace {

/// The scaled residual may be so many times the tolerance. It then asks nothing more of a matrix whose rows differ in
/// size by less than that.
constexpr double scaled_slack = 10;
/// `rounding` is itself known only to about this factor.
constexpr double floor_slack = 1.5;
/// An estimate of the error above this says that x has no right digit, and so ranks no iterates.
constexpr double no_digit = 0.5;

/// A start is poor if it leaves more than this share of what it set out to reduce.
constexpr double poor_gain = 0.7;
/// A cycle of GMRES is short, and is poor only if it gains under 1%, or 0.01% where nothing else could take over.
constexpr double poor_cycle = 0.99, poor_last_cycle = 0.9999;
constexpr int most_poor_starts = 3;
/// Near the floor the residual varies from start to start, but by less than this factor.
constexpr double floor_scatter = 10;

/// A method that resumes aims a little past the tolerance, and is checked again after three digits at most.
constexpr double residual_margin = 0.8, error_margin = 0.5, longest_resumption = 1e-3;

bool meets_residual(const quality& q, const tolerances& t) { return q.residual <= t.residual; }
bool is_accurate(const quality& q, const tolerances& t) { return q.error <= t.error; }

double gain_of(const observation& seen, const tolerances& t) {
    const goal pursued = goal_of(seen.start, t);
    return measure_of(pursued, seen.best, t) / measure_of(pursued, seen.start, t);
}

/// The residual at which the next goal would be met, if all measures fell together.
double residual_needed(const quality& q, const tolerances& t) {
    const goal next = goal_of(q, t);
    if (!meets_residual(q, t)) return residual_margin * t.residual;
    return error_margin * q.residual * (next == goal::error ? t.error / q.error : t.scaled / q.scaled);
}

bool should_resume(const observation& seen, const tolerances& t) {
    if (!seen.resumable || goal_of(seen.start, t) != goal::residual || goal_of(seen.trial, t) == goal::none)
        return false;
    // Below the floor only a new start helps: on the unsolved rows, or from a residual in doubled precision.
    const double floor = std::max(seen.trial.rounding.value_or(0), t.epsilon);
    return !meets_residual(seen.trial, t) || residual_needed(seen.trial, t) > floor_scatter * floor;
}

}  // namespace

double relative_tolerance(const solve_options& options, double epsilon) {
    return options.rtol.value_or(epsilon > std::numeric_limits<double>::epsilon() ? 1e-4 : 1e-8);
}

tolerances tolerances_of(const solve_options& options, double b_norm, double epsilon) {
    tolerances t{.absolute = b_norm > 0 ? options.atol / b_norm : 0, .epsilon = epsilon};
    t.residual = std::max(relative_tolerance(options, epsilon), t.absolute);
    if (options.check_scaled_residual) {
        t.scaled = scaled_slack * t.residual;
        t.error = std::sqrt(std::max(t.residual, epsilon));
    }
    return t;
}

bool at_floor(const quality& q) {
    return std::isfinite(q.residual) && q.residual <= floor_slack * q.rounding.value_or(0);
}

bool settled(const quality& q, const tolerances& t) { return meets_residual(q, t) || at_floor(q); }

bool is_final(const quality& q, const tolerances& t) {
    // A huge x from a failed method also has a high floor. Without an estimate, only a small residual rules that out.
    const bool plausible = std::isfinite(t.error) || q.residual <= std::max(t.residual, std::cbrt(t.epsilon));
    return settled(q, t) && is_accurate(q, t) && plausible;
}

goal goal_of(const quality& q, const tolerances& t) {
    if (!meets_residual(q, t))
        return at_floor(q) && std::isfinite(q.error) && !is_accurate(q, t) ? goal::error : goal::residual;
    if (q.scaled > t.scaled && q.residual > t.absolute) return goal::scaled_residual;
    return is_accurate(q, t) ? goal::none : goal::error;
}

double measure_of(goal g, const quality& q, const tolerances& t) {
    if (g == goal::error) return q.error;
    if (g == goal::scaled_residual) return meets_residual(q, t) ? q.scaled : HUGE_VAL;
    return q.residual;
}

bool is_better(const quality& q, const quality& other, const tolerances& t) {
    if (is_accurate(q, t) != is_accurate(other, t)) return is_accurate(q, t);
    if (!is_accurate(q, t) && std::min(q.error, other.error) < no_digit) return q.error < other.error;
    if (meets_residual(q, t) != meets_residual(other, t)) return meets_residual(q, t);
    const goal pursued = goal_of(other, t);
    if (pursued == goal::error && !settled(q, t)) return false;
    return measure_of(pursued, q, t) < measure_of(pursued, other, t);
}

double nearly_singular(double epsilon) { return std::pow(epsilon, -0.75); }

bool ran_away(const quality& to, const quality& from, double epsilon) {
    constexpr double growth = 100;
    const auto size = [&](const quality& q) { return std::max(q.rounding.value_or(0), epsilon); };
    return std::isfinite(to.residual) && size(to) > growth * size(from) &&
           size(to) > epsilon * nearly_singular(epsilon) * (to.residual + from.residual);
}

bool is_poor(const observation& seen, const tolerances& t) {
    if (seen.resumable || seen.end == ending::limit || seen.end == ending::cancelled) return false;
    return goal_of(seen.best, t) == goal_of(seen.start, t) && !(gain_of(seen, t) < poor_gain);
}

double aim_on_resuming(const quality& trial, const tolerances& t) {
    return std::max(residual_needed(trial, t), longest_resumption * trial.residual);
}

decision decide(const observation& seen, const tolerances& t, const method_rules& rules, int poor_starts) {
    const auto give_up = [&](solve_stop reason) {
        return decision{is_final(seen.best, t) ? action::stop : action::change, reason};
    };
    const ending end = seen.end;
    const goal next = goal_of(seen.best, t);
    if (next == goal::none) return {action::stop, solve_stop::converged};
    if (end == ending::limit) return {action::stop, solve_stop::limit};
    if (end == ending::cancelled) return {action::stop, solve_stop::cancelled};
    if (end == ending::no_preconditioner) return give_up(solve_stop::bad_pivot);
    // A strategy that cannot estimate the error cannot be trusted to lower it.
    if (end == ending::too_slow || (next == goal::error && !std::isfinite(seen.best.error)))
        return give_up(solve_stop::stagnation);
    if (end == ending::not_started) return {action::restart};
    if (should_resume(seen, t)) return {action::go_on};
    if (next != goal_of(seen.start, t) || seen.rescaled) return {action::restart};
    if (end == ending::stalled) return give_up(solve_stop::stagnation);
    if (end == ending::indefinite) return give_up(solve_stop::breakdown);
    if (rules.cycles_to_limit && end != ending::broke_down && seen.moved) return {action::restart};

    const double gain = gain_of(seen, t);
    const double enough = end != ending::end_of_cycle ? poor_gain : rules.gives_up_early ? poor_cycle : poor_last_cycle;
    const int poor = gain < enough ? 0 : poor_starts + 1;
    // The same start would give the same bits again.
    const bool repeats = !(gain < 1), has_other_path = rules.has_shadow && end != ending::end_of_cycle;
    const bool out_of_reach = at_floor(seen.best) && floor_scatter * t.residual < seen.best.residual;
    if (poor == most_poor_starts || (repeats && !has_other_path) ||
        (poor > 0 && out_of_reach && is_final(seen.best, t)))
        return give_up(end == ending::broke_down ? solve_stop::breakdown : solve_stop::stagnation);
    return {.next = action::restart,
            .poor_starts = poor,
            .new_shadow = has_other_path && (end == ending::broke_down || repeats)};
}

solve_stop verdict(const quality& q, const tolerances& t, solve_stop reason) {
    if (meets_residual(q, t) && is_accurate(q, t)) return solve_stop::converged;
    if (reason == solve_stop::limit || reason == solve_stop::cancelled) return reason;
    if (meets_residual(q, t)) return solve_stop::inaccurate;
    return reason == solve_stop::converged || reason == solve_stop::inaccurate ? solve_stop::stagnation : reason;
}

}  // namespace trivet::solvers
