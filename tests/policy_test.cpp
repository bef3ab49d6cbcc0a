// The decisions of a solve, from tables.
#include "krylov/policy.hpp"

#include <gtest/gtest.h>

namespace trivet::solvers {
namespace {

constexpr double eps = 0x1p-52, unknown = HUGE_VAL;
const tolerances usual = tolerances_of({}, 1, eps);
const tolerances as_scipy = tolerances_of({.check_scaled_residual = false}, 1, eps);

// The residual, the scaled residual, the rounding and the error.
const quality zero{1, 1, 0, 1}, halfway{1e-4, 1e-4, 1e-15}, hardly{0.999e-4, 1e-4, 1e-15};
const quality right{1e-9, 1e-9, 1e-15, 1e-6}, nearly{1e-9, 1e-9, 1e-15, 1e-3}, wrong{1e-15, 0, 1e-15, 0.2};
const quality unbounded{1e-9, 1e-9, 1e-15, unknown}, hidden_rows{1e-16, 0.5, 1e-16, 0.5};
const quality right_at_floor{1e-6, 0, 1e-6, 1e-9}, wrong_at_floor{1e-6, 0, 1e-6, 0.1}, huge{3, 0, 4, unknown};

TEST(Policy, AsksForTheRootOfTheTolerance) {
    EXPECT_DOUBLE_EQ(usual.error, 1e-4);
    EXPECT_DOUBLE_EQ(tolerances_of({}, 1, 0x1p-23).error, 1e-2);
    EXPECT_DOUBLE_EQ(tolerances_of({.atol = 4}, 100, eps).error, 0.2);
    EXPECT_DOUBLE_EQ(tolerances_of({.rtol = 0}, 1, eps).error, 0x1p-26);
    EXPECT_EQ(as_scipy.error, unknown);
}

TEST(Policy, Decides) {
    using enum action;
    using enum ending;
    using why = solve_stop;
    const auto after = [](ending end, quality start, quality best) { return observation{end, start, best, best}; };
    const auto resumable = [](quality best) { return observation{reached, zero, best, best, true}; };
    const struct {
        const char* name;
        observation seen;
        decision expected;
        method_rules rules = {};
        int poor_starts = 0;
        tolerances asked = usual;
    } table[] = {
        {"a first start", after(not_started, zero, zero), {restart}},
        {"a right guess", after(not_started, right, right), {stop}},
        {"no factors", after(no_preconditioner, zero, zero), {change, why::bad_pivot}},
        {"both tests met", resumable(right), {stop}},
        {"met at the last iteration", after(limit, zero, right), {stop}},
        {"the limit", after(limit, zero, nearly), {stop, why::limit}},
        {"the caller", after(cancelled, zero, halfway), {stop, why::cancelled}},
        {"the method's norm was off", resumable(halfway), {go_on}},
        {"a digit short in the error", resumable(nearly), {go_on}},
        {"the recurrence drifted", after(reached, zero, nearly), {restart}},
        {"the error needs a residual below rounding", resumable(wrong), {restart}},
        {"huge rows hide the others", resumable(hidden_rows), {restart}},
        {"no estimate", resumable(unbounded), {change, why::stagnation}},
        {"no estimate asked", resumable(unbounded), {stop}, {}, 0, as_scipy},
        {"the error stays", after(reached, wrong, wrong), {change, why::stagnation}},
        {"right at the floor", after(reached, right_at_floor, right_at_floor), {stop, why::stagnation}},
        {"wrong at the floor", after(reached, zero, wrong_at_floor), {restart}},
        {"still wrong there", after(reached, wrong_at_floor, wrong_at_floor), {change, why::stagnation}},
        {"a huge x has a floor too", after(reached, huge, huge), {change, why::stagnation}},
        {"also for SciPy's test", after(reached, huge, huge), {change, why::stagnation}, {}, 0, as_scipy},
        {"a cheaper rival", after(too_slow, zero, halfway), {change, why::stagnation}},
        {"a stall", after(stalled, zero, halfway), {change, why::stagnation}},
        {"both signs", after(indefinite, zero, halfway), {change, why::breakdown}},
        {"a good cycle", after(end_of_cycle, zero, halfway), {restart}, {}, 2},
        {"a slow cycle, alone", after(end_of_cycle, halfway, hardly), {restart}},
        {"a slow cycle", after(end_of_cycle, halfway, hardly), {restart, {}, 1}, {.gives_up_early = true}},
        {"the third", after(end_of_cycle, halfway, hardly), {change, why::stagnation}, {.gives_up_early = true}, 2},
        {"cycles as SciPy's", after(end_of_cycle, halfway, halfway), {restart}, {.cycles_to_limit = true}},
        {"a breakdown", after(broke_down, zero, zero), {change, why::breakdown}},
        {"another path", after(broke_down, zero, zero), {restart, {}, 1, true}, {.has_shadow = true}},
        {"the third path", after(broke_down, zero, zero), {change, why::breakdown}, {.has_shadow = true}, 2},
        {"out of range", {broke_down, zero, zero, zero, false, false, true}, {restart}},
    };
    for (const auto& row : table)
        EXPECT_EQ(decide(row.seen, row.asked, row.rules, row.poor_starts), row.expected) << row.name;
}

TEST(Policy, NoReasonOverrulesAFailedTest) {
    using enum solve_stop;
    for (const solve_stop reason : {converged, limit, stagnation, breakdown, bad_pivot, cancelled, inaccurate}) {
        const bool cut_short = reason == limit || reason == cancelled;
        EXPECT_EQ(verdict(right, usual, reason), converged);
        for (const quality& q : {nearly, wrong, unbounded, hidden_rows})
            EXPECT_EQ(verdict(q, usual, reason), cut_short ? reason : inaccurate);
        for (const quality& q : {zero, right_at_floor, huge})
            EXPECT_EQ(verdict(q, usual, reason), reason == converged || reason == inaccurate ? stagnation : reason);
    }
}

TEST(Policy, KeepsTheXWithLessError) {
    const std::pair<quality, quality> better_and_worse[] = {
        {halfway, zero},      {right, wrong}, {nearly, wrong},          {right_at_floor, wrong},
        {unbounded, halfway}, {zero, huge},   {{3, 0, 4, 1e-15}, zero}, {right, right_at_floor}};
    for (const auto& [better, worse] : better_and_worse) {
        EXPECT_TRUE(is_better(better, worse, usual)) << better.residual << ", " << worse.residual;
        EXPECT_FALSE(is_better(worse, better, usual)) << better.residual << ", " << worse.residual;
    }
}

}  // namespace
}  // namespace trivet::solvers
