#include "trivet/spmm.hpp"

#include "api/product_operand.hpp"
#include "matrix/block_product.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {

template <scalar T, sparse_index I>
void spmm(const context& ctx, op operation, in<multiplier<T>> alpha, csr_view<const T, I> a, in_matrix<T> x,
          in<multiplier<T>> beta, in<matrix_view<T>> y) {
    spmm(ctx, operation, alpha, as_blocks(a), x, beta, y);
}

template <scalar T, sparse_index I>
void spmm(const context& ctx, op operation, in<multiplier<T>> alpha, bsr_view<const T, I> a, in_matrix<T> x,
          in<multiplier<T>> beta, in<matrix_view<T>> y) {
    const auto [rows, cols] = checked_shape("spmm", a, operation);
    check_matrix("spmm", "X", x);
    check_matrix("spmm", "Y", y);
    require(x.rows == cols, "spmm", "X has {} rows, but A has {} columns (after op)", x.rows, cols);
    require(y.rows == rows && y.cols == x.cols, "spmm", "Y is {} x {}, but the product is {} x {}", y.rows, y.cols,
            rows, x.cols);
    if (x.cols > INT32_MAX) fail(errc::too_large, "spmm", "X has {} columns; the limit is {}", x.cols, INT32_MAX);
    if (rows == 0 || y.cols == 0) return;
    require(x.data != y.data || cols == 0, "spmm", "Y is X; give Y its own memory");
    const product_operand<T, I> stored(ctx, a, operation);
    const core::fused_product<core::native<T>> job{.x = core::to_native(x.data),
                                                   .y = core::to_native(y.data),
                                                   .alpha = core::to_native(alpha),
                                                   .b = core::to_native(y.data),
                                                   .beta = core::to_native(beta)};
    multiply_block<core::native<T>, I>(
        ctx, {stored.blocks, job, static_cast<std::int32_t>(x.cols), core::strides_of(x), core::strides_of(y)});
}

#define INSTANTIATE(T, I)                                                                                    \
    template void spmm(const context&, op, multiplier<T>, csr_view<const T, I>, in_matrix<T>, multiplier<T>, \
                       matrix_view<T>);                                                                      \
    template void spmm(const context&, op, multiplier<T>, bsr_view<const T, I>, in_matrix<T>, multiplier<T>, \
                       matrix_view<T>);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
