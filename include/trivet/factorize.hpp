// The sparse direct solver: Cholesky, LDL^T and LU factors, made and applied on either device. docs/direct.md has the
// method.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "trivet/csr.hpp"
#include "trivet/lu.hpp"

namespace trivet {

namespace direct {
struct analysis;
}

/// `cholesky` takes a Hermitian positive definite A, `ldl` any that is Hermitian or complex symmetric, and `lu` any.
enum class factorization_kind { automatic, cholesky, ldl, lu };

const char* name_of(factorization_kind kind);

struct factorize_options {
    /// `automatic` takes the first that suits A, and chooses again when new values do not suit it.
    factorization_kind kind = factorization_kind::automatic;
    /// Only this triangle is read, and stands for a Hermitian matrix or, with `complex_symmetric`, a symmetric one.
    std::optional<uplo> triangle = {};
    bool complex_symmetric = false;
    /// The ordering, the threshold of pivoting and the limit on memory. The members for threshold factors are not read.
    lu_options lu = {};
    /// The caller's own ordering, in host memory: row `permutation[k]` is eliminated at step k. It is read at once.
    /// Pivots that it would make unstable still move.
    std::span<const std::int32_t> permutation = {};
    /// The factors will be made once, so the ordering seeks the least total time, and not the least fill.
    bool one_solve = false;
    /// Refinement ends at this componentwise backward error, or when it gains no more. The default is 1e-12, or
    /// 3e-6 in single precision.
    std::optional<double> tolerance = {};
    /// `solve` returns x where A is singular only to working precision, as inverse iteration needs.
    bool accept_nearly_singular = false;
};

/// Sets `kind`, `triangle`, `complex_symmetric`, `one_solve`, `tolerance`, `accept_nearly_singular` or one of `lu`.
/// @throws error with errc::invalid_argument, which lists what there is to choose from.
void set_option(factorize_options& options, std::string_view name, std::string_view value);

/// Rows count from 0.
struct factorization_report {
    factorization_kind kind = factorization_kind::automatic;
    /// Whether A = A^H. Symmetric factors of a complex matrix that is not are those of A = A^T.
    bool hermitian = false;
    /// `automatic` for the caller's own.
    lu_ordering order = lu_ordering::automatic;
    /// The entries that are stored: of L, and for `lu` of U too. Then the real operations of one factorisation, and
    /// the most bytes of the context's memory that it takes.
    std::int64_t entries = 0;
    double flops = 0, bytes = 0;
    /// The entries that the first analysis predicted, before any pivot was delayed.
    std::int64_t predicted_entries = 0;
    std::int64_t two_by_two_pivots = 0;
    /// Pivots that were too small, and were replaced. Refinement makes up for them.
    std::int64_t perturbed_pivots = 0;
    /// Of a Hermitian A, if none was replaced. It comes at no cost; `inertia` makes sure of it.
    std::optional<std::int64_t> negative_pivots = {};
    /// Whether the pivots come from threshold pivoting on the present values, because the planned ones failed.
    bool pivoted = false;
    /// The least pivot once A is scaled to size 1, and its row.
    double least_pivot = 0;
    std::int64_t least_pivot_row = 0;
    /// A row that is zero or a combination of others, if rounding A's entries could make it singular. Where no pivot
    /// is small, an `update` leaves that to be found by `solve`, `inertia` or `slogdet`.
    std::optional<std::int64_t> singular_row = {};
    /// An estimate of the number of such rows.
    std::int64_t rank_deficiency = 0;
    /// Whether a pivot was exactly zero, or the pattern leaves a row without one.
    bool exactly_singular = false;
};

/// The worst of the columns of one solve.
struct refinement_report {
    /// Arioli, Demmel and Duff's componentwise measure (SIAM J. Matrix Anal. Appl. 10(2), 1989).
    double backward_error = 0;
    int refinements = 0;
};

/// The numbers of eigenvalues of each sign. Those that are zero to working precision count as zero.
struct matrix_inertia {
    std::int64_t positive = 0, negative = 0, zero = 0;

    bool operator==(const matrix_inertia&) const = default;
};

/// The determinant is sign * exp(log_modulus). A singular matrix has 0 and minus infinity.
template <scalar T>
struct log_determinant {
    T sign;
    double log_modulus;
};

/// Entry (i, j) of L U is A(row_order[i], column_order[j]). L has ones on its diagonal, and both store their diagonals.
/// All is in host memory; rows are sorted, and zeros are left out.
template <scalar T>
struct triangular_factors {
    csr_matrix<T, std::int64_t> lower, upper;
    std::vector<std::int32_t> row_order, column_order;
};

/// The symbolic phase: the order, the pivots that are planned, the tree of fronts and their maps. Stored zeros count.
/// Copies share one state, which never changes, so any number of factorisations may use it.
template <scalar T>
class symbolic_factorization {
public:
    /// The values of `a` choose the kind and the pivots. It keeps no pointer to the caller's arrays. Rows need not be
    /// sorted, and duplicates add up. Waits.
    /// @throws error with errc::invalid_input if `a` is not finite, or lacks the symmetry that the kind needs.
    template <sparse_index I>
    symbolic_factorization(const context& ctx, csr_view<const T, I> a, const factorize_options& options = {});

