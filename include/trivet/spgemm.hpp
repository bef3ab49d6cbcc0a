// Sparse matrix times sparse matrix: C = A B.
//
// Rows of A and B need not be sorted, and duplicates add up. C counts from 0 and has sorted rows. It stores every
// entry that the patterns give, also one whose terms cancel. The same input on the same device gives the same bits.
#pragma once

#include <memory>

#include "trivet/csr.hpp"

namespace trivet {

/// Waits.
/// @throws error with errc::too_large if a dimension is 2^31 - 1 or more, or C has too many entries for I.
template <scalar T, sparse_index I>
csr_matrix<T, I> spgemm(const context& ctx, csr_view<const T, I> a, csr_view<const T, I> b);

/// For several products with the same two patterns. It keeps no pointer to the caller's arrays.
template <scalar T, sparse_index I = std::int32_t>
class spgemm_plan {
public:
    /// Finds the pattern of C and its values. Waits, and throws as `spgemm` does.
    spgemm_plan(const context& ctx, csr_view<const T, I> a, csr_view<const T, I> b);
    spgemm_plan(spgemm_plan&&) noexcept;
    spgemm_plan& operator=(spgemm_plan&&) noexcept;
    ~spgemm_plan();

    /// Queues the product of new values, each in the order of the analysed matrix's `values`. It may wait if
    /// some rows of C are far longer than most.
    void update(vector_view<const T> a_values, vector_view<const T> b_values);
    /// C. The view lasts as long as the plan, and `update` changes its values.
    csr_view<const T, I> product() const;

private:
    struct state;
    std::unique_ptr<state> state_;
};

}  // namespace trivet
