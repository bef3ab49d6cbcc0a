// What the host learns from a method's own norms of the residual, between two starts.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/krylov/state.hpp"

namespace trivet::solvers {

class residual_trend {
public:
    struct mark {
        double estimate;
        std::int64_t steps;
    };

    residual_trend() = default;
    residual_trend(double first, double epsilon)
        : lowest_{first, 0}, before_rise_(lowest_), last_gain_(lowest_), steep_(std::pow(epsilon, -0.25)) {}

    void add(mark now) {
        if (now.estimate < lowest_.estimate) lowest_ = now;
        if (now.estimate > rise_ * lowest_.estimate) {
            if (rise_ < steep_) before_rise_ = lowest_;
            rise_ = now.estimate / lowest_.estimate;
        }
        if (now.estimate < least_gain * last_gain_.estimate) last_gain_ = now;
    }
    /// The norms from here on are in other units.
    void resume(mark now) { lowest_ = last_gain_ = now; }

    mark lowest() const { return lowest_; }
    /// The lowest before the first steep rise or, without one, before the greatest.
    mark before_rise() const { return before_rise_; }
    /// The greatest ratio of a norm to an earlier one.
    double rise() const { return rise_; }
    /// A method that `lowers_error` gains even while its residual stands still.
    bool stalled(std::int64_t steps, std::int64_t unknowns, bool lowers_error) const {
        // Information needs about so many iterations to cross a mesh.
        const double crossing = 200 + 2 * std::sqrt(static_cast<double>(unknowns));
        return static_cast<double>(steps - last_gain_.steps) > (lowers_error ? longest_plateau : 1) * crossing;
    }

private:
    /// A fall to this share counts as progress. CG may go so many crossings without any.
    static constexpr double least_gain = 0.9, longest_plateau = 20;

    mark lowest_{}, before_rise_{}, last_gain_{};
    /// A rise by this factor leaves errors in a quarter of the digits of x.
    double steep_ = 0;
    double rise_ = 1;
};

/// How many iterations to queue next, after a batch that took the estimate from `before` to that of `now`. Reading the
/// state stalls a GPU, and iterations past the end still cost their launches. So a batch grows while the end is far.
inline std::int64_t next_batch(std::int64_t last_batch, double before, const core::krylov_progress& now) {
    constexpr double share_of_needed = 0.75;
    const double needed =
        static_cast<double>(last_batch) * std::log(now.aim / now.estimate) / std::log(now.estimate / before);
    const auto most = static_cast<double>(std::min<std::int64_t>(2 * last_batch, core::krylov_progress::window));
    return static_cast<std::int64_t>(needed > 0 ? std::min(share_of_needed * needed + 1, most) : most);
}

}  // namespace trivet::solvers
