// Gaussian elimination row by row, which drops small entries and exchanges columns.
#pragma once

#include "precond/lu/host_matrix.hpp"

namespace trivet::precond::lu {

template <scalar T>
struct eliminated {
    /// In host memory, and of A itself, without the scales.
    triangles<T> factors;
    lu_report report;
};

/// A pivot that is zero is replaced by a small one. Reports to the context's monitor.
/// @throws error with errc::out_of_memory as soon as the factors pass `max_bytes`, or with errc::too_large.
template <scalar T>
eliminated<T> eliminate(const context& ctx, const host_matrix<widened<T>>& a, const row_order& order,
                        const lu_options& options);

}  // namespace trivet::precond::lu
