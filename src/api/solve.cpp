#include "trivet/solve.hpp"

#include "krylov/choice.hpp"
#include "krylov/driver.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/survey.hpp"
#include "matrix/vector.hpp"
#include "precond/registry.hpp"
#include "runtime/device.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/spmv.hpp"

namespace trivet {
namespace {

using std::int64_t;

template <class T, class V = core::native<T>>
std::function<void(const V*, V*)> on_pointers(const linear_operator<T>& apply, int64_t size) {
    if (!apply) return {};
    return [&apply, size](const V* x, V* y) {
        apply({reinterpret_cast<const T*>(x), size}, {reinterpret_cast<T*>(y), size});
    };
}

/// Tries plan[current] and those after it, until one ends for a reason that another method would not change.
template <class T, class Try>
solve_stop try_in_turn(solvers::iteration<T>& work, const std::vector<solve_strategy>& plan, std::size_t& current,
                       Try attempt) {
    for (; !work.converged(); ++current) {
        // A last resort gets no more patience than the others, unless the caller named its method.
        const bool last = current + 1 == plan.size();
        const solve_stop stop = attempt(!last || plan.front().method != plan.back().method);
        if (last || stop == solve_stop::converged || stop == solve_stop::limit || stop == solve_stop::cancelled ||
            work.at_floor())
            return stop;
        work.note(solvers::note_on_change(plan[current], stop, plan[current + 1]));
    }
    return solve_stop::converged;
}

}  // namespace

template <scalar T, sparse_index I>
struct solver<T, I>::state {
    using V = core::native<T>;

    context ctx;
    solve_options options;
    linear_operator<T> m;
    sorted_matrix<T, I> a;
    core::matrix_survey survey = solvers::survey("solve", a);
    std::optional<core::colouring> colouring = {};
    std::vector<solve_strategy> plan = {};
    std::size_t current = 0;
    /// What `system` was made for. The method plays no part.
    solve_strategy made = {};
    std::unique_ptr<solvers::matrix_system<V>> system = {};
    factor_report report = {};

    const core::colouring& colours() {
        if (!colouring) colouring = solvers::colour_graph<I>(ctx, a.pattern(), survey.symmetric_pattern());
        return *colouring;
    }

    void choose() {
        const solvers::matrix_facts facts{a.rows(), survey, ctx.is_gpu(),
                                          [this] { return a.rows() > 0 ? colours().colours() : -1; }};
        plan = solvers::strategies(options, bool(m), &facts);
        current = 0;
        if (a.rows() > 0) prepare(true);
    }

    void prepare(bool new_values) {
        solve_strategy wanted = plan[current];
        wanted.method = krylov::automatic;
        if (!system || wanted != made) {
            system.reset();
            const solvers::system_recipe<T, I> recipe{a, wanted, options,
                                                      wanted.order == ordering::multicolour ? &colours() : nullptr};
            const bool split = wanted.precond == preconditioner::jacobi || wanted.form == factor_form::eisenstat;
            system = split ? solvers::make_split_system(recipe) : solvers::make_product_system(recipe);
            if (m) system->precondition = on_pointers(m, a.rows());
            made = wanted;
        } else if (!new_values) {
            return;
        }
        report = system->refresh(survey.hermitian());
        report.missing_diagonal = a.missing_diagonal();
        if (report.bad_pivot && system->numbers.order)
            report.bad_pivot = detail::read_value(ctx, system->numbers.order + *report.bad_pivot);
    }

    void residual(const V* b, const V* x, V* r) const {
        copy_values(ctx, vector_view(b, a.rows()), vector_view(r, a.rows()));
        spmv(ctx, op::none, -1, a.view(), {reinterpret_cast<const T*>(x), a.rows()}, 1,
             {reinterpret_cast<T*>(r), a.rows()});
    }

    solve_stop attempt(solvers::iteration<T>& work, bool impatient, std::vector<std::string>& said) {
        const solve_strategy& s = plan[current];
        prepare(false);
        std::vector<std::string> notes = solvers::notes_on(s, report);
        const bool unsuited = !survey.hermitian() && (s.method == krylov::cg || s.precond == preconditioner::ic0);
        if (unsuited) notes.emplace_back("A is not symmetric or Hermitian, as cg and ic0 need");
        if (options.strategy.order == ordering::multicolour && s.order == ordering::natural)
            notes.push_back(
                fmt::format("{} colours are too few for A, so the order is the natural one", core::most_colours));
        for (std::string& note : notes)
            if (std::ranges::count(said, note) == 0) work.note(said.emplace_back(std::move(note)));
        if (!report.usable) return solve_stop::bad_pivot;
        return work.run(*system, s.method, impatient || unsuited);
    }
};

template <scalar T, sparse_index I>
solver<T, I>::solver(const context& ctx, csr_view<const T, I> a, solve_options options, linear_operator<T> m) {
    check_square("solve", a);
    solvers::check_options(options, bool(m), true);
    state_.reset(new state{ctx, std::move(options), std::move(m), {ctx, a}});
    state_->choose();
    ctx.synchronize();
}

template <scalar T, sparse_index I>
solver<T, I>::solver(solver&&) noexcept = default;
template <scalar T, sparse_index I>
solver<T, I>& solver<T, I>::operator=(solver&&) noexcept = default;
template <scalar T, sparse_index I>
solver<T, I>::~solver() = default;

template <scalar T, sparse_index I>
void solver<T, I>::update(vector_view<const T> values) {
    state& s = *state_;
    check_vector("solver::update", "values", values, s.a.given_entries(), "entries");
    if (!std::isfinite(norm2(s.ctx, values))) fail(errc::invalid_input, "solver::update", "the values hold NaN or Inf");
    s.a.assign(values);
    s.survey = solvers::survey("solver::update", s.a);
    s.choose();
    s.ctx.synchronize();
}

template <scalar T, sparse_index I>
solve_result solver<T, I>::solve(vector_view<const T> b, vector_view<T> x) {
    state& s = *state_;
    check_vector("solve", "b", b, s.a.rows(), "rows");
    check_vector("solve", "x", x, s.a.rows(), "columns");
    solvers::iteration<T> work(
        s.ctx, [&](auto... vectors) { s.residual(vectors...); }, b, x, s.options);
    std::vector<std::string> said;
    const solve_stop stop =
        try_in_turn(work, s.plan, s.current, [&](bool impatient) { return s.attempt(work, impatient, said); });
    solve_strategy used = s.plan[s.current];
    if (s.report.sweeps_diverge) used.form = factor_form::substitution;
    // The next solve starts with what worked, if anything did.
    if (stop != solve_stop::converged) s.current = 0;
    return work.finish(stop, used, s.report);
}

template <scalar T>
solve_result solve(const context& ctx, const in<linear_operator<T>>& a, in_vector<T> b, vector_view<T> x,
                   const solve_options& options, const in<linear_operator<T>>& m) {
    using V = core::native<T>;
    require(bool(a), "solve", "A is an empty callable");
    require(b.size >= 0, "solve", "b has {} entries", b.size);
    check_vector("solve", "b", b, b.size, "rows");
    check_vector("solve", "x", x, b.size, "columns");
    solvers::check_options(options, bool(m), false);
    const auto multiply = on_pointers(a, b.size);
    solvers::callable_system<V> system(ctx, b.size, multiply);
    system.precondition = on_pointers(m, b.size);
    const auto residual = [&](const V* right, const V* guess, V* r) {
        const vector_view out(reinterpret_cast<T*>(r), b.size);
        multiply(guess, r);
        update_vector<T>(ctx, core::update_kind::scale, -1, {}, out);
        update_vector<T>(ctx, core::update_kind::axpy, 1, {reinterpret_cast<const T*>(right), b.size}, out);
    };
    solvers::iteration<T> work(ctx, residual, b, x, options);
    const auto plan = solvers::strategies(options, bool(m), nullptr);
    std::size_t current = 0;
    const solve_stop stop = try_in_turn(
        work, plan, current, [&](bool impatient) { return work.run(system, plan[current].method, impatient); });
    return work.finish(stop, plan[current], {});
}

#define INSTANTIATE_OPERATOR(T)                                                                             \
    template solve_result solve<T>(const context&, const linear_operator<T>&, in_vector<T>, vector_view<T>, \
                                   const solve_options&, const linear_operator<T>&);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_OPERATOR)
#define INSTANTIATE(T, I) template class solver<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