    /// What factors will be like: the members up to `two_by_two_pivots`. A Hermitian A has the kind `ldl` here, unless
    /// `cholesky` was named.
    const factorization_report& prediction() const;

private:
    template <scalar U>
    friend class factorization;
    explicit symbolic_factorization(std::shared_ptr<const direct::analysis> found) : analysis_(std::move(found)) {}

    std::shared_ptr<const direct::analysis> analysis_;
};

/// The factors of a square matrix. It runs one call at a time; the same calls on the same device give the same bits.
/// The context's monitor hears of the progress, and may throw.
///
/// Where the planned pivots prove unstable, any member but `report` may factor again with threshold pivoting, and then
/// throws as `update` does. Later updates start from the pivots that it found.
template <scalar T>
class factorization {
public:
    /// Analyses, factors and waits. That A is singular is recorded, not thrown: ask `report`.
    /// @throws error as `symbolic_factorization` and `update` do.
    template <sparse_index I>
    factorization(const context& ctx, csr_view<const T, I> a, const factorize_options& options = {})
        : factorization(symbolic_factorization<T>(ctx, a, options), {a.values, a.nnz}) {}
    /// Factors these values on an analysed pattern.
    factorization(const symbolic_factorization<T>& symbolic, vector_view<const T> values);
    factorization(factorization&&) noexcept;
    factorization& operator=(factorization&&) noexcept;
    ~factorization();

    /// Factors new values, in the order of the analysed matrix's `values`. Waits. If it throws, the other members throw
    /// until an update succeeds.
    /// @throws error with errc::invalid_input if the values are not finite, or lack the symmetry of a named kind;
    /// with errc::zero_pivot and the row if `cholesky` was named and A is not positive definite; or with
    /// errc::out_of_memory and the bytes needed, before any work, if the factors would not fit.
    void update(vector_view<const T> values);

    /// Solves op(A) x = b, refines x to the tolerance, and waits. `x` may be `b` itself. A column of b that is not
    /// finite gives one that is not.
    /// @throws error with errc::zero_pivot and the row if A is singular, or if no pivots give a small backward error.
    refinement_report solve(vector_view<const T> b, vector_view<T> x, op operation = op::none);
    refinement_report solve(matrix_view<const T> b, matrix_view<T> x, op operation = op::none);

    /// Queues a solve with no check, which is linear in b: for a preconditioner, or an eigensolver. The first call
    /// after an update waits, and finds the refinements that every call then takes: none for most matrices, and at
    /// most two. With a singular A it solves the systems that have a solution.
    void apply(vector_view<const T> b, vector_view<T> x, op operation = op::none);
    void apply(matrix_view<const T> b, matrix_view<T> x, op operation = op::none);

    /// These four never come from perturbed factors, and wait.
    /// @throws error with errc::invalid_argument unless the factors are those of a Hermitian matrix.
    matrix_inertia inertia();
    log_determinant<T> slogdet();
    /// An estimate of 1 / (|A| |A^-1|) in the 1-norm, which is seldom off by a factor of 3; 0 if A is exactly singular.
    double rcond();
    /// Symmetric factors with 2 x 2 pivots are first made again as `lu`.
    triangular_factors<T> factors();

    /// These three never come from perturbed factors either, wait, and throw as `solve` does.
    ///
    /// The entries of op(A)^-1 where A stores one, in the order of A's `values`; zeros outside a named triangle. With
    /// the transpose they are the gradient of log det A. Meanwhile it takes the factors' memory again.
    void selected_inverse(vector_view<T> values, op operation = op::none);
    void inverse_diagonal(vector_view<T> diagonal);
    /// x = R z, where R R^H = A^-1. So if z is standard normal, x has the covariance A^-1. `x` may be `z` itself.
    /// @throws error with errc::zero_pivot unless A is positive definite.
    void sample(matrix_view<const T> z, matrix_view<T> x);

    std::int64_t rows() const;
    const factorization_report& report() const;
    /// The analysis that it has now, with any pivots that a search has found.
    symbolic_factorization<T> symbolic() const;

private:
    struct state;
    std::unique_ptr<state> state_;
};

/// Writes S = A_rr - A_ro A_oo^-1 A_or, where r are the given rows and their columns, and o the others. `rows` is in
/// host memory and counts from 0, and S has its order. It factors A_oo, makes a checked solve for each row, and waits.
/// @throws error as a `factorization` of A_oo and its `solve` do, with rows counted in A.
template <scalar T, sparse_index I>
void schur_complement(const context& ctx, csr_view<const T, I> a, std::span<const std::int32_t> rows,
                      in<matrix_view<T>> s, const factorize_options& options = {});

}  // namespace trivet
