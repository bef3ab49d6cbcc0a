// What a preconditioner is predicted to cost, in the nanoseconds of a `machine_model`.
#pragma once

#include <cmath>
#include <optional>

#include "core/matrix/survey_steps.hpp"
#include "matrix/machine.hpp"
#include "precond/predictor.hpp"

namespace trivet::precond {

/// A matrix on a machine.
struct matrix_facts {
    using count = core::matrix_survey;

    machine_model on;
    double rows, entries;
    core::matrix_survey survey;
    int scalar_bytes;
    double epsilon;
    /// These four are dear, and are worked out only if they matter. The colours are negative if they are too many.
    std::optional<int> colours = {};
    /// An estimate of the graph's first separator, which stands in until the factors' size is known.
    std::optional<double> separator = {};
    std::optional<fill> factors = {};
    /// Of a saddle point: the entries off the diagonal in the rows of its first field.
    std::optional<double> couplings_of_first = {};
    /// Whether a method has found that A is not definite.
    bool indefinite = false;

    double share(int which) const { return survey.of[which] / rows; }
    bool everywhere(int which) const { return survey.of[which] == rows; }
    bool has_whole_diagonal() const { return survey.of[count::zero] == 0; }
    bool has_one_sign() const { return everywhere(count::positive) || everywhere(count::negative); }
    /// The diagonal has one sign, and neither the constant vector nor a method has proved A indefinite.
    bool seems_definite() const;
    /// The rows are dominant, or add up to about nothing but for some on a boundary.
    bool favours_constants() const;
    /// Most rows are coupled along one line alone.
    bool has_lines() const;

    /// The digits that a tolerance asks for, as a share of eight.
    double digits(double tolerance) const;

    /// What the threads gain over one.
    double speedup() const;
    double time_for_bytes(double bytes) const { return bytes / (on.bandwidth * speedup()); }
    /// The times of a pass over a vector, of a product with A, and of CG's iteration, without their launches.
    double vector() const { return time_for_bytes(rows * scalar_bytes); }
    double product() const;
    double pass() const { return product() + vectors_of_cg * vector(); }
    /// Of two triangular solves by levels, with so many entries in all.
    double substitution(double stored) const;

    /// The passes over a vector in an iteration of CG.
    static constexpr double vectors_of_cg = 8;
};

/// The preconditioners of a family need iterations in fixed proportion, so what one of them shows holds for all.
enum class family { plain, multigrid, blocks, threshold, exact };
inline constexpr int families = 5;

struct cost {
    precond::family family;
    /// The set-up: the part that serves all values on a pattern, and the part that new values repeat.
    double analysis = 0, numeric = 0;
    /// Of applying A and M once.
    double application;
    /// For eight digits: of the method that goes with the preconditioner, or else of CG.
    double iterations = 1;
    /// The share of the unknowns that the method's vectors amount to.
    double vector_length = 1;
    /// It rests on a guess at the facts that are not yet known.
    bool is_lower_bound = false;
};

/// Of multigrid but for its iterations, with so many times the usual set-up.
cost cost_of_hierarchy(const matrix_facts& a, double set_ups);

/// An application of exact factors is refined once.
inline constexpr double substitutions_with_refinement = 2;

/// The order that suits incomplete factors of a dominant matrix, as far as its colours are known.
ordering fastest_order(const matrix_facts& a);

}  // namespace trivet::precond
