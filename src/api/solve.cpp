#include "trivet/solve.hpp"

#include "krylov/choice.hpp"
#include "krylov/driver.hpp"
#include "krylov/notes.hpp"
#include "krylov/options.hpp"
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

/// A function as an operator or a preconditioner. An empty one is neither.
template <class T>
class callable final : public basic_preconditioner<T> {
public:
    callable(linear_operator<T> function, int64_t rows) : function_(std::move(function)), rows_(rows) {}

    callable* or_null() { return function_ ? this : nullptr; }
    int64_t rows() const override { return rows_; }
    void apply(vector_view<const T> x, vector_view<T> y) override { function_(x, y); }

private:
    linear_operator<T> function_;
    int64_t rows_;
};

template <class T>
void check_shape(const char* name, const basic_operator<T>& map, int64_t rows) {
    require(map.rows() == rows && map.cols() == rows, "solve", "{} is {} x {}, but must be {} x {}", name, map.rows(),
            map.cols(), rows, rows);
}

/// Runs one strategy, after saying what a person should know of it.
template <class T>
solve_stop attempt(solvers::iteration<T>& work, precond::linear_system<T>& system, const solve_strategy& s,
                   const preconditioner_report& report, bool hermitian, bool impatient) {
    for (std::string& note : solvers::notes_on(s, report)) work.note_once(std::move(note));
    const auto misfit =
        solvers::note_on_misfit(s, hermitian, system.m ? system.m->properties() : preconditioner_properties{});
    if (misfit) work.note_once(*misfit);
    return report.usable ? work.run(system, s.method, impatient || misfit) : solve_stop::bad_pivot;
}

/// Tries plan[current] and those after it, until one ends for a reason that another method would not change.
template <class T, class Try>
solve_stop try_in_turn(solvers::iteration<T>& work, const std::vector<solve_strategy>& plan, std::size_t& current,
                       Try try_one) {
    for (; !work.converged(); ++current) {
        // A last resort gets no more patience than the others, unless the caller named its method.
        const bool last = current + 1 == plan.size();
        const solve_stop stop = try_one(!last || plan.front().method != plan.back().method);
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
    /// The caller's, or null.
    basic_preconditioner<T>* m;
    sorted_matrix<T, I> a;
    core::matrix_survey survey = solvers::survey("solve", a);
    std::optional<core::colouring> colouring = {};
    std::vector<solve_strategy> plan = {};
    std::size_t current = 0;
    /// What `system` was made for. The method plays no part.
    solve_strategy made = {};
    std::unique_ptr<precond::matrix_system<T>> system = {};
    preconditioner_report report = {};
    /// What `m` points to, if the caller gave a function.
    std::unique_ptr<callable<T>> function = {};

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
        ctx.synchronize();
    }

    void prepare(bool new_values) {
        solve_strategy wanted = plan[current];
        wanted.method = krylov::automatic;
        if (!system || wanted != made) {
            system.reset();
            system = precond::make_system<T, I>({a, wanted, solvers::preconditioner_options_of(options, wanted),
                                                 wanted.order == ordering::multicolour ? &colours() : nullptr});
            system->m = m;
            made = wanted;
        } else if (!new_values) {
            return;
        }
        report = system->refresh(survey.hermitian());
        if (m) report = m->report();
        report.factors.missing_diagonal = a.missing_diagonal();
        if (report.factors.bad_pivot && system->numbers.order)
            report.factors.bad_pivot = detail::read_value(ctx, system->numbers.order + *report.factors.bad_pivot);
    }

    void residual(const V* b, const V* x, V* r) const {
        copy_values(ctx, vector_view(b, a.rows()), vector_view(r, a.rows()));
        spmv(ctx, op::none, -1, a.view(), {reinterpret_cast<const T*>(x), a.rows()}, 1,
             {reinterpret_cast<T*>(r), a.rows()});
    }

    solve_stop try_current(solvers::iteration<T>& work, bool impatient) {
        const solve_strategy& s = plan[current];
        prepare(false);
        if (options.strategy.order == ordering::multicolour && s.order == ordering::natural)
            work.note_once(
                fmt::format("{} colours are too few for A, so the order is the natural one", core::most_colours));
        return attempt(work, *system, s, report, survey.hermitian(), impatient);
    }

    static std::unique_ptr<state> make(const context& ctx, csr_view<const T, I> a, solve_options options,
                                       basic_preconditioner<T>* m) {
        check_square("solve", a);
        if (m) check_shape("M", *m, a.rows);
        solvers::check_options(options, m != nullptr, true);
        std::unique_ptr<state> made(new state{ctx, std::move(options), m, {ctx, a}});
        made->choose();
        return made;
    }
};

