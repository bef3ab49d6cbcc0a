#include "matrix/rectangular.hpp"

#include "core/krylov/state.hpp"
#include "matrix/runner.hpp"
#include "matrix/vector.hpp"
#include "runtime/checks.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/spmv.hpp"

namespace trivet {
namespace {

using std::int64_t;

template <class T, class I>
class packed_both_ways final : public basic_operator<T> {
public:
    packed_both_ways(const context& ctx, csr_view<const T, I> a)
        : rows_(a.rows), cols_(a.cols), plain_(ctx, a), adjoint_(ctx, a, op::conjugate_transpose) {}

    int64_t rows() const override { return rows_; }
    int64_t cols() const override { return cols_; }
    void apply(vector_view<const T> x, vector_view<T> y) override { plain_.multiply(x, y); }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override { adjoint_.multiply(x, y); }

private:
    int64_t rows_, cols_;
    spmv_plan<T, I> plain_, adjoint_;
};

template <class T, class I>
class streamed_rows final : public round_trip_operator<T> {
public:
    streamed_rows(const context& ctx, csr_view<const T, I> a, int parts)
        : on_(ctx), a_(a), parts_(parts), spare_(ctx, (parts - 1) * a.cols) {
        if constexpr (real_scalar<T>) pairs_ = cpu::in_pairs(on_, a);
    }

    int64_t rows() const override { return a_.rows; }
    int64_t cols() const override { return a_.cols; }
    void apply(vector_view<const T> x, vector_view<T> y) override {
        apply_both({.x = core::to_native(x.data), .ax = core::to_native(y.data)});
    }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override {
        apply_both({.u = core::to_native(x.data), .y = core::to_native(y.data)});
    }
    void apply_both(const cpu::round_trip<core::native<T>>& job) override {
        cpu::multiply_both_ways(on_, core::to_native(a_), pairs_ ? &*pairs_ : nullptr, job, parts_,
                                core::to_native(spare_.data()));
    }

private:
    cpu::backend on_;
    csr_view<const T, I> a_;
    int parts_;
    buffer<T> spare_;
    std::optional<cpu::paired_entries> pairs_;
};

}  // namespace

/// Streaming pays while the threads' copies of y, each written and read, are less traffic than a second matrix. Its
/// running sums would lose too much in single precision.
template <scalar T, sparse_index I>
std::unique_ptr<basic_operator<T>> rectangular_operator(const context& ctx, csr_view<const T, I> a) {
    if constexpr (sizeof(real_of<T>) == 8) {
        constexpr int64_t entries_per_thread = 1 << 14;
        const int parts = ctx.is_gpu() ? 0 : cpu::backend(ctx).threads_for(a.nnz, entries_per_thread);
        if (parts > 0 && a.rows > 0 && a.base == 0 && 2 * (parts - 1) * a.cols <= a.nnz)
            return std::make_unique<streamed_rows<T, I>>(ctx, a, parts);
    }
    return std::make_unique<packed_both_ways<T, I>>(ctx, a);
}

template <scalar T>
double unit_of(std::string_view routine, const context& ctx, basic_operator<T>& a) {
    buffer<T> x(ctx, a.cols()), y(ctx, a.rows());
    run(ctx, x.size(), core::fill_with_noise<core::native<T>>{core::to_native(x.data()), 1});
    a.apply(x, y);
    const real_of<T> norm = norm2<T>(ctx, y);
    if (!std::isfinite(norm)) fail(errc::invalid_input, routine, "a product with A holds NaN or Inf");
    return std::isnormal(norm) ? norm : 1;
}

#define INSTANTIATE_SCALAR(T) template decltype(unit_of<T>) unit_of<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)
#define INSTANTIATE(T, I) template decltype(rectangular_operator<T, I>) rectangular_operator<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
