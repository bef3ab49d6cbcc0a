#include "krylov/null_space.hpp"

#include "matrix/blocks.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

template <class T>
constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();

}  // namespace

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
        if (!(after > std::sqrt(epsilon<T>) * before))
            fail(errc::invalid_input, "solve", "column {} of nullspace is zero, or depends on the others", count_);
        update_vector<T>(ctx, core::update_kind::scale, 1 / after, {}, v);
    }
}

template <scalar T>
std::pair<double, int64_t> defect_of(residual_meter<T>& meter, matrix_view<const T> columns) {
    const context& ctx = meter.ctx();
    buffer<T> zeros(ctx, columns.rows), r(ctx, columns.rows);
    ctx.fill_bytes(zeros.data(), 0, zeros.bytes());
    std::pair<double, int64_t> worst{};
    for (int64_t j = 0; j < columns.cols; ++j) {
        const quality found = meter.measure({zeros.data()}, columns.column(j).data, r.data(), find_rounding::always);
        // The meter may have raised the norm to its rounding.
        const double share = epsilon<T> * norm2<T>(ctx, r) / found.rounding.value_or(0);
        if (share > worst.first) worst = {share, j};
    }
    return worst;
}

template <scalar T>
double null_space<T>::check(residual_meter<T>& meter) const {
    // Printing to six digits, as C's %g does, changes both A and the vectors by up to half of this.
    constexpr double printed = 1e-5;
    const auto [share, column] = defect_of(meter, basis());
    if (share > std::max(printed, std::sqrt(epsilon<T>)))
        fail(errc::invalid_input, "solve", "A times column {} of nullspace is not zero, nor nearly so", column);
    return share;
}

template <scalar T>
void null_space<T>::take_off(vector_view<T> v) {
    for (int pass = 0; pass < 2 && count_ > 0; ++pass) passes_.value().take_off(basis(), v);
}

template <scalar T>
void projected_matrix<T>::measure(right_side<T> side, iterate<T>& it, find_rounding when) const {
    buffer<T> reachable(ctx(), right ? rows() : 0);
    if (right) {
        // b, less the part of the residual that no x removes: b - (r - P r).
        right->take_off(it.x);
        meter.measure({side.b, side.norm, HUGE_VAL}, it.x.data(), it.r.data(), find_rounding::never);
        copy_values(ctx(), it.r.cview(), reachable.view());
        left->take_off(reachable);
        update_vector<T>(ctx(), core::update_kind::axpy, -1, it.r, reachable);
        update_vector<T>(ctx(), core::update_kind::axpy, 1, {side.b, rows()}, reachable);
        side.b = reachable.data();
    }
    static_cast<quality&>(it) = meter.measure(side, it.x.data(), it.r.data(), when);
    if (left) left->take_off(it.r);
    it.precise = false;
}

template <scalar T>
void projected_matrix<T>::sharpen(const T* b, iterate<T>& it) const {
    if (it.precise) return;
    it.precise = meter.measure_precisely(b, it.x.data(), it.r.data());
    if (it.precise && left) left->take_off(it.r);
}

template <scalar T>
double projected_matrix<T>::keep_range(vector_view<T> b) const {
    // Rounding b and the basis, and the projection itself, each leave about eps |b|.
    constexpr double roundings = 8;
    if (!left) return 0;
    buffer<T> outside(ctx(), b.size);
    copy_values(ctx(), b, outside.view());
    const double whole = norm2<T>(ctx(), b);
    left->take_off(b);
    if (norm2<T>(ctx(), b) <= roundings * epsilon<T> * whole)
        update_vector<T>(ctx(), core::update_kind::fill, 0, {}, b);
    update_vector<T>(ctx(), core::update_kind::axpy, -1, b, outside);
    return whole > 0 ? norm2<T>(ctx(), outside) / whole : 0;
}

#define INSTANTIATE(T)                            \
    template class null_space<T>;                 \
    template decltype(defect_of<T>) defect_of<T>; \
    template struct projected_matrix<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
