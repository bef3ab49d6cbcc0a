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

/// A stored matrix, the strategies for it, and the system of the present one.
template <class T, class I>
class matrix_solver {
public:
    /// `m` is the caller's, or null.
    matrix_solver(const context& ctx, csr_view<const T, I> a, solve_options options, basic_preconditioner<T>* m,
                  ownership how)
        : ctx_(ctx), options_(checked(a, std::move(options), m)), m_(m), a_(ctx, a, {}, how) {
        choose("solve");
        prepare();
        // These are the caller's arrays.
        options_.amg.coordinates = options_.amg.near_nullspace = {};
    }

    void update(vector_view<const T> values) {
        check_vector("solver::update", "values", values, a_.given_entries(), "entries");
        if (!std::isfinite(norm2(ctx_, values)))
            fail(errc::invalid_input, "solver::update", "the values hold NaN or Inf");
        plan_.clear();
        refreshed_ = false;
        a_.assign(values);
        if (m_) m_->update(values);
        choose("solver::update");
        prepare();
    }

    solve_result solve(vector_view<const T> b, vector_view<T> x) {
        check_vector("solve", "b", b, a_.rows(), "rows");
        check_vector("solve", "x", x, a_.rows(), "columns");
        require(!plan_.empty(), "solve", "the last update failed; call update again");
        const auto meter = solvers::meter_of(ctx_, a_.view());
        solvers::iteration<T> work(ctx_, *meter, b, x, options_);
        const solve_stop stop =
            try_in_turn(work, plan_, current_, [&](bool impatient) { return try_current(work, impatient); });
        solve_strategy used = plan_[current_];
        if (report_.factors.sweeps_diverge) used.form = factor_form::substitution;
        // The next solve starts with what worked, if anything did.
        if (stop != solve_stop::converged) current_ = 0;
        return work.finish(stop, used, report_);
    }

private:
    static solve_options checked(csr_view<const T, I> a, solve_options options, basic_preconditioner<T>* m) {
        check_square("solve", a);
        if (m) check_shape("M", *m, a.rows);
        solvers::check_options(options, m != nullptr, true);
        if (solvers::has_amg_arrays(options)) options.strategy.precond = preconditioner::amg;
        return options;
    }

    const core::colouring& colours() {
        if (!colouring_) colouring_ = solvers::colour_graph<I>(ctx_, a_.pattern(), survey_.symmetric_pattern());
        return *colouring_;
    }

    void choose(std::string_view routine) {
        survey_ = solvers::survey(routine, a_);
        const solvers::matrix_facts facts{a_.rows(), survey_, ctx_.is_gpu(),
                                          [this] { return a_.rows() > 0 ? colours().colours() : -1; }};
        plan_ = solvers::strategies(options_, m_ != nullptr, &facts);
        current_ = 0;
    }

    /// If this throws there is no system, and the next solve makes one.
    void prepare() {
        solve_strategy wanted = plan_[current_];
        wanted.method = krylov::automatic;
        if (wanted != made_) system_.reset();
        if (a_.rows() == 0 || (system_ && refreshed_)) return;
        std::unique_ptr<precond::matrix_system<T>> system = std::move(system_);
        if (!system) {
            system = precond::make_system<T, I>({a_, wanted, solvers::preconditioner_options_of(options_, wanted),
                                                 wanted.order == ordering::multicolour ? &colours() : nullptr});
            system->m = m_;
            made_ = wanted;
        }
        report_ = system->refresh(survey_.hermitian());
        if (m_) report_ = m_->report();
        report_.factors.missing_diagonal = a_.missing_diagonal();
        if (report_.factors.bad_pivot && system->numbers.order)
            report_.factors.bad_pivot = detail::read_value(ctx_, system->numbers.order + *report_.factors.bad_pivot);
        system_ = std::move(system);
        refreshed_ = true;
    }

    solve_stop try_current(solvers::iteration<T>& work, bool impatient) {
        const solve_strategy& s = plan_[current_];
        prepare();
        if (options_.strategy.order == ordering::multicolour && s.order == ordering::natural)
            work.note_once(
                fmt::format("{} colours are too few for A, so the order is the natural one", core::most_colours));
        return attempt(work, *system_, s, report_, survey_.hermitian(), impatient);
    }

    context ctx_;
    solve_options options_;
    basic_preconditioner<T>* m_;
    sorted_matrix<T, I> a_;
    core::matrix_survey survey_{};
    std::optional<core::colouring> colouring_;
    /// Empty after an update that failed halfway.
    std::vector<solve_strategy> plan_;
    std::size_t current_ = 0;
    /// What `system_` was made for. The method plays no part.
    solve_strategy made_;
    std::unique_ptr<precond::matrix_system<T>> system_;
    /// Whether that has the present values.
    bool refreshed_ = false;
    preconditioner_report report_;
};

}  // namespace

template <scalar T, sparse_index I>
struct solver<T, I>::state {
    state(const context& on, csr_view<const T, I> a, solve_options options, linear_operator<T> given,
          basic_preconditioner<T>* m)
        : ctx(on),
          function(std::move(given), a.rows),
          work(on, a, std::move(options), m ? m : function.or_null(), ownership::copy) {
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
solve_result solver<T, I>::solve(vector_view<const T> b, vector_view<T> x) {
    return state_->work.solve(b, x);
}

template <scalar T, sparse_index I>
solve_result solve(const context& ctx, csr_view<const T, I> a, in_vector<T> b, in<vector_view<T>> x,
                   const solve_options& options, const in<linear_operator<T>>& m) {
    callable<T> function(m, a.rows);
    return matrix_solver<T, I>(ctx, a, options, function.or_null(), ownership::borrow).solve(b, x);
}

template <scalar T, sparse_index I>
solve_result solve(const context& ctx, csr_view<const T, I> a, in_vector<T> b, in<vector_view<T>> x,
                   const solve_options& options, in<basic_preconditioner<T>>& m) {
    return matrix_solver<T, I>(ctx, a, options, &m, ownership::borrow).solve(b, x);
}

template <scalar T>
solve_result solve(const context& ctx, basic_operator<T>& a, in_vector<T> b, in<vector_view<T>> x,
                   const solve_options& options, in<basic_preconditioner<T>>* m) {
    const int64_t rows = a.rows();
    require(rows >= 0, "solve", "A has {} rows", rows);
    check_shape("A", a, rows);
    if (m) check_shape("M", *m, rows);
    check_vector("solve", "b", b, rows, "rows");
    check_vector("solve", "x", x, rows, "columns");
    solvers::check_options(options, m != nullptr, false);
    precond::operator_system<T> system(ctx, a);
    system.m = m;
    const auto meter = solvers::meter_of(ctx, a);
    solvers::iteration<T> work(ctx, *meter, b, x, options);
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
#define INSTANTIATE(T, I)                                                                                 \
    template class solver<T, I>;                                                                          \
    template solve_result solve<T, I>(const context&, csr_view<const T, I>, in_vector<T>, vector_view<T>, \
                                      const solve_options&, const linear_operator<T>&);                   \
    template solve_result solve<T, I>(const context&, csr_view<const T, I>, in_vector<T>, vector_view<T>, \
                                      const solve_options&, basic_preconditioner<T>&);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
