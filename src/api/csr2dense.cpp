#include "trivet/csr2dense.hpp"

#include "core/scalar.hpp"
#include "cpu/convert/csr2dense.hpp"
#include "gpu/convert/csr2dense.hpp"
#include "runtime/checks.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {

template <scalar T, sparse_index I>
void csr2dense(const context& ctx, csr_view<const T, I> a, in<matrix_view<T>> out, std::int64_t first_row,
               std::int64_t first_col) {
    check_csr("csr2dense", "A", a);
    check_matrix("csr2dense", "the output", out);
    require(first_row >= 0 && first_col >= 0 && first_row <= a.rows - out.rows && first_col <= a.cols - out.cols,
            "csr2dense", "{} x {} elements from ({}, {}) on do not lie inside A, which is {} x {}", out.rows, out.cols,
            first_row, first_col, a.rows, a.cols);
    if (out.rows == 0 || out.cols == 0) return;
    dispatch(ctx, [&](const auto& device) {
        fill_dense(device, core::to_native(a), core::to_native(out), first_row, first_col);
    });
}

#define INSTANTIATE(T, I) template decltype(csr2dense<T, I>) csr2dense<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
