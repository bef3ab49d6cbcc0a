// Blocks of vectors, and a stored matrix as an operator on them.
#pragma once

#include "core/matrix/block_steps.hpp"
#include "matrix/runner.hpp"
#include "runtime/checks.hpp"
#include "trivet/operator.hpp"
#include "trivet/spmv.hpp"

namespace trivet {

/// An operator derives from this too if its `apply_block` needs no contiguous columns.
struct takes_any_layout {};

template <class T>
matrix_view<T> as_block(vector_view<T> v) {
    return {v.data, v.size, 1, v.stride, layout::row_major};
}

/// Right-hand sides, and room for their solutions.
template <class T>
void check_blocks(std::string_view routine, std::int64_t rows, matrix_view<const T> b, matrix_view<T> x) {
    check_matrix(routine, "b", b);
    check_matrix(routine, "x", x);
    require(b.rows == rows, routine, "b has {} rows, but A has {}", b.rows, rows);
    require(x.rows == rows && x.cols == b.cols, routine, "x is {} x {}, but b is {} x {}", x.rows, x.cols, rows,
            b.cols);
}

/// Queues a step whose first member is a `block_walk`, which this sets.
template <class Step>
void run_on_block(const context& ctx, std::int64_t rows, std::int64_t groups, Step step) {
    step.walk = {static_cast<std::int32_t>(groups), static_cast<std::int32_t>(ctx.is_gpu() ? groups : 1)};
    if (groups > 0) run(ctx, rows * step.walk.indices_in_row, step);
}

/// Queues a copy between blocks of one shape and of any layouts.
template <scalar T>
void copy_block(const context& ctx, matrix_view<const T> from, matrix_view<T> to, core::block_changes with = {});

/// Calls `apply` with blocks of one shape whose columns are contiguous: x and y themselves, or copies.
template <scalar T>
void with_contiguous_columns(const context& ctx, matrix_view<const T> x, matrix_view<T> y,
                             const std::function<void(matrix_view<const T>, matrix_view<T>)>& apply);

/// Applies a square operator to one contiguous column at a time, whatever the layouts.
template <scalar T>
void apply_by_columns(const context& ctx, basic_operator<T>& a, matrix_view<const T> x, matrix_view<T> y,
                      bool adjoint) {
    with_contiguous_columns<T>(ctx, x, y,
                               [&](auto from, auto to) { a.basic_operator<T>::apply_block(from, to, adjoint); });
}

/// Blocks are padded to a multiple of so many columns, which are whole packets of a product in every type.
inline constexpr std::int64_t padded_columns = 4;

/// Borrows a matrix.
template <scalar T, sparse_index I>
class matrix_operator : public basic_operator<T> {
public:
    matrix_operator(const context& ctx, csr_view<const T, I> a) : ctx_(ctx), a_(a) {}

    std::int64_t rows() const override { return a_.rows; }
    void apply(vector_view<const T> x, vector_view<T> y) override;
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override;
    void apply_block(matrix_view<const T> x, matrix_view<T> y, bool adjoint) override;

private:
    context ctx_;
    csr_view<const T, I> a_;
    std::optional<spmv_plan<T, I>> plan_;
};

}  // namespace trivet
