// What the two routes to the lowest modes cost, from the predictions of their preconditioners.
#pragma once

#include "precond/cost.hpp"

namespace trivet::solvers {

struct lobpcg_cost {
    double set_up, iteration, iterations;
};

/// With multigrid, on a block of so many columns.
inline lobpcg_cost cost_of_lobpcg(const precond::matrix_facts& a, std::int64_t columns, bool has_mass,
                                  double tolerance) {
    // Beside CG: its set-up makes a cycle for blocks too, it takes more iterations, and a block's column costs less.
    constexpr double more_set_up = 1.7, more_iterations = 1.8, share_of_column = 0.5;
    // The dense products take passes for each column, and their time for each pair of columns is that of so many bytes.
    constexpr double passes = 40, bytes_for_a_pair = 25, with_mass = 1.3;
    constexpr double small_problem = 200, launches = 80;
    const std::optional<precond::cost> cycle = precond::predict_multigrid(a, {}, {});
    if (!cycle) return {HUGE_VAL, 1, 1};
    const auto width = static_cast<double>(columns);
    const double dense = passes * width * a.vector() + a.time_for_bytes(bytes_for_a_pair * width * width * a.rows);
    return {more_set_up * (cycle->analysis + cycle->numeric),
            share_of_column * width * cycle->application + (has_mass ? with_mass : 1) * dense +
                small_problem * width * width * width + launches * a.on.latency,
            more_iterations * a.digits(tolerance) * cycle->iterations};
}

/// Of exact factors, and of Lanczos on them for k pairs. A lower bound while their size is unknown.
inline double shift_invert_cost(const precond::matrix_facts& a, std::int64_t k) {
    constexpr double steps_for_a_pair = 4, least_steps = 30;
    const std::optional<precond::cost> factors = precond::predict_exact(a, {}, {});
    if (!factors) return HUGE_VAL;
    const double steps = steps_for_a_pair * static_cast<double>(k) + least_steps;
    return factors->analysis + factors->numeric +
           steps * (factors->application / precond::substitutions_with_refinement + steps * a.vector());
}

}  // namespace trivet::solvers
