// What each strategy is predicted to cost on a matrix. Times are the nanoseconds of a nominal machine, counted from
// bytes, launches and flops, and never read from a clock. docs/solve.md has the model.
#pragma once

#include <span>

#include "core/matrix/survey_steps.hpp"
#include "precond/lu/analysis.hpp"
#include "trivet/solve.hpp"

namespace trivet::solvers {

struct matrix_facts {
    std::int64_t rows, entries;
    core::matrix_survey survey;
    int scalar_bytes;
    double epsilon;
    bool on_gpu;
    int threads;
    /// The colours that the graph needs; negative if they are too many. Like the next, it is asked only if that
    /// matters.
    std::function<int()> colours = {};
    /// Of the exact factors; empty if A is past their limits.
    std::function<std::optional<precond::lu::fill>()> fill = {};

    double share(int count) const { return survey.of[count] / static_cast<double>(rows); }
    bool everywhere(int count) const { return survey.of[count] == static_cast<double>(rows); }
    /// The diagonal has one sign, and the constant vector does not prove A indefinite.
    bool seems_definite() const;
    /// The rows are dominant, or add up to about nothing but for some on a boundary.
    bool favours_constants() const {
        using survey = core::matrix_survey;
        return everywhere(survey::dominant) || share(survey::excess_squares) < 0.02;
    }
    /// Most rows are coupled along one line alone.
    bool has_lines() const { return share(core::matrix_survey::on_lines) > 0.5; }
};

/// Strategies of a family need iterations in fixed proportion, so what one of them shows holds for all.
enum cost_family : int { plain, multigrid, threshold, exact, families };

struct cost {
    double set_up = 0, iteration = 0;
    cost_family family = plain;
    /// Its iterations, for each that its family is expected to need.
    double share = 1;
};

/// For the plain family these are CG's with Jacobi's preconditioner.
double expected_iterations(const matrix_facts& a, cost_family family, double tolerance, bool definite);

/// The iterations that remain until `goal`, at the rate between the second quarter of the `residuals` so far and the
/// last. They are four at least.
double iterations_to(double goal, std::span<const double> residuals);

/// The fill of a planar mesh's matrix with so many entries, which few others stay below.
precond::lu::fill hoped_fill(const matrix_facts& a);

/// Of the ordering and the symbolic phase of exact factors.
double time_to_analyse(const matrix_facts& a);

/// `colours` and `fill` are read only by the strategies that have them.
cost cost_of(const matrix_facts& a, const solve_strategy& s, const solve_options& options, int colours,
             precond::lu::fill fill);

struct lobpcg_cost {
    double set_up, iteration, iterations;
};
/// Of LOBPCG with multigrid, on a block of so many columns.
lobpcg_cost cost_of_lobpcg(const matrix_facts& a, std::int64_t columns, bool has_mass, double tolerance);
/// Of factors with this fill, and of Lanczos on them for k pairs.
double shift_invert_cost(const matrix_facts& a, std::int64_t k, precond::lu::fill fill);

}  // namespace trivet::solvers
