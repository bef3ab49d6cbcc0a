// Canonical CSR, with sorted rows and no duplicates, from entries in any order.
#pragma once

#include <cstdint>

#include "trivet/csr.hpp"

namespace trivet {

/// Entry k is values[k], in row row_indices[k] - base and column col_indices[k] - base.
template <scalar T, sparse_index I>
struct coo_view {
    std::int64_t rows = 0;
    std::int64_t cols = 0;
    std::int64_t nnz = 0;
    const I* row_indices = nullptr;
    const I* col_indices = nullptr;
    const T* values = nullptr;
    int base = 0;
};

/// Checks in one pass that every index is in range. Waits.
/// @throws error with errc::invalid_input, naming the first entry at fault.
template <scalar T, sparse_index I>
void validate(const context& ctx, coo_view<T, I> a);

/// Sorts the entries and sums duplicates in storage order, so both back ends give the same bits on every run. Zeros
/// stay. The result has the base of `a`. Waits.
template <scalar T, sparse_index I>
csr_matrix<T, I> coo2csr(const context& ctx, coo_view<T, I> a);

/// The same into `out`, which has its own base and room for `out.nnz` entries; a.nnz is always enough.
/// @returns the entries written.
/// @throws error if they do not fit; `out` is then unchanged.
template <scalar T, sparse_index I>
std::int64_t coo2csr(const context& ctx, coo_view<T, I> a, in<csr_view<T, I>> out);

/// Sorts the rows of a CSR matrix and sums its duplicates, as `coo2csr` does.
template <scalar T, sparse_index I>
csr_matrix<T, I> canonical(const context& ctx, csr_view<const T, I> a);

/// The same into `out`, as `coo2csr` does. `out` overlaps no input.
template <scalar T, sparse_index I>
std::int64_t canonical(const context& ctx, csr_view<const T, I> a, in<csr_view<T, I>> out);

}  // namespace trivet