template <scalar T, sparse_index I>
solver<T, I>::solver(const context& ctx, csr_view<const T, I> a, solve_options options, linear_operator<T> m) {
    auto function = std::make_unique<callable<T>>(std::move(m), a.rows);
    state_ = state::make(ctx, a, std::move(options), function->or_null());
    state_->function = std::move(function);
}

template <scalar T, sparse_index I>
solver<T, I>::solver(const context& ctx, csr_view<const T, I> a, solve_options options, basic_preconditioner<T>& m)
    : state_(state::make(ctx, a, std::move(options), &m)) {}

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
    if (s.m) s.m->update(values);
    s.choose();
}

template <scalar T, sparse_index I>
solve_result solver<T, I>::solve(vector_view<const T> b, vector_view<T> x) {
    state& s = *state_;
    check_vector("solve", "b", b, s.a.rows(), "rows");
    check_vector("solve", "x", x, s.a.rows(), "columns");
    solvers::iteration<T> work(
        s.ctx, [&](auto... vectors) { s.residual(vectors...); }, b, x, s.options);
    const solve_stop stop =
        try_in_turn(work, s.plan, s.current, [&](bool impatient) { return s.try_current(work, impatient); });
    solve_strategy used = s.plan[s.current];
    if (s.report.factors.sweeps_diverge) used.form = factor_form::substitution;
    // The next solve starts with what worked, if anything did.
    if (stop != solve_stop::converged) s.current = 0;
    return work.finish(stop, used, s.report);
}

template <scalar T>
solve_result solve(const context& ctx, basic_operator<T>& a, in_vector<T> b, in<vector_view<T>> x,
                   const solve_options& options, in<basic_preconditioner<T>>* m) {
    using V = core::native<T>;
    const int64_t rows = a.rows();
    require(rows >= 0, "solve", "A has {} rows", rows);
    check_shape("A", a, rows);
    if (m) check_shape("M", *m, rows);
    check_vector("solve", "b", b, rows, "rows");
    check_vector("solve", "x", x, rows, "columns");
    solvers::check_options(options, m != nullptr, false);
    precond::operator_system<T> system(ctx, a);
    system.m = m;
    const auto residual = [&](const V* right, const V* guess, V* r) {
        const vector_view out(reinterpret_cast<T*>(r), rows);
        system.multiply(guess, r, {});
        update_vector<T>(ctx, core::update_kind::scale, -1, {}, out);
        update_vector<T>(ctx, core::update_kind::axpy, 1, {reinterpret_cast<const T*>(right), rows}, out);
    };
    solvers::iteration<T> work(ctx, residual, b, x, options);
    const auto plan = solvers::strategies(options, m != nullptr, nullptr);
    const preconditioner_report report = m ? m->report() : preconditioner_report{};
    std::size_t current = 0;
    const solve_stop stop = try_in_turn(work, plan, current, [&](bool impatient) {
        return attempt(work, system, plan[current], report, true, impatient);
    });
    return work.finish(stop, plan[current], report);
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
#define INSTANTIATE(T, I) template class solver<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
