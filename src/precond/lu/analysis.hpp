// What exact factors will cost, known before they are made.
#pragma once

#include <variant>

#include "matrix/sorted_matrix.hpp"
#include "precond/lu/factors.hpp"
#include "trivet/factorize.hpp"

namespace trivet::precond::lu {

struct fill {
    /// Of L and U together, as one solve reads them. Symmetric factors store half as many.
    double entries = 0;
    /// Of one factorisation.
    double flops = 0, bytes = 0;
};

/// The symbolic phase, which the factors then need not repeat.
struct analysis : fill {
    std::variant<symbolic_factorization<double>, symbolic_factorization<std::complex<double>>> symbolic;
};

/// Waits.
/// @throws error as `symbolic_factorization` does.
template <scalar T, sparse_index I>
analysis analyse(const sorted_matrix<T, I>& a, factorize_options options);

/// Whether exact factors are within the limit. A GPU's own shows only when they are made.
inline bool may_fit(const fill& factors, const lu_options& options, bool on_gpu) {
    return (on_gpu && !options.max_bytes) || factors.bytes <= most_host_bytes(options);
}

}  // namespace trivet::precond::lu
