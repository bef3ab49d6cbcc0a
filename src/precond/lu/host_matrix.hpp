// A matrix as it is ordered and factored: on the host, in double precision, and with rows and columns of equal size.
#pragma once

#include "matrix/sorted_matrix.hpp"
#include "precond/lu/graph.hpp"

namespace trivet::precond::lu {

template <class T>
using widened = std::conditional_t<core::is_complex<T>, std::complex<double>, double>;

/// A diagonal entry with this share of its row's largest will do as a pivot.
inline constexpr double least_diagonal = 0.01;

/// The part that does not depend on the scalar type. Rows are sorted.
struct sized_pattern : host_pattern {
    std::vector<float> sizes = {};
    /// The powers of two that the rows and the columns were multiplied by.
    std::vector<double> row_scales = {}, column_scales = {};
    /// Zeros are left out, unless there is such a row. Then the diagonal stays, so that every step has a pivot's place.
    std::optional<int> unmatched_row = {};
};

template <class W>
struct host_matrix : sized_pattern {
    std::vector<W> values;
};

/// Waits.
/// @throws error with errc::invalid_input if `a` is not finite, or errc::too_large.
template <scalar T, sparse_index I>
host_matrix<widened<T>> to_host(const sorted_matrix<T, I>& a);

}  // namespace trivet::precond::lu
