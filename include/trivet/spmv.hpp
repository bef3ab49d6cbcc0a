// Sparse matrix times vector: y = alpha op(A) x + beta y.
//
// Rows need not be sorted, and duplicates add up. y may not overlap x, and is not read if beta is 0. The same input on
// the same device gives the same bits.
#pragma once

#include <cstddef>
#include <memory>

#include "trivet/csr2bsr.hpp"

namespace trivet {

/// Queues one product on the caller's arrays. A transposed one first transposes the pattern, in scratch memory.
template <scalar T, sparse_index I>
void spmv(const context& ctx, op operation, in<multiplier<T>> alpha, csr_view<const T, I> a, in_vector<T> x,
          in<multiplier<T>> beta, in<vector_view<T>> y);

/// The same for blocks. The vectors have the lengths of the padded matrix.
template <scalar T, sparse_index I>
void spmv(const context& ctx, op operation, in<multiplier<T>> alpha, bsr_view<const T, I> a, in_vector<T> x,
          in<multiplier<T>> beta, in<vector_view<T>> y);

/// For many products with one matrix. It packs its own copy of op(A), which balances rows of any lengths and needs less
/// traffic than CSR, and keeps no pointer to the caller's arrays. A plan runs one product at a time.
template <scalar T, sparse_index I = std::int32_t>
class spmv_plan {
public:
    /// Waits.
    /// @throws error if `a` has 2^31 - 1 rows or columns, or more.
    spmv_plan(const context& ctx, csr_view<const T, I> a, op operation = op::none);
    spmv_plan(spmv_plan&&) noexcept;
    spmv_plan& operator=(spmv_plan&&) noexcept;
    ~spmv_plan();

    /// Queues one pass that takes new values, in the order of the analysed matrix's `values`.
    void update(vector_view<const T> values);
    /// Queues a product. It can be captured in a CUDA graph, and allocates nothing unless a vector has a stride.
    void multiply(vector_view<const T> x, vector_view<T> y, multiplier<T> alpha = 1, multiplier<T> beta = 0);
    /// The memory that the plan holds.
    std::size_t bytes() const;

private:
    struct state;
    std::unique_ptr<state> state_;
};

}  // namespace trivet
