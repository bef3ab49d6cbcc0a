// CSR to CSC. The CSC arrays of A are the CSR arrays of its transpose, so that is how results are described: `cols` x
// `rows`, with an offset for each column of A and a row number for each entry.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "trivet/buffer.hpp"
#include "trivet/csr.hpp"

namespace trivet {

/// Queues the stable sort of the entries of `a` by column: rows ascend in each column, and duplicates keep their order.
/// Rows need not be sorted. Values move bit for bit, never conjugated. `out` has its own base and overlaps no input.
/// @throws error unless `out` is a.cols x a.rows with a.nnz entries.
template <scalar T, sparse_index I>
void csr2csc(const context& ctx, csr_view<const T, I> a, in<csr_view<T, I>> out);

/// The same for the offsets and indices alone. Neither `values` is touched, and both may be null.
template <scalar T, sparse_index I>
void csr2csc_pattern(const context& ctx, csr_view<const T, I> a, in<csr_view<T, I>> out);

/// The same into new arrays, with the base of `a`.
template <scalar T, sparse_index I>
csr_matrix<T, I> csr2csc(const context& ctx, csr_view<const T, I> a);

/// Keeps the permutation of one pattern, so that each new set of values costs one gather.
class csr2csc_plan {
public:
    /// Queues csr2csc_pattern(ctx, a, out), and keeps no pointer to either.
    template <scalar T, sparse_index I>
    csr2csc_plan(const context& ctx, csr_view<const T, I> a, in<csr_view<T, I>> out);

    /// Queues the move of one value for each entry from CSR order to CSC order. It allocates nothing and can be
    /// captured in a CUDA graph. T is any plain type of 1, 2, 4, 8 or 16 bytes. The vectors are contiguous and do not
    /// overlap.
    template <class T>
    requires std::is_trivially_copyable_v<T>
    void apply(in_vector<T> csr_values, vector_view<T> csc_values) const {
        gather({reinterpret_cast<const std::byte*>(csr_values.data), csr_values.size, csr_values.stride},
               {reinterpret_cast<std::byte*>(csc_values.data), csc_values.size, csc_values.stride}, sizeof(T));
    }

    /// The memory that the plan holds.
    std::size_t bytes() const { return sources_.bytes(); }

private:
    void gather(vector_view<const std::byte> from, vector_view<std::byte> to, std::size_t value_bytes) const;

    std::int64_t nnz_;
    buffer<std::byte> sources_;
};

}  // namespace trivet
