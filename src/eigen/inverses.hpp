// The inverses that a spectral transformation needs.
#pragma once

#include "eigen/pencil.hpp"
#include "precond/lu/exact.hpp"

namespace trivet::solvers {

/// How K - sigma M is factored. It need be Hermitian only but for rounding, so one triangle is read. The pairs are
/// corrected afterwards, which costs less than to refine every solve.
inline factorize_options shift_options(const lu_options& options) {
    return {.triangle = uplo::lower, .lu = options, .one_solve = true, .tolerance = 1e-10};
}

/// As a share of the pencil's scale: well above rounding, and yet below the eigenvalues of most meshes.
template <scalar T>
double shift_nudge() {
    return std::pow(std::numeric_limits<real_of<T>>::epsilon(), 0.625);
}

/// Whether factors are far enough from singular for vectors of type T.
template <scalar T>
bool is_regular(const lu_report& factors, std::int64_t rows) {
    const double rounding = 16 * std::sqrt(static_cast<double>(rows)) * std::numeric_limits<real_of<T>>::epsilon();
    return !factors.singular_row && factors.least_pivot > rounding;
}

/// @throws error with errc::invalid_input if a solve with K - sigma M, or else with M, has failed.
template <scalar T>
void check_inner_solve(const solve_result& r, bool shifted) {
    if (r.relative_residual > std::cbrt(std::numeric_limits<real_of<T>>::epsilon()))
        fail(errc::invalid_input, "eigs", "a solve with {} ended in {}, at relative residual {:.2g}; {}",
             shifted ? "K - sigma M" : "M", name_of(r.stop), r.relative_residual,
             shifted ? "move sigma off the eigenvalue, or give the inverse" : "a singular M needs a shift");
}

enum class shift_side { below, above };

/// (K - sigma M)^-1 of a stored pencil, by exact factors.
template <scalar T>
class factored_shift final : public basic_operator<T>, public takes_any_layout {
public:
    factored_shift(const pencil<T>& problem, const lu_options& options, const precond::lu::analysis* known = nullptr)
        : problem_(problem), factors_(problem.ctx(), shift_options(options), known) {}

    /// Factors with this shift or, if that is an eigenvalue, with one a little to the side.
    /// @throws error with errc::invalid_input if the pencil is singular.
    void factor_near(double sigma, shift_side side = shift_side::below);
    double sigma() const { return sigma_; }
    /// The negative eigenvalues of K - sigma M.
    std::int64_t negative() const { return negative_; }
    lu_report report() const { return factors_.report(); }
    /// For a `transformation`. It is null unless M hides null vectors, and K allows one.
    basic_operator<T>* metric() { return metric_ ? &*metric_ : nullptr; }

    std::int64_t rows() const override { return problem_.rows(); }
    void apply(vector_view<const T> x, vector_view<T> y) override { apply_block(as_block(x), as_block(y), false); }
    void apply_block(matrix_view<const T> x, matrix_view<T> y, bool /*adjoint*/) override {
        factors_.apply(x, y, op::none);
    }

private:
    /// Returns whether the factors are far enough from singular.
    bool factor(double sigma);
    void seek_metric();

    const pencil<T>& problem_;
    precond::lu::exact_factors<T> factors_;
    double sigma_ = 0;
    std::int64_t negative_ = 0;
    bool seeks_metric_ = problem_.hides_null_vectors();
    std::optional<stored_operator<T>> metric_;
};

/// The inverse of K - sigma M or, without a shift, of M, by solves to the last digits.
template <scalar T>
std::unique_ptr<basic_operator<T>> solving_inverse(const pencil<T>& problem, std::optional<double> sigma);

}  // namespace trivet::solvers
