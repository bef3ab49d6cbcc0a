// K x = lambda M x, for Hermitian K and M: the lowest modes, pairs near a shift, and LOBPCG. docs/eigs.md has the
// methods. Each routine waits, and the same input on the same device gives the same bits.
//
// A pair has converged if |K v - lambda M v| is at most tolerance |lambda| |M v|, or 100 times what rounding v leaves.
#pragma once

#include <span>

#include "trivet/eigs.hpp"

namespace trivet {

struct modes_options {
    /// The default is 1e-8, or 1e-4 in single precision.
    std::optional<double> tolerance = {};
    /// For the route by multigrid. Coordinates make elasticity much faster.
    amg_options amg = {};
    /// For the route by exact factors.
    lu_options lu = {};
    /// `lu` or `amg` names the route.
    preconditioner route = preconditioner::automatic;
    /// Called now and then with the products so far and the pairs that look converged. Returning false ends the search.
    std::function<bool(std::int64_t products, std::int64_t converged)> progress = {};
    /// Only the eigenvalues from the first to the second count, and k is the most that are returned. The route is `lu`.
    std::optional<std::pair<double, double>> between = {};
};

/// The k lowest pairs, with every copy of a repeated value. K may be singular, and M semidefinite; without it, it is
/// the identity.
/// @throws error with errc::invalid_input if either is not Hermitian or not finite, if M is not positive semidefinite,
/// if they share a null vector, or if fewer than k eigenvalues are finite.
template <scalar T, sparse_index I>
eigs_result<T> modes(const context& ctx, csr_view<const T, I> stiffness, in<std::optional<csr_view<const T, I>>> mass,
                     std::int64_t k, const modes_options& options = {});

/// A copy of a square matrix with fewer than 2^31 entries, as an operator. The routines below see its entries, so they
/// can factor it.
template <scalar T, sparse_index I>
std::unique_ptr<basic_operator<T>> make_operator(const context& ctx, csr_view<const T, I> a);

/// What `which` selects among, if there is a shift: 1 / (lambda - sigma), lambda / (lambda - sigma), or
/// (lambda + sigma) / (lambda - sigma). For `buckling` it is K that must be definite, and that the vectors are
/// orthonormal in.
enum class spectral_transform { normal, buckling, cayley };

template <scalar T>
struct eigenproblem {
    basic_operator<T>& stiffness;
    /// Null for the identity. Without a shift it must be definite.
    basic_operator<T>* mass = nullptr;
    std::optional<double> sigma = {};
    spectral_transform transform = spectral_transform::normal;
    /// Of K - sigma M or, without a shift, of M. If it is null, stored matrices are factored, and operators are solved
    /// with by iteration.
    basic_operator<T>* inverse = nullptr;
};

/// `eigs` for such a problem. A tolerance below the default is aimed at, but not demanded.
/// @throws error as `modes` does.
template <scalar T>
eigs_result<T> eigs(const context& ctx, const eigenproblem<T>& problem, std::int64_t k,
                    const eigs_options& options = {}, in_vector<T> start = {});

/// The state of LOBPCG after an iteration, from the wanted end.
struct lobpcg_progress {
    std::int64_t iterations, converged;
    std::span<const double> values, residuals;
    /// The greatest residual over its bound.
    double excess;
};

template <scalar T>
struct lobpcg_options {
    bool largest = false;
    /// As for `modes`. A residual within `absolute_tolerance` passes too.
    std::optional<double> tolerance = {};
    double absolute_tolerance = 0;
    std::int64_t max_iterations = 1000;
    /// Null for the identity. The first must be definite; the second stands for the inverse of K, and is definite too.
    basic_operator<T>* mass = nullptr;
    basic_operator<T>* preconditioner = nullptr;
    /// The vectors are sought at right angles to these columns, in the inner product of M.
    matrix_view<const T> constraints = {};
    /// Returning false ends the search.
    std::function<bool(const lobpcg_progress&)> progress = {};
    /// `absolute_tolerance` counts only up to this share of |lambda| |M v|, with the largest of the wanted lambda.
    std::optional<double> loosest = {};
};

/// As many pairs as `start` has columns, which need not be independent. The values ascend.
template <scalar T>
eigs_result<T> lobpcg(const context& ctx, basic_operator<T>& stiffness, in_matrix<T> start,
                      const in<lobpcg_options<T>>& options = {});

}  // namespace trivet
