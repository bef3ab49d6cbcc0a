#include "matrix/blocks.hpp"

#include "matrix/contiguous.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/spmm.hpp"

namespace trivet {

template <scalar T>
void copy_block(const context& ctx, matrix_view<const T> from, matrix_view<T> to, core::block_changes with) {
    if (to.cols == 1 && !with.from_rows && !with.to_rows && !with.factors)
        return copy_values(ctx, from.column(0), to.column(0), with.conjugate);
    run_on_block(ctx, to.rows, to.cols,
                 core::copy_block<core::native<T>>{{}, core::to_native(from), core::to_native(to), with});
}

template <scalar T>
void with_contiguous_columns(const context& ctx, matrix_view<const T> x, matrix_view<T> y,
                             const std::function<void(matrix_view<const T>, matrix_view<T>)>& apply) {
    const auto apart = [&](matrix_view<const T> m) {
        return buffer<T>(ctx, m.row_stride() == 1 ? 0 : m.rows * m.cols);
    };
    buffer<T> own_x = apart(x), own_y = apart(y);
    const auto over = [&](buffer<T>& own) { return matrix_view<T>{own.data(), x.rows, x.cols, x.rows}; };
    if (own_x.size() > 0) copy_block<T>(ctx, x, over(own_x));
    apply(own_x.size() > 0 ? over(own_x) : x, own_y.size() > 0 ? over(own_y) : y);
    if (own_y.size() > 0) copy_block<T>(ctx, over(own_y), y);
}

template <scalar T, sparse_index I>
void matrix_operator<T, I>::apply(vector_view<const T> x, vector_view<T> y) {
    if (!plan_) plan_.emplace(ctx_, a_);
    plan_->multiply(x, y);
}

template <scalar T, sparse_index I>
void matrix_operator<T, I>::apply_adjoint(vector_view<const T> x, vector_view<T> y) {
    spmv<T>(ctx_, op::conjugate_transpose, 1, a_, x, 0, y);
}

template <scalar T, sparse_index I>
void matrix_operator<T, I>::apply_block(matrix_view<const T> x, matrix_view<T> y, bool adjoint) {
    spmm<T>(ctx_, adjoint ? op::conjugate_transpose : op::none, 1, a_, x, 0, y);
}

#define INSTANTIATE_SCALAR(T)                       \
    template decltype(copy_block<T>) copy_block<T>; \
    template decltype(with_contiguous_columns<T>) with_contiguous_columns<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)
#define INSTANTIATE(T, I) template class matrix_operator<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
