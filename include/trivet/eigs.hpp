// A few eigenpairs at an end of the spectrum of a sparse symmetric or Hermitian matrix. docs/eigs.md has the method.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "trivet/buffer.hpp"
#include "trivet/solve.hpp"

namespace trivet {

/// `largest` and `smallest` are algebraic. `both_ends` takes half from each, and an odd one from the top.
enum class spectrum_end { largest, smallest, magnitude, smallest_magnitude, both_ends };

struct eigs_options {
    spectrum_end which = spectrum_end::largest;
    /// A pair has converged if |A v - lambda v| is at most max(tolerance |lambda|, 100 eps |A|), in 2-norms. The
    /// default is 1e-8, or 1e-4 in single precision.
    std::optional<double> tolerance = {};
    /// The Lanczos vectors that are held, more than k + 1. The default is max(2 k + 20, 40).
    std::optional<std::int64_t> basis = {};
    /// The limit on products with A, which a step or two may pass. The default is 1000000 + 100 n.
    std::optional<std::int64_t> max_products = {};
    /// The limit on restarts; there is none by default.
    std::optional<std::int64_t> max_restarts = {};
    /// Called now and then with the products so far and the pairs that look converged. Returning false ends the search.
    std::function<bool(std::int64_t products, std::int64_t converged)> progress = {};
};

template <scalar T>
struct eigs_result {
    std::int64_t rows;
    /// On the host, ascending.
    std::vector<real_of<T>> values;
    /// Column after column. They are orthonormal, in the inner product of M if there is one.
    buffer<T> vectors;
    /// |A v - lambda v|, or |K v - lambda M v|, recomputed from each pair.
    std::vector<double> residuals = {};
    /// The pairs, counted from 0, that miss the tolerance.
    std::vector<std::int64_t> unconverged = {};
    /// Whether the search for further copies of these eigenvalues came to its end.
    bool complete = false;
    std::int64_t products = 0;
    /// The estimate of |A|, from below.
    double norm = 0;
    /// For people: the route that was taken, and any shift that had to move.
    std::vector<std::string> notes = {};
    /// Of `modes`: `lu` or `amg`, or `none` if it needed neither.
    preconditioner route = preconditioner::none;
    /// Of `modes` by exact factors: inertia shows that no wanted eigenvalue below this is missing.
    std::optional<double> counted_below = {};

    bool converged() const { return complete && unconverged.empty(); }
    matrix_view<const T> matrix() const { return {vectors.data(), rows, std::ssize(values), rows > 0 ? rows : 1}; }
};

/// The k eigenpairs at one end, with every copy of a repeated eigenvalue. `start`, unless it is empty, is blended into
/// the first Lanczos vector. Waits. The same input on the same device gives the same bits.
/// @throws error with errc::invalid_input if `a` is not Hermitian or not finite, or if rounding in its large rows hides
/// the wanted eigenvalues.
template <scalar T, sparse_index I>
eigs_result<T> eigs(const context& ctx, csr_view<const T, I> a, std::int64_t k, const eigs_options& options = {},
                    in_vector<T> start = {});

/// The same for an operator of order `rows`, which is tested for symmetry on two vectors.
template <scalar T>
eigs_result<T> eigs(const context& ctx, const in<linear_operator<T>>& a, std::int64_t rows, std::int64_t k,
                    const eigs_options& options = {}, in_vector<T> start = {});

}  // namespace trivet
