#include "trivet/lu.hpp"

#include "matrix/blocks.hpp"
#include "precond/lu/factors.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {

template <scalar T, sparse_index I>
struct lu_factor<T, I>::state {
    sorted_matrix<T, I> a;
    precond::lu::factors<T> factors;

    precond::lu::factors<T>& checked(std::string_view routine, bool to_solve) {
        const auto row = factors.report().singular_row;
        if (row && (to_solve || !factors.exist()))
            throw error(
                errc::zero_pivot,
                fmt::format("trivet::{}: A is singular: row {} is zero, or a combination of other rows", routine, *row),
                row);
        require(factors.exist(), routine, "the last update failed; call update again");
        return factors;
    }
};

template <scalar T, sparse_index I>
lu_factor<T, I>::lu_factor(const context& ctx, csr_view<const T, I> a, lu_kind kind, const lu_options& options) {
    check_square("lu_factor", a);
    state_.reset(new state{{ctx, a}, {ctx, kind, options}});
    state_->factors.take(precond::lu::to_host(state_->a));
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
    state_->factors.take(precond::lu::to_host(state_->a));
}

template <scalar T, sparse_index I>
void lu_factor<T, I>::apply(vector_view<const T> b, vector_view<T> x, op operation) {
    constexpr std::string_view routine = "lu_factor::apply";
    check_vector(routine, "b", b, state_->a.rows(), "rows");
    check_vector(routine, "x", x, state_->a.rows(), "columns");
    state_->checked(routine, true).apply(as_block(b), as_block(x), operation);
}

template <scalar T, sparse_index I>
void lu_factor<T, I>::apply(matrix_view<const T> b, matrix_view<T> x, op operation) {
    constexpr std::string_view routine = "lu_factor::apply";
    check_blocks(routine, state_->a.rows(), b, x);
    state_->checked(routine, true).apply(b, x, operation);
}

template <scalar T, sparse_index I>
const lu_report& lu_factor<T, I>::report() const {
    return state_->factors.report();
}
template <scalar T, sparse_index I>
csr_view<const T, std::int32_t> lu_factor<T, I>::lower() const {
    return state_->checked("lu_factor::lower", false).lower();
}
template <scalar T, sparse_index I>
csr_view<const T, std::int32_t> lu_factor<T, I>::upper() const {
    return state_->checked("lu_factor::upper", false).upper();
}
template <scalar T, sparse_index I>
vector_view<const std::int32_t> lu_factor<T, I>::row_order() const {
    return state_->checked("lu_factor::row_order", false).row_order().cview();
}
template <scalar T, sparse_index I>
vector_view<const std::int32_t> lu_factor<T, I>::column_order() const {
    return state_->checked("lu_factor::column_order", false).column_order().cview();
}

#define INSTANTIATE(T, I) template class lu_factor<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
