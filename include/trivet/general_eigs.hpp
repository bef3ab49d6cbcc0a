// A few eigenpairs of A x = lambda M x, where neither matrix need be symmetric. docs/eigs.md has the method.
#pragma once

#include <complex>

#include "trivet/modes.hpp"

namespace trivet {

/// For a real problem, the imaginary parts count by their modulus.
enum class plane_end {
    largest_magnitude,
    smallest_magnitude,
    largest_real,
    smallest_real,
    largest_imaginary,
    smallest_imaginary
};

/// For real A and M that are held as complex: the real or the imaginary part of the inverse selects conjugate pairs.
enum class inverse_part { whole, real, imaginary };

template <scalar T>
struct general_eigenproblem {
    basic_operator<T>& matrix;
    /// Null for the identity. Without a shift it must be regular.
    basic_operator<T>* mass = nullptr;
    /// With it, `which` selects among the 1 / (lambda - sigma). It may be an eigenvalue, if the matrices are stored.
    std::optional<T> sigma = {};
    /// Of A - sigma M or, without a shift, of M. If it is null, those of `make_operator` are factored, and other
    /// operators are solved with by GMRES.
    basic_operator<T>* inverse = nullptr;
    inverse_part part = inverse_part::whole;
};

struct general_eigs_options {
    plane_end which = plane_end::largest_magnitude;
    /// A pair has converged if |A v - lambda M v| is at most tolerance |lambda| |M v|, or 100 eps (|A| + |lambda| |M|).
    /// The default is 1e-8, or 1e-4 in single precision. A lower one is aimed at, but not demanded.
    std::optional<double> tolerance = {};
    /// These four are those of `eigs_options`.
    std::optional<std::int64_t> basis = {}, max_products = {}, max_restarts = {};
    std::function<bool(std::int64_t products, std::int64_t converged)> progress = {};
};

template <scalar T>
struct general_eigs_result {
    /// On the host, the most wanted first.
    std::vector<std::complex<real_of<T>>> values;
    /// Column after column, each of length 1.
    buffer<std::complex<real_of<T>>> vectors;
    /// |A v - lambda M v|, recomputed from each pair.
    std::vector<double> residuals = {};
    /// The pairs, counted from 0, that miss the tolerance.
    std::vector<std::int64_t> unconverged = {};
    /// Whether the search for further copies of these eigenvalues came to its end.
    bool complete = false;
    std::int64_t products = 0;
    /// For people: any shift that had to move.
    std::vector<std::string> notes = {};

    bool converged() const { return complete && unconverged.empty(); }
};

/// k pairs, with every copy of a repeated eigenvalue. `start`, unless it is empty, is blended into the first Arnoldi
/// vector. Waits. The same input on the same device gives the same bits.
/// @throws error with errc::invalid_input if A or M is not finite, or if what must be inverted is singular.
template <scalar T>
general_eigs_result<T> general_eigs(const context& ctx, const general_eigenproblem<T>& problem, std::int64_t k,
                                    const general_eigs_options& options = {}, in_vector<T> start = {});

}  // namespace trivet
