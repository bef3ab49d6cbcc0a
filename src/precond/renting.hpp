// When an iteration that is under way gives way to something with a dearer set-up. `solve` and `modes` both ask.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace trivet::precond {

/// The rate of convergence is judged from so many iterations at least.
inline constexpr int least_for_a_rate = 8;

/// The iterations that remain until `goal`, at the rate between the second quarter of the `residuals` so far and the
/// last. They are four at least.
inline double iterations_to(double goal, std::span<const double> residuals) {
    const std::size_t quarter = residuals.size() / 4;
    const double early = std::ranges::min(residuals.subspan(quarter, quarter)),
                 late = std::ranges::min(residuals.last(quarter));
    if (late <= goal) return 0;
    return late < early
               ? static_cast<double>(residuals.size() - 2 * quarter) * std::log(late / goal) / std::log(early / late)
               : HUGE_VAL;
}

/// Whether to pay `price`, when iterations have cost `spent` and seem to need `to_go` more. They first get a share of
/// the price, since the rate of a few says little. Residuals often fall fast at first, so the more has been spent, the
/// less a promising rate is believed.
inline bool should_buy(double spent, double to_go, double price) {
    constexpr double trial = 0.1, margin = 1.25, doubt = 3;
    return spent > trial * price && to_go * (1 + doubt * spent / price) > margin * price;
}

}  // namespace trivet::precond
