#include "precond/lu/exact.hpp"

#include "matrix/contiguous.hpp"
#include "matrix/survey.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::precond::lu {
namespace {

using std::int32_t;
using std::int64_t;

/// A matrix as the direct solver takes it, in double precision. It copies only what is not so.
template <class T, class I, class W = widened<T>>
class wide_matrix {
public:
    wide_matrix(const sorted_matrix<T, I>& a, bool as_given) : copy_(a.ctx()) {
        const csr_view<const T, I> m = as_given ? given_.emplace(a.without_added_zeros()).cview() : a.view();
        view = {m.rows, m.cols, m.nnz, m.offsets, m.indices, nullptr};
        if constexpr (std::is_same_v<T, W>) {
            view.values = m.values;
        } else {
            copy_ = buffer<W>(a.ctx(), m.nnz);
            copy_values(a.ctx(), vector_view(m.values, m.nnz), copy_.view());
            view.values = copy_.data();
        }
    }

    csr_view<const W, I> view;

private:
    std::optional<csr_matrix<T, I>> given_;
    buffer<W> copy_;
};

int64_t in_both_factors(int64_t stored, factorization_kind kind, int64_t rows) {
    return kind == factorization_kind::lu ? stored : 2 * stored - rows;
}

/// The entries of `m` for which `change(row, column, value)` returns a value, in the context's memory.
template <class T, class W, class Change>
csr_matrix<T> changed(const context& ctx, const csr_matrix<W, int64_t>& m, Change change) {
    if (m.nnz() > INT32_MAX)
        fail(errc::too_large, "lu_factor", "a factor has {} entries, too many for 32-bit indices; use factorization",
             m.nnz());
    std::vector<int32_t> offsets{0}, columns;
    std::vector<T> values;
    columns.reserve(m.nnz());
    values.reserve(m.nnz());
    for (int64_t i = 0; i < m.rows; ++i) {
        for (int64_t k = m.offsets[i]; k < m.offsets[i + 1]; ++k)
            if (const std::optional<W> value = change(i, m.indices[k], m.values[k])) {
                columns.push_back(static_cast<int32_t>(m.indices[k]));
                values.push_back(static_cast<T>(*value));
            }
        offsets.push_back(static_cast<int32_t>(columns.size()));
    }
    return {m.rows, m.cols, {ctx, offsets}, {ctx, columns}, {ctx, values}};
}

}  // namespace

template <scalar T, sparse_index I>
analysis analyse(const sorted_matrix<T, I>& a, factorize_options options) {
    using W = widened<T>;
    // Whoever applies these factors judges x by its residual.
    options.accept_nearly_singular = true;
    // Once a matching has moved the rows, zeros from the diagonal would be edges, and ruin a triangular form.
    const bool as_given = a.missing_diagonal() && !solvers::survey("lu", a).symmetric_pattern();
    const wide_matrix<T, I> wide(a, as_given);
    const symbolic_factorization<W> symbolic(a.ctx(), wide.view, options);
    const factorization_report& p = symbolic.prediction();
    return {{static_cast<double>(in_both_factors(p.entries, p.kind, a.rows())), p.flops, p.bytes}, symbolic, as_given};
}

template <scalar T>
exact_factors<T>::exact_factors(const context& ctx, const factorize_options& options, const analysis* known)
    : ctx_(ctx), options_(options) {
    check_options(options.lu);
    if (known) analysis_ = *known;
}

template <scalar T>
template <sparse_index I>
void exact_factors<T>::take(const sorted_matrix<T, I>& a) {
    exist_ = false;
    if (!analysis_) analysis_ = analyse(a, options_);
    const wide_matrix<T, I> wide(a, analysis_->as_given);
    const vector_view<const W> values(wide.view.values, wide.view.nnz);
    if (factors_)
        factors_->update(values);
    else
        factors_.emplace(std::get<symbolic_factorization<W>>(analysis_->symbolic), values);
    exist_ = true;
}

template <scalar T>
template <class Call>
void exact_factors<T>::in_double(matrix_view<const T> b, matrix_view<T> x, const Call& call) {
    if (b.rows == 0 || b.cols == 0) return;
    if constexpr (std::is_same_v<T, W>) {
        b.cols == 1 ? call(b.column(0), x.column(0)) : call(b, x);
    } else {
        if (work_.size() < b.rows * b.cols) work_ = buffer<W>(ctx_, b.rows * b.cols);
        const matrix_view<W> wide{work_.data(), b.rows, b.cols, b.rows};
        for (int64_t j = 0; j < b.cols; ++j) copy_values(ctx_, b.column(j), wide.column(j));
        call(matrix_view<const W>(wide), wide);
        for (int64_t j = 0; j < b.cols; ++j) copy_values(ctx_, wide.column(j), x.column(j));
    }
}

template <scalar T>
void exact_factors<T>::apply(matrix_view<const T> b, matrix_view<T> x, op operation) {
    in_double(b, x, [&](auto from, auto to) { factors_.value().apply(from, to, operation); });
}

template <scalar T>
void exact_factors<T>::solve(matrix_view<const T> b, matrix_view<T> x, op operation) {
    try {
        if (!factors_.value().report().exactly_singular)
            return in_double(b, x, [&](auto from, auto to) { factors_.value().solve(from, to, operation); });
    } catch (const error& e) {
        if (e.code() != errc::zero_pivot) throw;
    }
    apply(b, x, operation);
}

template <scalar T>
lu_report exact_factors<T>::report() const {
    if (!exist_) return {};
    const factorization_report& r = factors_.value().report();
    return {.order = r.order,
            .entries = in_both_factors(r.entries, r.kind, factors_.value().rows()),
            .predicted_entries = analysis_.value().entries,
            .predicted_flops = analysis_.value().flops,
            .singular_row = r.exactly_singular ? r.singular_row : std::nullopt,
            .least_pivot = r.least_pivot,
            .least_pivot_row = r.least_pivot_row,
            .negative_pivots = r.negative_pivots};
}

template <scalar T>
std::optional<matrix_inertia> exact_factors<T>::inertia() {
    const factorization_report& r = factors_.value().report();
    if (!r.hermitian || r.kind == factorization_kind::lu) return {};
    return factors_.value().inertia();
}

template <scalar T>
triangles<T> exact_factors<T>::export_triangles() {
    const triangular_factors<W> f = factors_.value().factors();
    const auto pivot = [&](int64_t step) { return f.upper.values[f.upper.offsets[step]]; };
    return {changed<T>(ctx_, f.lower, [&](int64_t, int64_t j, W value) { return value * pivot(j); }),
            changed<T>(
                ctx_, f.upper,
                [&](int64_t i, int64_t j, W value) { return i == j ? std::nullopt : std::optional(value / pivot(i)); }),
            {ctx_, f.row_order},
            {ctx_, f.column_order}};
}

#define INSTANTIATE_SCALAR(T) template class exact_factors<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)
#define INSTANTIATE(T, I)                           \
    template decltype(analyse<T, I>) analyse<T, I>; \
    template void exact_factors<T>::take<I>(const sorted_matrix<T, I>&);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::precond::lu
