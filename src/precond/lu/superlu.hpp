// The call of SuperLU (Demmel, Eisenstat, Gilbert, Li and Liu, SIAM J. Matrix Anal. Appl. 20(3), 1999; the threshold
// factors are Li and Shao's, ACM Trans. Math. Software 37(4), 2011).
#pragma once

#include "precond/lu/analysis.hpp"
#include "precond/lu/host_matrix.hpp"

namespace trivet::precond::lu {

/// Of A itself, without the scales, as `lu_factor` describes them. A zero pivot is replaced by one of usual size, which
/// leaves factors that solve every system that has a solution.
template <scalar T>
struct triangles {
    csr_matrix<T> lower, upper;
    std::vector<int> column_order;
    lu_report report;
};

/// In host memory, in arrays that may be longer than the offsets say. The report has no entries if SuperLU did not go
/// on after a zero pivot, as releases from 6 do not.
template <scalar T>
triangles<T> factor_on_host(const host_matrix<widened<T>>& a, const analysis& plan, lu_kind kind,
                            const lu_options& options);

}  // namespace trivet::precond::lu
