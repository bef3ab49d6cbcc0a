#pragma once

#include "matrix/factoriser.hpp"
#include "runtime/square_checks.hpp"
#include "trivet/csr.hpp"

namespace trivet {

/// With `borrow`, arrays that are in the right form already are not copied. They must outlive the matrix, which then
/// takes no new values.
enum class ownership { copy, borrow };

/// A copy of a square matrix, perhaps renumbered, that counts from 0 and has sorted rows, no duplicates and the whole
/// diagonal.
template <scalar T, sparse_index I>
class sorted_matrix {
public:
    /// Waits.
    sorted_matrix(const context& ctx, csr_view<const T, I> a, core::renumbering numbers = {},
                  ownership how = ownership::copy);

    /// New values, in the order of `a`. If `a` was not in this form already, they are sorted again.
    void assign(vector_view<const T> values);
    /// The first row with an entry that is not finite. Waits.
    std::optional<std::int64_t> not_finite() const;
    /// Without the zeros that were added to the diagonal, which must be some. Waits.
    csr_matrix<T, I> without_added_zeros() const;

    const context& ctx() const { return matrix_.values.context(); }
    std::int64_t rows() const { return matrix_.rows; }
    std::int64_t given_entries() const { return given_entries_; }
    std::optional<std::int64_t> missing_diagonal() const { return missing_diagonal_; }
    csr_view<const T, I> view() const { return borrowed_.value_or(matrix_.cview()); }
    core::sorted_pattern<I> pattern() const { return {core::pattern_of(view()), middles_.data()}; }
    const core::native<T>* values() const { return core::to_native(view().values); }

private:
    csr_matrix<T, I> matrix_;
    std::optional<csr_view<const T, I>> borrowed_;
    std::int64_t given_entries_;
    std::optional<std::int64_t> missing_diagonal_;
    buffer<I> middles_;
    /// Of the given entries and then of the diagonal; empty if the given form was right.
    buffer<I> rows_, columns_;
    /// Their values, kept only if a diagonal entry was missing.
    buffer<T> listed_{ctx()};
};

}  // namespace trivet
