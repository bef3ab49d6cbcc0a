#include "gpu/product/spmv.hpp"
#include "matrix/direct_product.hpp"

#include "api/product_operand.hpp"
#include "matrix/packed.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {
namespace {

using std::int64_t;

template <class T>
void check_operands(std::string_view routine, int64_t rows, int64_t cols, vector_view<const T> x, vector_view<T> y) {
    check_vector(routine, "x", x, cols, "columns (after op)");
    check_vector(routine, "y", y, rows, "rows (after op)");
    require(x.data != y.data || x.size == 0 || y.size == 0, routine, "y is x; give y its own memory");
}

template <class T, class I>
void multiply(const context& ctx, const product_operand<T, I>& a, bool skip_diagonal, multiplier<T> alpha,
              vector_view<const T> x, multiplier<T> beta, vector_view<T> y) {
    using V = core::native<T>;
    const core::direct_product<V, I> job{
        a.blocks, skip_diagonal, core::to_native(alpha), core::to_native(beta), core::to_native(x), core::to_native(y)};
    if (job.shape.size() > 1)
        return run(ctx, y.size, core::multiply_rows<V, I, core::scalar_rows<I>>{job, {job.blocks, job.shape}});
    if (!ctx.is_gpu() || job.sources || skip_diagonal)
        return run(ctx, y.size, core::multiply_rows<V, I, core::pattern<I>>{job, job.blocks});
    dispatch(ctx, [&]<class Backend>(const Backend& on) {
        if constexpr (std::is_same_v<Backend, gpu::backend>) multiply_balanced(on, job);
    });
}

template <class I>
selection<I> entries_of(const context& ctx, core::pattern<I> a, op operation) {
    if (operation == op::none) return select_all(ctx, a);
    const auto t = transposed_pattern<I>::of(ctx, a);
    selection<I> s = select_all(ctx, t.pattern());
    if (a.nnz > 0) ctx.copy(s.sources.data(), t.sources(), s.sources.bytes());
    return s;
}

}  // namespace

template <scalar T, sparse_index I>
void spmv(const context& ctx, op operation, in<multiplier<T>> alpha, csr_view<const T, I> a, in_vector<T> x,
          in<multiplier<T>> beta, in<vector_view<T>> y) {
    spmv(ctx, operation, alpha, as_blocks(a), x, beta, y);
}

template <scalar T, sparse_index I>
void spmv(const context& ctx, op operation, in<multiplier<T>> alpha, bsr_view<const T, I> a, in_vector<T> x,
          in<multiplier<T>> beta, in<vector_view<T>> y) {
    const auto [rows, cols] = checked_shape("spmv", a, operation);
    check_operands("spmv", rows, cols, x, y);
    if (rows > 0) multiply<T, I>(ctx, {ctx, a, operation}, false, alpha, x, beta, y);
}

template <scalar T, sparse_index I>
void symmetric_spmv(const context& ctx, bool conjugate, multiplier<T> alpha, csr_view<const T, I> a,
                    vector_view<const T> x, multiplier<T> beta, vector_view<T> y) {
    if (y.size == 0) return;
    product_operand<T, I> stored(ctx, as_blocks(a), op::none);
    stored.blocks.conjugate = conjugate;
    multiply<T, I>(ctx, stored, false, alpha, x, beta, y);
    multiply<T, I>(ctx, {ctx, as_blocks(a), conjugate ? op::conjugate_transpose : op::transpose}, true, alpha, x, T{1},
                   y);
}

template <scalar T, sparse_index I>
struct spmv_plan<T, I>::state {
    context ctx;
    int64_t rows, cols, nnz;
    op operation;
    packed_matrix<core::native<T>, I> matrix;
};

template <scalar T, sparse_index I>
spmv_plan<T, I>::spmv_plan(const context& ctx, csr_view<const T, I> a, op operation) {
    check_csr("spmv_plan", "A", a);
    if (constexpr int64_t most = std::numeric_limits<std::int32_t>::max() - 1; a.rows > most || a.cols > most)
        fail(errc::too_large, "spmv_plan", "A is {} x {}; the limit is {} each way", a.rows, a.cols, most);
    const bool transposed = operation != op::none;
    state_.reset(new state{ctx,
                           transposed ? a.cols : a.rows,
                           transposed ? a.rows : a.cols,
                           a.nnz,
                           operation,
                           {ctx, entries_of(ctx, core::pattern_of(a), operation)}});
    update({a.values, a.nnz});
    ctx.synchronize();
}

template <scalar T, sparse_index I>
spmv_plan<T, I>::spmv_plan(spmv_plan&&) noexcept = default;
template <scalar T, sparse_index I>
spmv_plan<T, I>& spmv_plan<T, I>::operator=(spmv_plan&&) noexcept = default;
template <scalar T, sparse_index I>
spmv_plan<T, I>::~spmv_plan() = default;

template <scalar T, sparse_index I>
void spmv_plan<T, I>::update(vector_view<const T> values) {
    check_vector("spmv_plan::update", "values", values, state_->nnz, "entries");
    state_->matrix.take(core::to_native(values), state_->operation == op::conjugate_transpose);
}

template <scalar T, sparse_index I>
void spmv_plan<T, I>::multiply(vector_view<const T> x, vector_view<T> y, multiplier<T> alpha, multiplier<T> beta) {
    check_operands("spmv_plan::multiply", state_->rows, state_->cols, x, y);
    contiguous from(state_->ctx, core::to_native(x));
    contiguous to(state_->ctx, core::to_native(y));
    state_->matrix.multiply({.x = from.data(),
                             .y = to.data(),
                             .alpha = core::to_native(alpha),
                             .b = to.data(),
                             .beta = core::to_native(beta)});
    to.deliver();
}

template <scalar T, sparse_index I>
std::size_t spmv_plan<T, I>::bytes() const {
    return state_->matrix.bytes();
}

#define INSTANTIATE(T, I)                                                                                    \
    template void spmv(const context&, op, multiplier<T>, csr_view<const T, I>, in_vector<T>, multiplier<T>, \
                       vector_view<T>);                                                                      \
    template void spmv(const context&, op, multiplier<T>, bsr_view<const T, I>, in_vector<T>, multiplier<T>, \
                       vector_view<T>);                                                                      \
    template decltype(symmetric_spmv<T, I>) symmetric_spmv<T, I>;                                            \
    template class spmv_plan<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
