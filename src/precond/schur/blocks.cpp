#include "precond/schur/blocks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/schur/schur_steps.hpp"
#include "matrix/rounding.hpp"
#include "matrix/survey.hpp"
#include "matrix/team_runner.hpp"
#include "precond/registry.hpp"

namespace trivet::precond::schur {

using core::to_native;
using std::int32_t;
using std::int64_t;

template <scalar T>
template <sparse_index I>
block<T>::block(const context& ctx, core::pattern<I> a, const fields& split, core::row_range rows,
                core::row_range columns)
    : matrix_{rows.size(), columns.size(), buffer<int32_t>(ctx, rows.size() + 1), buffer<int32_t>(ctx), buffer<T>(ctx)},
      sources_(ctx) {
    const core::team_work work = rows_of(rows.size(), a.nnz * rows.size() / a.rows);
    core::schur::select_block<I> step{a,
                                      split.numbers(),
                                      static_cast<int32_t>(rows.first),
                                      static_cast<int32_t>(columns.first),
                                      static_cast<int32_t>(columns.end),
                                      matrix_.offsets.data()};
    run_rows(ctx, work, step);
    const int64_t entries = lengths_to_offsets(matrix_.offsets).entries;
    matrix_.indices = buffer<int32_t>(ctx, entries);
    matrix_.values = buffer<T>(ctx, entries);
    sources_ = buffer<int32_t>(ctx, entries);
    step.columns = matrix_.indices.data();
    step.sources = sources_.data();
    if (entries > 0) run_rows(ctx, work, step);
}

template <scalar T>
void block<T>::take(vector_view<const T> values) {
    run(sources_.context(), sources_.size(),
        core::gather_values<core::native<T>, int32_t>{to_native(values), sources_.data(),
                                                      to_native(matrix_.values.data())});
    for (auto* plan : {&forward_, &adjoint_})
        if (*plan) (*plan)->update(matrix_.values);
}

template <scalar T>
void block<T>::multiply(vector_view<const T> x, vector_view<T> y, bool adjoint, T alpha, T beta) {
    std::optional<spmv_plan<T>>& plan = adjoint ? adjoint_ : forward_;
    if (!plan) plan.emplace(sources_.context(), cview(), adjoint ? op::conjugate_transpose : op::none);
    plan->multiply(x, y, alpha, beta);
}

template <scalar T>
void block_inverse<T>::take(const sorted_matrix<T, int32_t>& a, std::optional<bool> hermitian) {
    if (m_) {
        m_->update({a.view().values, a.view().nnz});
    } else {
        m_ = make<T, int32_t>(
            {a.ctx(), options_.precond, a.view(), {options_.factors, options_.amg, options_.lu}, &a, hermitian});
    }
    const preconditioner_report found = report();
    if (found.usable) return;
    if (const auto row = found.factors.bad_pivot)
        throw unsuitable(
            fmt::format("on {}, {} met a bad pivot in the block's row {}", name_, name_of(options_.precond), *row + 1));
    throw unsuitable(fmt::to_string(fmt::join(found.notes, "; ")));
}

template <scalar T>
void block_inverse<T>::apply(vector_view<const T> x, vector_view<T> y, bool adjoint) {
    if (auto* rounding = dynamic_cast<may_round*>(m_.get())) rounding->rounding_allowed = rounding_allowed_;
    adjoint ? m_->apply_adjoint(x, y) : m_->apply(x, y);
}

template <scalar T>
preconditioner_report block_inverse<T>::report() const {
    preconditioner_report found = m_ ? m_->report() : preconditioner_report{};
    for (std::string& note : found.notes) note = fmt::format("on {}, {}", name_, note);
    return found;
}

template <scalar T>
template <sparse_index I>
saddle_point<T>::saddle_point(const context& ctx, core::pattern<I> a, fields found, const block_options& options,
                              const bool& rounding_allowed)
    : ctx(ctx),
      split(std::move(found)),
      f(ctx, a, split, {0, split.first}, {0, split.first}),
      g(ctx, a, split, {0, split.first}, {split.first, a.rows}),
      bottom(ctx, a, split, {split.first, a.rows}, {0, a.rows}),
      f_inverse("the first block", options, rounding_allowed),
      f_diagonal(ctx),
      u(ctx, a.rows),
      v(ctx, a.rows),
      sorted_f_(ctx, f.cview(), {}, ownership::borrow) {}

template <scalar T>
void saddle_point<T>::take(vector_view<const T> values, bool whole_is_hermitian) {
    for (block<T>* each : {&f, &g, &bottom}) each->take(values);
    f_diagonal = diagonal_of(f.cview(), 0, "is in the first field, but has a zero on the diagonal");
    f_is_hermitian = whole_is_hermitian || solvers::survey("schur", sorted_f_).hermitian();
    f_inverse.take(sorted_f_, f_is_hermitian);
}

template <scalar T>
void saddle_point<T>::multiply_by_complement(vector_view<const T> p, vector_view<T> y) {
    g.multiply(p, first_of(v));
    f_inverse.apply(first_of(v), first_of(u));
    run(ctx, p.size,
        core::schur::weigh<core::native<T>>{
            .d = nullptr, .x = to_native(p.data), .y = to_native(second_of(u).data), .factor = -1});
    bottom.multiply(u, y);
}

template <scalar T>
buffer<T> saddle_point<T>::diagonal_of(view<T> a, int64_t first, std::string_view fault) const {
    buffer<T> diagonal(ctx, a.rows);
    first_rows bad(ctx);
    run_rows(ctx, rows_of(a.rows, a.nnz),
             core::schur::take_diagonal<core::native<T>>{to_native(a), to_native(diagonal.data()), bad.place()});
    if (const auto row = bad.get())
        throw unsuitable(
            fmt::format("row {} {}", detail::read_value(ctx, split.order.data() + first + *row) + 1, fault));
    return diagonal;
}

#define INSTANTIATE_SCALAR(T)        \
    template class block<T>;         \
    template class block_inverse<T>; \
    template class saddle_point<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)
#define INSTANTIATE(T, I) \
    template saddle_point<T>::saddle_point(const context&, core::pattern<I>, fields, const block_options&, const bool&);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::precond::schur
