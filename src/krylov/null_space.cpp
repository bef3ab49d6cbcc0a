#include "krylov/null_space.hpp"

#include "matrix/blocks.hpp"
#include "matrix/vector.hpp"

namespace trivet::solvers {

using std::int64_t;

template <scalar T>
null_space<T>::null_space(const context& ctx, int64_t rows, const any_matrix_view& columns) : rows_(rows), basis_(ctx) {
    const auto* given = std::get_if<matrix_view<const T>>(&columns);
    require(given, "solve", "nullspace must have the scalar type of A");
    check_matrix("solve", "nullspace", *given);
    require(given->rows == rows && given->cols <= rows, "solve",
            "nullspace is {} x {}, but A has {} rows; give one vector a column", given->rows, given->cols, rows);
    basis_ = buffer<T>(ctx, rows * given->cols);
    passes_.emplace(ctx, given->cols + 1);
    const matrix_view<T> all{basis_.data(), rows, given->cols, rows};
    copy_block<T>(ctx, *given, all);
    for (; count_ < all.cols; ++count_) {
        const vector_view<T> v = all.column(count_);
        const real_of<T> before = norm2<T>(ctx, v);
        if (!std::isfinite(before))
            fail(errc::invalid_input, "solve", "column {} of nullspace holds NaN or Inf", count_);
        take_off(v);
        const real_of<T> after = norm2<T>(ctx, v);
        if (!(after > std::sqrt(std::numeric_limits<real_of<T>>::epsilon()) * before))
            fail(errc::invalid_input, "solve", "column {} of nullspace is zero, or depends on the others", count_);
        update_vector<T>(ctx, core::update_kind::scale, 1 / after, {}, v);
    }
}

template <scalar T>
std::optional<int64_t> null_space<T>::stranger(residual_meter<T>& meter) const {
    using V = core::native<T>;
    const context& ctx = basis_.context();
    buffer<V> zeros(ctx, rows_), r(ctx, rows_);
    ctx.fill_bytes(zeros.data(), 0, zeros.bytes());
    const double slack = std::pow(std::numeric_limits<real_of<T>>::epsilon(), -0.5);
    for (int64_t j = 0; j < count_; ++j) {
        const residual_norms found =
            meter.measure({zeros.data(), 1, 0}, core::to_native(basis().column(j).data), r.data(), true);
        if (found.plain > slack * found.rounding.value_or(HUGE_VAL)) return j;
    }
    return {};
}

template <scalar T>
void null_space<T>::check(residual_meter<T>& meter) const {
    if (const auto j = stranger(meter))
        fail(errc::invalid_input, "solve", "A times column {} of nullspace is not zero, nor nearly so", *j);
}

template <scalar T>
void null_space<T>::take_off(vector_view<T> v) {
    for (int pass = 0; pass < 2 && count_ > 0; ++pass) passes_.value().take_off(basis(), v);
}

template <scalar T>
solve_result solve_least_squares(const context& ctx, null_space<T>& right, null_space<T>& left, vector_view<const T> b,
                                 vector_view<T> x, const consistent_solver<T>& solve) {
    buffer<T> in_range(ctx, b.size), work(ctx, b.size);
    copy_values(ctx, b, in_range.view());
    left.take_off(in_range);
    copy_values(ctx, b, work.view());
    update_vector<T>(ctx, core::update_kind::axpy, -1, in_range, work);
    const double outside = norm2<T>(ctx, work) / norm2(ctx, b);

    // The null vectors may be a little off, so the residual is taken again without them.
    head_start<T> start{work, solve(in_range, x, nullptr)};
    start.is_final = !start.so_far.converged();
    copy_values(ctx, x, work.view());
    right.take_off(work);
    solve_result result = solve(in_range, x, &start);
    if (outside > std::sqrt(std::numeric_limits<real_of<T>>::epsilon()))
        result.notes.push_back(
            fmt::format("no x has a relative residual below {:.3g}, the part of b outside the range of A; the "
                        "residuals leave it out",
                        outside));
    return result;
}

#define INSTANTIATE(T)            \
    template class null_space<T>; \
    template decltype(solve_least_squares<T>) solve_least_squares<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
