#include "trivet/lu.hpp"

#include "matrix/blocks.hpp"
#include "precond/lu/exact.hpp"
#include "precond/lu/threshold.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {

namespace lu = precond::lu;

template <scalar T, sparse_index I>
struct lu_factor<T, I>::state {
    state(const context& ctx, csr_view<const T, I> given, lu_kind kind, const lu_options& options) : a(ctx, given) {
        if (kind == lu_kind::exact)
            exact.emplace(ctx, factorize_options{.lu = options});
        else
            threshold.emplace(ctx, options);
        factor();
    }

    void factor() {
        usable = false;
        report = {};
        exported.reset();
        exact ? exact->take(a) : threshold.value().take(a);
        const std::optional<matrix_inertia> signs = exact ? exact->inertia() : std::nullopt;
        report = exact ? exact->report() : threshold.value().report();
        if (signs) report.negative_pivots = signs->negative;
        usable = true;
    }

    void check(std::string_view routine) const {
        require(usable, routine, "the last update failed; call update again");
        if (const auto row = report.singular_row)
            throw error(
                errc::zero_pivot,
                fmt::format("trivet::{}: A is singular: row {} is zero, or a combination of other rows", routine, *row),
                row);
    }

    void apply(matrix_view<const T> b, matrix_view<T> x, op operation) {
        check("lu_factor::apply");
        exact ? exact->apply(b, x, operation) : threshold.value().apply(b, x, operation);
    }

    const lu::triangles<T>& triangles(std::string_view routine) {
        check(routine);
        if (!exact) return threshold.value().made();
        if (!exported) exported = exact->export_triangles();
        return *exported;
    }

    sorted_matrix<T, I> a;
    /// One of the two.
    std::optional<lu::exact_factors<T>> exact;
    std::optional<lu::threshold_factors<T>> threshold;
    std::optional<lu::triangles<T>> exported;
    lu_report report;
    bool usable = false;
};

template <scalar T, sparse_index I>
lu_factor<T, I>::lu_factor(const context& ctx, csr_view<const T, I> a, lu_kind kind, const lu_options& options) {
    check_square("lu_factor", a);
    state_ = std::make_unique<state>(ctx, a, kind, options);
}

template <scalar T, sparse_index I>
lu_factor<T, I>::lu_factor(lu_factor&&) noexcept = default;
template <scalar T, sparse_index I>
lu_factor<T, I>& lu_factor<T, I>::operator=(lu_factor&&) noexcept = default;
template <scalar T, sparse_index I>
lu_factor<T, I>::~lu_factor() = default;

template <scalar T, sparse_index I>
void lu_factor<T, I>::update(vector_view<const T> values) {
    check_vector("lu_factor::update", "values", values, state_->a.given_entries(), "entries");
    state_->a.assign(values);
    state_->factor();
}

template <scalar T, sparse_index I>
void lu_factor<T, I>::apply(vector_view<const T> b, vector_view<T> x, op operation) {
    constexpr std::string_view routine = "lu_factor::apply";
    check_vector(routine, "b", b, state_->a.rows(), "rows");
    check_vector(routine, "x", x, state_->a.rows(), "columns");
    state_->apply(as_block(b), as_block(x), operation);
}

template <scalar T, sparse_index I>
void lu_factor<T, I>::apply(matrix_view<const T> b, matrix_view<T> x, op operation) {
    check_blocks("lu_factor::apply", state_->a.rows(), b, x);
    state_->apply(b, x, operation);
}

template <scalar T, sparse_index I>
const lu_report& lu_factor<T, I>::report() const {
    return state_->report;
}
template <scalar T, sparse_index I>
csr_view<const T, std::int32_t> lu_factor<T, I>::lower() const {
    return state_->triangles("lu_factor::lower").lower.cview();
}
template <scalar T, sparse_index I>
csr_view<const T, std::int32_t> lu_factor<T, I>::upper() const {
    return state_->triangles("lu_factor::upper").upper.cview();
}
template <scalar T, sparse_index I>
vector_view<const std::int32_t> lu_factor<T, I>::row_order() const {
    return state_->triangles("lu_factor::row_order").row_order.cview();
}
template <scalar T, sparse_index I>
vector_view<const std::int32_t> lu_factor<T, I>::column_order() const {
    return state_->triangles("lu_factor::column_order").column_order.cview();
}

#define INSTANTIATE(T, I) template class lu_factor<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
