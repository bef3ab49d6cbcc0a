// Which unknowns of a saddle-point matrix belong to which of its two fields.
#pragma once

#include "matrix/sorted_matrix.hpp"
#include "trivet/schur.hpp"

namespace trivet::precond::schur {

/// A numbering with the first field's unknowns before the second's.
struct fields {
    /// The unknowns of each.
    std::int32_t first, second;
    buffer<std::int32_t> order, rank;

    core::renumbering numbers() const { return {order.data(), rank.data()}; }
};

/// The fields that the options name, if they do. Waits.
/// @throws error with errc::invalid_argument unless they name two fields of so many rows together.
std::optional<fields> named_fields(const context& ctx, std::int64_t rows, const schur_options& options);

/// The second field is the rows whose diagonal entry is zero, or has the rarer sign; if there are none, the rows whose
/// diagonal entry is negligible. Either field may be empty. Waits.
template <scalar T, sparse_index I>
fields find_fields(const sorted_matrix<T, I>& a);

/// The entries off the diagonal in the rows whose diagonal entry has the commoner sign. Waits.
template <scalar T, sparse_index I>
double couplings_of_first(const sorted_matrix<T, I>& a);

/// Ones where the diagonal is zero, and zeros elsewhere: the null vector of an enclosed flow.
template <scalar T, sparse_index I>
buffer<T> constant_pressure(const sorted_matrix<T, I>& a);

}  // namespace trivet::precond::schur
