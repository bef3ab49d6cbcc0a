#include "trivet/gemv.hpp"

#include "cpu/dense/gemv.hpp"
#include "gpu/dense/gemv.hpp"
#include "runtime/checks.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {

template <scalar T>
void gemv(const context& ctx, op operation, in<multiplier<T>> alpha, in_matrix<T> a, in_vector<T> x,
          in<multiplier<T>> beta, vector_view<T> y, gemv_batch batch) {
    const bool plain = operation == op::none;
    check_matrix("gemv", "A", a);
    check_vector("gemv", "x", x, plain ? a.cols : a.rows, plain ? "columns" : "rows");
    check_vector("gemv", "y", y, plain ? a.rows : a.cols, plain ? "rows" : "columns");
    require(batch.count >= 0, "gemv", "the batch has {} products; the count cannot be negative", batch.count);
    if (y.size == 0 || batch.count == 0) return;
    require(batch.count == 1 || batch.y_stride != 0, "gemv", "y is an output, but has stride 0 in the batch");

    const bool by_rows = a.order == layout::row_major;
    const core::gemv_problem<core::native<T>> problem{
        .a = core::to_native(a.data),
        .length = by_rows ? a.cols : a.rows,
        .lines = by_rows ? a.rows : a.cols,
        .ld = a.ld,
        .dots = plain == by_rows,
        .conjugate = operation == op::conjugate_transpose && !real_scalar<T>,
        .x = core::to_native(x),
        .y = core::to_native(y),
        .alpha = core::to_native(alpha),
        .beta = core::to_native(beta),
        .batch = batch};
    dispatch(ctx, [&](const auto& device) { gemv(device, problem); });
}

template <scalar T>
void gemv(const context& ctx, op operation, in<multiplier<T>> alpha, in_matrix<T> a, in_vector<T> x,
          in<multiplier<T>> beta, vector_view<T> y) {
    gemv(ctx, operation, alpha, a, x, beta, y, gemv_batch{});
}

#define INSTANTIATE(T)                                                                                  \
    template void gemv<T>(const context&, op, multiplier<T>, in_matrix<T>, in_vector<T>, multiplier<T>, \
                          vector_view<T>);                                                              \
    template void gemv<T>(const context&, op, multiplier<T>, in_matrix<T>, in_vector<T>, multiplier<T>, \
                          vector_view<T>, gemv_batch);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet
