#include "trivet/solve.hpp"

#include "api/callable.hpp"
#include "krylov/matrix_solver.hpp"
#include "krylov/options.hpp"
#include "matrix/rounding.hpp"

namespace trivet {
namespace {

using solvers::check_shape;
using solvers::matrix_solver;
using std::int64_t;

}  // namespace

template <scalar T, sparse_index I>
struct solver<T, I>::state {
    state(const context& on, csr_view<const T, I> a, solve_options options, linear_operator<T> given,
          basic_preconditioner<T>* m)
        : ctx(on),
          function(std::move(given), a.rows),
          work(on, a, std::move(options), m ? m : function.or_null(), ownership::copy, 1) {
        ctx.synchronize();
    }

    context ctx;
    callable<T> function;
    matrix_solver<T, I> work;
};

template <scalar T, sparse_index I>
solver<T, I>::solver(const context& ctx, csr_view<const T, I> a, solve_options options, linear_operator<T> m)
    : state_(new state(ctx, a, std::move(options), std::move(m), nullptr)) {}

template <scalar T, sparse_index I>
solver<T, I>::solver(const context& ctx, csr_view<const T, I> a, solve_options options, basic_preconditioner<T>& m)
    : state_(new state(ctx, a, std::move(options), {}, &m)) {}

template <scalar T, sparse_index I>
solver<T, I>::solver(solver&&) noexcept = default;
template <scalar T, sparse_index I>
solver<T, I>& solver<T, I>::operator=(solver&&) noexcept = default;
template <scalar T, sparse_index I>
solver<T, I>::~solver() = default;

template <scalar T, sparse_index I>
void solver<T, I>::update(vector_view<const T> values) {
    state_->work.update(values);
    state_->ctx.synchronize();
}

template <scalar T, sparse_index I>
void solver<T, I>::set_rtol(std::optional<double> rtol) {
    state_->work.set_rtol(rtol);
}

template <scalar T, sparse_index I>
void solver<T, I>::set_use_guess(bool use_guess) {
    state_->work.set_use_guess(use_guess);
}

template <scalar T, sparse_index I>
solve_result solver<T, I>::solve(vector_view<const T> b, vector_view<T> x) {
    return state_->work.solve(b, x);
}

template <scalar T, sparse_index I>
std::vector<solve_result> solver<T, I>::solve_columns(matrix_view<const T> b, matrix_view<T> x, bool adjoint) {
    return (adjoint ? state_->work.adjoint() : state_->work).solve_columns(b, x);
}

template <scalar T, sparse_index I>
std::vector<solve_result> solve_columns(const context& ctx, csr_view<const T, I> a, in_matrix<T> b,
                                        in<matrix_view<T>> x, const solve_options& options,
                                        in<basic_preconditioner<T>>* m) {
    const auto solves = static_cast<double>(std::max<int64_t>(b.cols, 1));
    return matrix_solver<T, I>(ctx, a, options, m, ownership::borrow, solves).solve_columns(b, x);
}

template <scalar T, sparse_index I>
solve_result solve(const context& ctx, csr_view<const T, I> a, in_vector<T> b, in<vector_view<T>> x,
                   const solve_options& options, const in<linear_operator<T>>& m) {
    callable<T> function(m, a.rows);
    return matrix_solver<T, I>(ctx, a, options, function.or_null(), ownership::borrow, 1).solve(b, x);
}

template <scalar T, sparse_index I>
solve_result solve(const context& ctx, csr_view<const T, I> a, in_vector<T> b, in<vector_view<T>> x,
                   const solve_options& options, in<basic_preconditioner<T>>& m) {
    return matrix_solver<T, I>(ctx, a, options, &m, ownership::borrow, 1).solve(b, x);
}

template <scalar T>
solve_result solve(const context& ctx, basic_operator<T>& a, in_vector<T> b, in<vector_view<T>> x,
                   const solve_options& options, in<basic_preconditioner<T>>* m) {
    const int64_t rows = a.rows();
    require(rows >= 0, "solve", "A has {} rows", rows);
    check_shape<T>("A", a, rows);
    if (m) check_shape<T>("M", *m, rows);
    check_vector("solve", "b", b, rows, "rows");
    check_vector("solve", "x", x, rows, "columns");
    solvers::check_options(options, m != nullptr, false);
    precond::operator_system<T> system(ctx, a);
    system.m = for_own_solvers<T>(m);
    const auto meter = solvers::meter_of(ctx, a, options.check_scaled_residual);
    std::optional<solvers::null_space<T>> given;
    solvers::null_space<T>* null =
        options.nullspace.index() > 0 ? &given.emplace(ctx, rows, options.nullspace) : nullptr;
    solvers::error_estimator<T> estimator({*meter, null, null, null ? null->check(*meter) : 0});
    const preconditioner_report report = m ? m->report() : preconditioner_report{};
    solvers::chooser choice(options, m ? solvers::callers_preconditioner(m->properties()) : std::nullopt);
    solvers::iteration<T> work(estimator, b, x, options);
    const solve_stop reason = work.run([&] { return work.introduce(&system, choice, report, true); }, &choice);
    return work.finish(reason, choice.current(), report);
}

template <scalar T>
solve_result solve(const context& ctx, const in<linear_operator<T>>& a, in_vector<T> b, vector_view<T> x,
                   const solve_options& options, const in<linear_operator<T>>& m) {
    require(bool(a), "solve", "A is an empty callable");
    require(b.size >= 0, "solve", "b has {} entries", b.size);
    callable<T> product(std::cref(a), b.size), inverse(std::cref(m), b.size);
    return solve<T>(ctx, product, b, x, options, m ? &inverse : nullptr);
}

#define INSTANTIATE_OPERATOR(T)                                                                             \
    template solve_result solve<T>(const context&, const linear_operator<T>&, in_vector<T>, vector_view<T>, \
                                   const solve_options&, const linear_operator<T>&);                        \
    template solve_result solve<T>(const context&, basic_operator<T>&, in_vector<T>, vector_view<T>,        \
                                   const solve_options&, basic_preconditioner<T>*);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_OPERATOR)
#define INSTANTIATE(T, I)                                                                                 \
    template decltype(solve_columns<T, I>) solve_columns<T, I>;                                           \
    template class solver<T, I>;                                                                          \
    template solve_result solve<T, I>(const context&, csr_view<const T, I>, in_vector<T>, vector_view<T>, \
                                      const solve_options&, const linear_operator<T>&);                   \
    template solve_result solve<T, I>(const context&, csr_view<const T, I>, in_vector<T>, vector_view<T>, \
                                      const solve_options&, basic_preconditioner<T>&);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
