#include "precond/lu/threshold.hpp"

#include "matrix/blocks.hpp"
#include "precond/lu/elimination.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet::precond::lu {
namespace {

/// Two transposes sort the rows, so that the unknowns that are known last come last.
template <class T>
csr_matrix<T> on_gpu(const context& ctx, const csr_matrix<T>& m) {
    csr_matrix<T> copy = m.to(ctx);
    csr2csc(ctx, csr2csc(ctx, copy.cview()).cview(), copy.view());
    return copy;
}

}  // namespace

template <scalar T>
threshold_factors<T>::threshold_factors(const context& ctx, const lu_options& options) : ctx_(ctx), options_(options) {
    check_options(options);
}

template <scalar T>
void threshold_factors<T>::factor(const host_matrix<widened<T>>& a) {
    if (!order_ || a.row_of != row_of_) {
        order_ = order_rows(ctx_, a, options_.order);
        row_of_ = a.row_of;
    }
    auto [f, report] = eliminate<T>(ctx_, a, *order_, options_);
    if (ctx_.is_gpu())
        f = {on_gpu(ctx_, f.lower), on_gpu(ctx_, f.upper), f.row_order.to(ctx_), f.column_order.to(ctx_)};
    made_ = std::move(f);
    report_ = report;
}

template <scalar T>
void threshold_factors<T>::apply(matrix_view<const T> b, matrix_view<T> x, op operation) {
    if (b.rows == 0 || b.cols == 0) return;
    const triangles<T>& f = made();
    const bool transposed = operation != op::none;
    std::vector<trsv_plan<T>>& pair = plans_[transposed];
    if (pair.size() < 2) {
        const op analysed = transposed ? op::transpose : op::none;
        pair.clear();
        pair.emplace_back(ctx_, f.lower.cview(), uplo::lower, diag::stored, analysed);
        pair.emplace_back(ctx_, f.upper.cview(), uplo::upper, diag::unit, analysed);
        if (transposed) std::swap(pair[0], pair[1]);
    }
    // A row's unknowns lie side by side, so that one read serves them all. More than 64 would no longer gain from that.
    const bool conjugate = operation == op::conjugate_transpose;
    for (std::int64_t first = 0; first < b.cols; first += 64) {
        const std::int64_t count = std::min<std::int64_t>(64, b.cols - first);
        if (work_.size() < b.rows * count) work_ = buffer<T>(ctx_, b.rows * count);
        const matrix_view<T> work{work_.data(), b.rows, count, count, layout::row_major};
        copy_block<T>(ctx_, b.block(0, first, b.rows, count), work,
                      {.from_rows = (transposed ? f.column_order : f.row_order).data(), .conjugate = conjugate});
        for (trsv_plan<T>& plan : pair)
            count == 1 ? plan.solve(work.column(0), work.column(0)) : plan.solve(work, work);
        copy_block<T>(ctx_, work, x.block(0, first, b.rows, count),
                      {.to_rows = (transposed ? f.row_order : f.column_order).data(), .conjugate = conjugate});
    }
}

#define INSTANTIATE(T) template class threshold_factors<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::precond::lu
