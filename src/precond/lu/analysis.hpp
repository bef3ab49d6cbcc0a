// What exact factors will cost, known before they are made.
#pragma once

#include <cmath>
#include <variant>

#include "matrix/sorted_matrix.hpp"
#include "precond/lu/factors.hpp"
#include "precond/predictor.hpp"
#include "trivet/factorize.hpp"

namespace trivet::precond::lu {

/// The symbolic phase, which the factors then need not repeat.
struct analysis : fill {
    std::variant<symbolic_factorization<double>, symbolic_factorization<std::complex<double>>> symbolic;
    /// It is of the matrix without the zeros that were added to its diagonal.
    bool as_given = false;
};

/// Waits.
/// @throws error as `symbolic_factorization` does.
template <scalar T, sparse_index I>
analysis analyse(const sorted_matrix<T, I>& a, factorize_options options);

/// Their size, with infinite bytes if it is past the caller's limit or the host's.
inline fill within_limit(fill factors, const lu_options& options, bool on_gpu) {
    if ((!on_gpu || options.max_bytes) && factors.bytes > most_host_bytes(options)) factors.bytes = HUGE_VAL;
    return factors;
}

}  // namespace trivet::precond::lu
