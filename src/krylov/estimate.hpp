// Estimates the error in x from its residual. docs/solve.md has the method. Everything here waits.
#pragma once

#include <functional>

#include "krylov/null_space.hpp"

namespace trivet::solvers {

/// The solve with a random right-hand side overlooks a singular vector with a chance of this times sqrt(n).
template <class T>
constexpr double noise_tolerance = std::max(1e-6, 100.0 * std::numeric_limits<real_of<T>>::epsilon());

/// What the present strategy lends to an estimate.
template <scalar T>
struct estimate_tools {
    /// Solves A y = w from zero, judged by the residual alone. Returns whether that met the tolerance or its floor.
    /// Empty where the solve is to end at once.
    std::function<bool(vector_view<const T> w, vector_view<T> y, double tolerance)> solve = {};
    /// M, if it is exact factors or a multigrid cycle.
    basic_operator<T>*exact = nullptr, *cycle = nullptr;
    /// The condition number of M A that the rate of convergence suggests, if there were iterations to show one.
    std::optional<double> condition = {};
    /// The iterate that this one corrects, and a function that writes the correction.
    const iterate<T>* start = nullptr;
    std::function<void(T*)> correction = {};
};

/// It keeps what it learns of A, so that later solves pay little.
template <scalar T>
class error_estimator {
public:
    /// `entries` is 0 for an operator.
    explicit error_estimator(projected_matrix<T> a, bool hermitian = false, std::int64_t entries = 0)
        : a_(a), hermitian_(hermitian), entries_(entries) {}

    const projected_matrix<T>& matrix() const { return a_; }
    /// Sets the iterate's `error` and `enough`. It may take the residual again in doubled precision.
    void estimate(const T* b, iterate<T>& it, const tolerances& t, const estimate_tools<T>& tools);
    /// Another strategy may succeed where the last could not measure A.
    void try_again() { failed_ = false; }
    /// Whether A has shown a null vector that the caller did not give. The error is then the distance to a solution.
    bool singular() const { return singular_; }
    /// Whether the solve with a random right-hand side has been made.
    bool knows_inverse() const { return inverse_norm_.has_value(); }
    /// Leaves the error unknown where A is only singular to working precision, since a higher one can tell.
    void defer_singular() { defers_ = true; }
    /// `make` gives a vector that A may annihilate. If it does, the solve that assumes a regular A is spared.
    void suspect(std::function<buffer<T>()> make) { suspect_ = std::move(make); }
    /// Says that x will be rounded to a lower precision.
    void expect_rounding(double epsilon) { later_rounding_ = epsilon; }

private:
    bool is_floating(const core::row_survey& s) const;
    double bound_on_mesh(const core::row_survey& s) const;
    bool suits_multigrid(const core::row_survey& s) const;
    double length_of_correction(basic_operator<T>& m, const buffer<T>& r, buffer<T>& d) const;
    double error_by_refinement(basic_operator<T>& m, const iterate<T>& it) const;
    double residual_of_correction(const estimate_tools<T>& tools) const;
    bool annihilates_suspect() const;
    void measure_inverse(const estimate_tools<T>& tools);
    std::optional<double> solve_for_noise(const estimate_tools<T>& tools) const;
    bool seek_null_vector(const estimate_tools<T>& tools);

    projected_matrix<T> a_;
    bool hermitian_;
    std::int64_t entries_;
    /// A likely bound on the error for each unit of weighted residual.
    std::optional<double> inverse_norm_;
    std::optional<double> cycle_condition_;
    std::function<buffer<T>()> suspect_;
    double later_rounding_ = 0;
    bool failed_ = false, singular_ = false, defers_ = false;
};

}  // namespace trivet::solvers
