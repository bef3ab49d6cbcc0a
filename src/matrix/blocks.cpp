#include "matrix/blocks.hpp"

#include "cpu/simd.hpp"
#include "matrix/contiguous.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {
namespace {

template <class V, class I>
TRIVET_FOR_EACH_ISA void multiply_rows(core::multiply_block<V, I> step, std::int64_t first, std::int64_t end) {
    for (std::int64_t i = first; i < end; ++i) step(i);
}

}  // namespace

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

template <class V, class I>
void multiply_block(const context& ctx, core::pattern<I> a, const V* values, const core::fused_product<V>& job,
                    std::int64_t columns, std::int64_t x_ld, std::int64_t ld) {
    constexpr int size = core::quartet<V>::size;
    const auto groups = static_cast<std::int32_t>(columns / size);
    const core::multiply_block<V, I> step{{groups, 1}, a.offsets, a.indices, values, job, x_ld / size, ld / size};
    if (ctx.is_gpu()) return run_on_block(ctx, a.rows, groups, step);
    const cpu::backend host(ctx);
    const int parts = host.threads_for((a.nnz + a.rows) * groups, 1 << 14);
    cpu::for_each_part(host, parts, parts, [&](int part) {
        multiply_rows(step, cpu::share_start(a.rows, part, parts), cpu::share_start(a.rows, part + 1, parts));
    });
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
    using four = core::quartet<core::native<T>>;
    const auto fits = [](matrix_view<const T> m) {
        return m.order == layout::row_major && m.cols % four::size == 0 && m.ld % four::size == 0 &&
               reinterpret_cast<std::uintptr_t>(m.data) % alignof(four) == 0;
    };
    if (adjoint || !fits(x) || !fits(y)) return apply_by_columns<T>(ctx_, *this, x, y, adjoint);
    multiply_block(ctx_, core::pattern_of(a_), core::to_native(a_.values),
                   {.x = core::to_native(x.data), .y = core::to_native(y.data)}, x.cols, x.ld, y.ld);
}

#define INSTANTIATE_SCALAR(T)                       \
    template decltype(copy_block<T>) copy_block<T>; \
    template decltype(with_contiguous_columns<T>) with_contiguous_columns<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)
#define INSTANTIATE(T, I)                                                                     \
    template decltype(multiply_block<core::native<T>, I>) multiply_block<core::native<T>, I>; \
    template class matrix_operator<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
