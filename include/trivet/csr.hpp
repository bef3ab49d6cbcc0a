#pragma once

#include "trivet/buffer.hpp"
#include "trivet/views.hpp"

namespace trivet {

/// Owns the arrays of a `csr_view`.
template <scalar T, sparse_index I = std::int32_t>
struct csr_matrix {
    std::int64_t rows;
    std::int64_t cols;
    buffer<I> offsets;
    buffer<I> indices;
    buffer<T> values;
    int base = 0;

    /// Leaves the arrays uninitialised.
    static csr_matrix allocate(const context& ctx, std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                               int base = 0) {
        return {rows, cols, buffer<I>(ctx, rows + 1), buffer<I>(ctx, nnz), buffer<T>(ctx, nnz), base};
    }

    std::int64_t nnz() const { return indices.size(); }
    csr_view<T, I> view() { return {rows, cols, nnz(), offsets.data(), indices.data(), values.data(), base}; }
    csr_view<const T, I> cview() const {
        return {rows, cols, nnz(), offsets.data(), indices.data(), values.data(), base};
    }
    /// A copy in the memory of `ctx`. Waits.
    csr_matrix to(const context& ctx) const {
        return {rows, cols, offsets.to(ctx), indices.to(ctx), values.to(ctx), base};
    }
};

/// Checks in one pass that the offsets ascend from base to nnz + base and that every column is in range. Waits.
/// The other routines trust their input, so call this on any matrix that comes from outside.
/// @throws error with errc::invalid_input and the first row at fault.
template <scalar T, sparse_index I>
void validate(const context& ctx, csr_view<const T, I> a);

}  // namespace trivet
