// Least squares for a sparse matrix or an operator of any shape and rank. docs/least-squares.md has the methods.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "trivet/csr.hpp"
#include "trivet/operator.hpp"

namespace trivet {

/// With r = b - A x, the first lowers |A^H r| at every step, and so ends sooner. The second lowers |r| fastest.
enum class least_squares_method { lsmr, lsqr };

/// These have the numbers of SciPy's `istop`. Those that are `rounded` miss the tolerance by what rounding leaves.
enum class least_squares_stop {
    at_start,
    solved,
    minimised,
    ill_conditioned,
    solved_but_rounded,
    minimised_but_rounded,
    stagnated,
    limit
};

const char* name_of(least_squares_stop stop);

struct least_squares_options {
    least_squares_method method = least_squares_method::lsmr;
    /// It minimises |b - A x|^2 + damping^2 |x - guess|^2. Below, A and r then have rows for the second term too.
    double damping = 0;
    /// The relative errors of A and of b that are allowed. It has `solved` the system once
    /// |r| <= b_tolerance |b| + a_tolerance |A| |x|, and `minimised` the residual once
    /// |A^H r| <= a_tolerance |A| |r|. Both are 1e-8 by default, or 1e-4 in single precision.
    std::optional<double> a_tolerance = {}, b_tolerance = {};
    /// It gives up once the estimate of the condition number reaches this; 0 for never.
    double most_condition = 0;
    /// The default is 1000 + 10 min(rows, columns).
    std::optional<std::int64_t> max_iterations = {};
    /// Whether x holds a guess. Without one it is zero.
    bool use_guess = false;
    /// Called now and then with the iterations so far and the estimate of |r|. Returning false ends the solve.
    std::function<bool(std::int64_t iterations, double residual)> progress = {};
};

struct least_squares_result {
    least_squares_stop stop = least_squares_stop::at_start;
    std::int64_t iterations = 0;
    /// |b - A x|, |r|, |A^H r| and |x|, all recomputed from x.
    double undamped_residual = 0, residual = 0, normal_residual = 0, solution_norm = 0;
    /// The estimates of the Frobenius norm of A, which for a stored matrix is never too large, and of its condition.
    double norm = 0, condition = 0;

    bool converged() const {
        return stop < least_squares_stop::stagnated && stop != least_squares_stop::ill_conditioned;
    }
};

/// Of all minimisers, x is the nearest to the guess. `variances`, unless it is empty, receives LSQR's estimate of the
/// diagonal of (A^H A)^-1. Waits. The same input on the same device gives the same bits.
/// @throws error with errc::invalid_input if A, b or the guess is not finite.
template <scalar T, sparse_index I>
least_squares_result least_squares(const context& ctx, csr_view<const T, I> a, in_vector<T> b, in<vector_view<T>> x,
                                   const least_squares_options& options = {},
                                   in<vector_view<real_of<T>>> variances = {});

/// The same for an operator with an adjoint.
template <scalar T>
least_squares_result least_squares(const context& ctx, basic_operator<T>& a, in_vector<T> b, in<vector_view<T>> x,
                                   const least_squares_options& options = {},
                                   in<vector_view<real_of<T>>> variances = {});

}  // namespace trivet
