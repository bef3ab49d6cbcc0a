// What exact and threshold factors share.
#pragma once

#include <complex>

#include "core/scalar.hpp"
#include "trivet/csr.hpp"
#include "trivet/lu.hpp"

namespace trivet::precond::lu {

/// The type that factors are made in, whatever A's.
template <class T>
using widened = std::conditional_t<core::is_complex<T>, std::complex<double>, double>;

/// @throws error unless each option is in its range.
void check_options(const lu_options& options);

/// The memory that factors may take on the host.
double most_host_bytes(const lu_options& options);

/// The factors of A as `lu_factor` hands them out: L stores the pivots, and U does not store its diagonal of ones.
template <scalar T>
struct triangles {
    csr_matrix<T> lower, upper;
    buffer<std::int32_t> row_order, column_order;
};

}  // namespace trivet::precond::lu
