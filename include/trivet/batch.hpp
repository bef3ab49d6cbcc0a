// The direct solver for many systems that have one pattern. docs/direct.md has the method.
#pragma once

#include "trivet/error.hpp"
#include "trivet/factorize.hpp"

namespace trivet {

/// What a call made of one system. The members of `refinement_report` are those of a solve.
struct system_verdict : refinement_report {
    /// What a `factorization` of it would have thrown: it is singular, is not finite, or does not suit the named kind.
    std::optional<error> failure = {};
    /// Whether the common pivots did not suit it, so that it has factors of its own, which take far longer.
    bool apart = false;
};

/// The factors of a batch. Its values, right-hand sides and results hold one system after another, so that system k has
/// the rows of b from k * rows(). A system that fails gets NaN and a verdict that says why, and spoils no other. All
/// the rest is as for a `factorization`, but that the batch has fewer than 2^31 rows and entries in all.
template <scalar T>
class batch_factorization {
public:
    /// Analyses, factors and waits. The values of `pattern` are not read. The first system that is finite, and has the
    /// symmetry that a named kind needs, chooses the pivots.
    /// @throws error with errc::invalid_input if there is none.
    template <sparse_index I>
    batch_factorization(const context& ctx, csr_view<const T, I> pattern, std::int64_t systems, in_vector<T> values,
                        const factorize_options& options = {});
    /// Factors as many other systems, with the analysis of `model`.
    batch_factorization(const batch_factorization& model, vector_view<const T> values);
    batch_factorization(batch_factorization&&) noexcept;
    batch_factorization& operator=(batch_factorization&&) noexcept;
    ~batch_factorization();

    void update(vector_view<const T> values);
    /// Solves op(A) x = b for each system, refines each x to the tolerance, and waits. `x` may be `b` itself.
    void solve(vector_view<const T> b, vector_view<T> x, op operation = op::none);
    void solve(matrix_view<const T> b, matrix_view<T> x, op operation = op::none);

    /// That a system is singular is no failure of these two. One that fails has an inertia of zeros.
    /// @throws error with errc::invalid_argument unless the factors are those of Hermitian matrices.
    std::vector<matrix_inertia> inertia();
    std::vector<log_determinant<T>> slogdet();
    void selected_inverse(vector_view<T> values, op operation = op::none);

    /// Of the latest call.
    const std::vector<system_verdict>& verdicts() const;
    std::int64_t systems() const;
    /// Of one system.
    std::int64_t rows() const;
    /// The members up to `two_by_two_pivots`, for the whole batch.
    const factorization_report& prediction() const;

private:
    struct state;
    std::unique_ptr<state> state_;
};

}  // namespace trivet
