#include "gpu/product/spmv.hpp"
#include "matrix/direct_product.hpp"

#include "matrix/contiguous.hpp"
#include "matrix/packed.hpp"
#include "runtime/checks.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet {
namespace {

using std::int64_t;

/// The pattern of a transpose, with the place that each entry had.
template <class I>
struct transposed_pattern {
    using carrier = std::conditional_t<sizeof(I) == 4, float, double>;  // csr2csc moves values bit for bit
    csr_matrix<carrier, I> m;

    static transposed_pattern of(const context& ctx, core::pattern<I> a) {
        buffer<I> places(ctx, a.nnz);
        run(ctx, a.nnz, core::copy_indices<I, I>{nullptr, 0, places.data()});
        const auto* carried = reinterpret_cast<const carrier*>(places.data());
        return {csr2csc(ctx, csr_view<const carrier, I>{a.rows, a.cols, a.nnz, a.offsets, a.indices, carried, a.base})};
    }
    core::pattern<I> pattern() const { return core::pattern_of(m.cview()); }
    const I* sources() const { return reinterpret_cast<const I*>(m.values.data()); }
};

template <class T>
void check_operands(std::string_view routine, int64_t rows, int64_t cols, vector_view<const T> x, vector_view<T> y) {
    check_vector(routine, "x", x, cols, "columns (after op)");
    check_vector(routine, "y", y, rows, "rows (after op)");
    require(x.data != y.data || x.size == 0 || y.size == 0, routine, "y is x; give y its own memory");
}

template <class T, class I>
core::direct_product<core::native<T>, I> product_of(multiplier<T> alpha, csr_view<const T, I> a, vector_view<const T> x,
                                                    multiplier<T> beta, vector_view<T> y) {
    return {.blocks = core::pattern_of(a),
            .values = core::to_native(a.values),
            .sources = nullptr,
            .shape = 1,
            .row_stride = 1,
            .column_stride = 1,
            .conjugate = false,
            .skip_diagonal = false,
            .alpha = core::to_native(alpha),
            .beta = core::to_native(beta),
            .x = core::to_native(x),
            .y = core::to_native(y)};
}

template <class V, class I>
void multiply(const context& ctx, core::direct_product<V, I> job, bool transposed) {
    if (job.y.size == 0) return;
    if (!transposed && job.shape.size() == 1 && ctx.is_gpu() && !job.sources && !job.skip_diagonal)
        return dispatch(ctx, [&]<class Backend>(const Backend& on) {
            if constexpr (std::is_same_v<Backend, gpu::backend>) multiply_balanced(on, job);
        });
    if (!transposed && job.shape.size() == 1)
        return run(ctx, job.y.size, core::multiply_rows<V, I, core::pattern<I>>{job, job.blocks});
    if (!transposed)
        return run(ctx, job.y.size, core::multiply_rows<V, I, core::scalar_rows<I>>{job, {job.blocks, job.shape}});
    const auto t = transposed_pattern<I>::of(ctx, job.blocks);
    job.blocks = t.pattern();
    job.sources = t.sources();
    std::swap(job.shape.rows, job.shape.cols);
    std::swap(job.row_stride, job.column_stride);
    multiply(ctx, job, false);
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
    spmv(ctx, operation, alpha,
         bsr_view<const T, I>{a.rows, a.cols, a.nnz, 1, layout::row_major, a.offsets, a.indices, a.values, a.base}, x,
         beta, y);
}

template <scalar T, sparse_index I>
void spmv(const context& ctx, op operation, in<multiplier<T>> alpha, bsr_view<const T, I> a, in_vector<T> x,
          in<multiplier<T>> beta, in<vector_view<T>> y) {
    const csr_view<const T, I> blocks{a.block_rows, a.block_cols, a.blocks, a.offsets, a.indices, a.values, a.base};
    check_csr("spmv", "A", blocks);
    require(a.block.rows > 0 && a.block.cols > 0, "spmv", "the blocks are {} x {}; both sizes must be positive",
            a.block.rows, a.block.cols);
    const bool transposed = operation != op::none;
    const int64_t rows = a.block_rows * a.block.rows, cols = a.block_cols * a.block.cols;
    check_operands("spmv", transposed ? cols : rows, transposed ? rows : cols, x, y);
    auto job = product_of(alpha, blocks, x, beta, y);
    job.shape = a.block;
    job.row_stride = a.order == layout::row_major ? a.block.cols : 1;
    job.column_stride = a.order == layout::row_major ? 1 : a.block.rows;
    job.conjugate = operation == op::conjugate_transpose;
    multiply(ctx, job, transposed);
}

template <scalar T, sparse_index I>
void symmetric_spmv(const context& ctx, bool conjugate, multiplier<T> alpha, csr_view<const T, I> a,
                    vector_view<const T> x, multiplier<T> beta, vector_view<T> y) {
    auto job = product_of(alpha, a, x, beta, y);
    job.conjugate = conjugate;
    multiply(ctx, job, false);
    job.beta = {1, nullptr};
    job.skip_diagonal = true;
    multiply(ctx, job, true);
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
