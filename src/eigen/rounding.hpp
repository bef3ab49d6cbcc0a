// Eigenvalues that lie below eps |A|, where any vector near the right ones passes for converged.
#pragma once

#include <optional>

#include "eigen/lanczos.hpp"

namespace trivet::solvers {

/// Whether a converged pair has a residual that leaves its value unknown, although the rows that hold most of its
/// vector are small enough to fix it. An eigenvalue that is zero on the scale of those rows is not lost. Waits.
template <scalar T>
bool lost_in_rounding(const context& ctx, const hermitian_operator<core::native<T>>& a, const eigs_result<T>& found,
                      const eigs_options& options);

/// The pairs of A, from those of A without the rows and columns that a huge diagonal entry pins to zero; nothing if it
/// has no such rows. `a` is sorted and stores its diagonal. Waits.
template <scalar T, sparse_index I>
std::optional<eigs_result<T>> without_penalties(const context& ctx, csr_view<const T, I> a, std::int64_t k,
                                                const eigs_options& options);

}  // namespace trivet::solvers
