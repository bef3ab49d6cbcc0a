// What the outcome of a solve must meet for its factors to be believed.
#pragma once

#include "direct/refinement.hpp"
#include "direct/singularity.hpp"

namespace trivet::direct {

template <class T>
struct bounds {
    static constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();
    static constexpr bool single = std::is_same_v<real_of<T>, float>;
    /// Backward errors: the most that any solve returns unless its caller allows more, and the default aim. That leaves
    /// room for the rounding of the measure itself, and for its use of |re| + |im|.
    static constexpr double accepted = single ? 1e-5 : 1e-12;
    static constexpr double tolerance = (single ? 0.3 : 0.98) * accepted / (core::is_complex<T> ? 1.42 : 1);
    /// The backward error that `apply` may leave, and that which threshold pivoting itself leaves.
    static inline const double applied = std::pow(epsilon, 0.75), stable = std::pow(epsilon, 2.0 / 3);
    /// An inversion has no refinement, and rounding reaches its diagonal times the square of a multiplier. So those
    /// must be as small as threshold pivoting makes them.
    static inline const double invertible_multiplier =
        std::min(1 / default_pivot_threshold, std::sqrt(stable / epsilon));
    /// A correction of this share of x is so far below 1 that a random b cannot have hidden one that is not.
    static inline const double slight_correction = std::cbrt(epsilon);
    /// A random b grows so much if A is nearly singular. The margin is for a b that nearly misses the null vector.
    static constexpr double suspect_growth = 1e-4 / entry_rounding<T>;

    static double aim_of(const factorize_options& options) { return options.tolerance.value_or(tolerance); }
    static bool is_accepted(const refinement_outcome& outcome, const factorize_options& options) {
        return outcome.backward_error <= std::max(aim_of(options), accepted);
    }
    /// With a singular A, a random b has no solution: x is huge, or refinement cannot undo the perturbation.
    static bool looks_regular(const refinement_outcome& probe) {
        return probe.growth < suspect_growth && probe.backward_error <= applied;
    }
};

}  // namespace trivet::direct
