#include "krylov/matrix_solver.hpp"

#include "krylov/options.hpp"
#include "krylov/stack.hpp"
#include "krylov/turns.hpp"
#include "matrix/blocks.hpp"
#include "matrix/survey.hpp"
#include "matrix/vector.hpp"
#include "precond/lu/host_matrix.hpp"
#include "precond/registry.hpp"
#include "runtime/device.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

template <class T>
constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();

template <class T, class I>
solve_options checked(csr_view<const T, I> a, solve_options options, basic_preconditioner<T>* m) {
    check_square("solve", a);
    if (m) check_shape<T>("M", *m, a.rows);
    check_options(options, m != nullptr, true);
    if (has_amg_arrays(options)) options.strategy.precond = preconditioner::amg;
    return options;
}

template <class T>
class adjoint_of final : public basic_preconditioner<T> {
public:
    explicit adjoint_of(basic_preconditioner<T>& m) : m_(m) {}

    int64_t rows() const override { return m_.rows(); }
    void apply(vector_view<const T> x, vector_view<T> y) override { m_.apply_adjoint(x, y); }
    preconditioner_properties properties() const override { return m_.properties(); }
    preconditioner_report report() const override { return m_.report(); }

private:
    basic_preconditioner<T>& m_;
};

bool is_about_size(const error& e) { return e.code() == errc::out_of_memory || e.code() == errc::too_large; }

}  // namespace

template <scalar T, sparse_index I>
matrix_solver<T, I>::matrix_solver(const context& ctx, csr_view<const T, I> a, solve_options options,
                                   basic_preconditioner<T>* m, ownership how, double solves)
    : ctx_(ctx), options_(checked(a, std::move(options), m)), m_(m), a_(ctx, a, {}, how) {
    if (options_.nullspace.index() > 0) right_null_.emplace(ctx, a.rows, options_.nullspace);
    choose("solve", solves);
    // These are the caller's arrays.
    options_.amg.coordinates = options_.amg.near_nullspace = options_.nullspace = {};
}

template <scalar T, sparse_index I>
matrix_solver<T, I>::~matrix_solver() = default;

template <scalar T, sparse_index I>
void matrix_solver<T, I>::update(vector_view<const T> values) {
    check_vector("solver::update", "values", values, a_.given_entries(), "entries");
    if (!std::isfinite(norm2(ctx_, values))) fail(errc::invalid_input, "solver::update", "the values hold NaN or Inf");
    const std::optional<chooser> earlier = std::exchange(choice_, std::nullopt);
    refreshed_ = false;
    adjoint_.reset();
    a_.assign(values);
    if (m_) m_->update(values);
    choose("solver::update", static_cast<double>(std::max<int64_t>(1, std::exchange(solves_, 0))), earlier);
}

template <scalar T, sparse_index I>
const core::colouring& matrix_solver<T, I>::colours() {
    if (!colouring_) colouring_ = colour_graph<I>(ctx_, a_.pattern(), survey_.symmetric_pattern());
    return *colouring_;
}

template <scalar T, sparse_index I>
std::optional<precond::lu::fill> matrix_solver<T, I>::fill() {
    namespace lu = precond::lu;
    try {
        if (!analysis_)
            analysis_ = lu::analyse(lu::to_host(a_), options_.lu.order, lu::most_entries(options_.lu, sizeof(T)));
    } catch (const error& e) {
        if (!is_about_size(e)) throw;
    }
    return analysis_;
}

template <scalar T, sparse_index I>
void matrix_solver<T, I>::choose(std::string_view routine, double solves, const std::optional<chooser>& earlier) {
    survey_ = survey(routine, a_);
    if (right_null_) find_left_null_space(*right_null_);
    const matrix_facts facts{a_.rows(),
                             a_.view().nnz,
                             survey_,
                             sizeof(T),
                             epsilon<T>,
                             ctx_.is_gpu(),
                             ctx_.threads(),
                             [this] { return a_.rows() > 0 ? colours().colours() : -1; },
                             [this] { return fill(); }};
    choice_.emplace(options_, m_ ? callers_preconditioner(m_->properties()) : std::nullopt, facts, solves);
    if (earlier) choice_->follow(*earlier);
    prepare_or_decline();
}

template <scalar T, sparse_index I>
csr_matrix<T, I> matrix_solver<T, I>::adjoint_matrix() const {
    csr_matrix<T, I> flipped = csr2csc(ctx_, a_.view());
    copy_values(ctx_, flipped.values.cview(), flipped.values.view(), true);
    return flipped;
}

template <scalar T, sparse_index I>
matrix_solver<T, I>& matrix_solver<T, I>::adjoint() {
    require(choice_.has_value(), "solve", "the last update failed; call update again");
    if (survey_.hermitian()) return *this;
    prepare_or_decline();
    if (adjoint_) return *adjoint_;
    solve_options options = options_;
    if (right_null_) options.nullspace = (left_null_ ? *left_null_ : *right_null_).basis();
    // A preconditioner that is worked into the operator cannot be lent.
    const bool lends = system_ && system_->m && !system_->numbers.order && report_.usable;
    if (lends) {
        adjoint_m_ = std::make_unique<adjoint_of<T>>(*system_->m);
        options.strategy = {choice_->current().precond == preconditioner::lu ? krylov::fgmres
                                                                             : options.strategy.method};
        options.single_precision_factors = false;
    }
    adjoint_ = std::make_unique<matrix_solver>(ctx_, adjoint_matrix().cview(), options,
                                               lends ? adjoint_m_.get() : nullptr, ownership::copy, 1);
    return *adjoint_;
}

/// For any w, and any y with A^H y = A^H w, the difference is a null vector of A^H.
template <scalar T, sparse_index I>
void matrix_solver<T, I>::find_left_null_space(const null_space<T>& right) {
    left_null_.reset();
    right.check(*meter_of(ctx_, a_.view()));
    if (survey_.hermitian()) return;
    const csr_matrix<T, I> adjoint = adjoint_matrix();
    if (!right.stranger(*meter_of(ctx_, adjoint.cview()))) return;

    const int64_t n = a_.rows(), count = right.basis().cols;
    buffer<T> w(ctx_, n * count), y(ctx_, n);
    run(ctx_, w.size(), core::fill_with_noise<core::native<T>>{core::to_native(w.data()), 1});
    const auto length = static_cast<real_of<T>>(4 * std::sqrt(static_cast<double>(n)));
    update_vector<T>(ctx_, core::update_kind::axpy, length, {right.basis().data, w.size()}, w);
    const matrix_view<T> found{w.data(), n, count, n};
    matrix_solver other(ctx_, adjoint.cview(), {.rtol = 100 * epsilon<T>, .lu = options_.lu}, nullptr,
                        ownership::borrow, static_cast<double>(count));
    for (int64_t j = 0; j < count; ++j) {
        spmv<T>(ctx_, op::none, 1, adjoint.cview(), found.column(j), 0, y);
        other.solve(y, y);
        update_vector<T>(ctx_, core::update_kind::axpy, -1, y, found.column(j));
    }
    left_null_.emplace(ctx_, n, matrix_view<const T>(found));
}

/// If this throws there is no system, and the next solve makes one.
template <scalar T, sparse_index I>
void matrix_solver<T, I>::prepare() {
    solve_strategy wanted = choice_.value().current();
    wanted.method = krylov::automatic;
    if (wanted != made_) {
        adjoint_.reset();
        system_.reset();
    }
    if (a_.rows() == 0 || (system_ && refreshed_)) return;
    std::unique_ptr<precond::matrix_system<T>> system = std::move(system_);
    if (!system) {
        system = precond::make_system<T, I>({a_, wanted, preconditioner_options_of(options_, wanted),
                                             wanted.order == ordering::multicolour ? &colours() : nullptr,
                                             analysis_ ? &*analysis_ : nullptr});
        system->m = m_;
        made_ = wanted;
    }
    report_ = system->refresh(survey_.hermitian());
    if (m_) report_ = m_->report();
    report_.factors.missing_diagonal = a_.missing_diagonal();
    if (report_.factors.bad_pivot && system->numbers.order)
        report_.factors.bad_pivot = detail::read_value(ctx_, system->numbers.order + *report_.factors.bad_pivot);
    if (right_null_ && report_.usable && report_.lu.singular_row) report_.notes.clear();
    system_ = std::move(system);
    refreshed_ = true;
}

/// Multigrid and factors with fill that nobody asked for may be too large. That only rules them out.
template <scalar T, sparse_index I>
void matrix_solver<T, I>::prepare_or_decline() {
    try {
        prepare();
    } catch (const error& e) {
        if (!is_about_size(e) || options_.strategy.precond != preconditioner::automatic ||
            !precond::has(choice_.value().current().precond, &precond::entry::takes_blocks))
            throw;
        report_ = {.usable = false, .notes = {e.what()}};
    }
}

template <scalar T, sparse_index I>
solve_stop matrix_solver<T, I>::try_current(iteration<T>& work) {
    chooser& choice = choice_.value();
    const solve_strategy s = choice.current();
    prepare_or_decline();
    if (!system_) {
        work.note_once(report_.notes.front());
        return solve_stop::bad_pivot;
    }
    if (options_.strategy.order == ordering::multicolour && s.order == ordering::natural)
        work.note_once(
            fmt::format("{} colours are too few for A, so the order is the natural one", core::most_colours));
    // Rounding leaves about so much of a pivot that should be zero, in the caller's values and in the elimination.
    const auto n = static_cast<double>(a_.rows());
    const bool exact = s.precond == preconditioner::lu;
    const bool singular =
        exact && (report_.lu.singular_row ||
                  report_.lu.least_pivot < std::max(16 * std::sqrt(n) * epsilon<T>, n * epsilon<double>));
    const solve_stop stop =
        take_turn(work, *system_, choice, report_, survey_.hermitian(), singular && choice.has_last_resort_ahead());
    if (!exact || (stop != solve_stop::stagnation && stop != solve_stop::breakdown)) return stop;
    work.note_on_failure("");
    choice.factors_failed(singular);
    if (singular && !report_.lu.singular_row)
        work.note_on_failure(fmt::format("A is singular to working precision: row {} is a combination of other rows",
                                         report_.lu.least_pivot_row + 1));
    return stop;
}

template <scalar T, sparse_index I>
solve_result matrix_solver<T, I>::solve_consistent(vector_view<const T> b, vector_view<T> x,
                                                   const head_start<T>* start) {
    chooser& choice = choice_.value();
    const auto meter = meter_of(ctx_, a_.view());
    iteration<T> work(ctx_, *meter, b, x, options_, start);
    if (start && start->is_final)
        return work.finish(work.converged() ? solve_stop::converged : start->so_far.stop, start->so_far.strategy,
                           report_);
    const solve_stop stop = try_in_turn(work, choice, [&] { return try_current(work); });
    solve_strategy used = choice.current();
    if (report_.factors.sweeps_diverge) used.form = factor_form::substitution;
    solve_result result = work.finish(stop, used, report_);
    // The next solve starts with what worked, if anything did.
    if (stop != solve_stop::converged) choice.start_again();
    return result;
}

template <scalar T, sparse_index I>
solve_result matrix_solver<T, I>::solve(vector_view<const T> b, vector_view<T> x) {
    check_vector("solve", "b", b, a_.rows(), "rows");
    check_vector("solve", "x", x, a_.rows(), "columns");
    require(choice_.has_value(), "solve", "the last update failed; call update again");
    ++solves_;
    if (!right_null_) return solve_consistent(b, x, nullptr);
    return solve_least_squares<T>(ctx_, *right_null_, left_null_ ? *left_null_ : *right_null_, b, x,
                                  [this](auto... operands) { return solve_consistent(operands...); });
}

template <scalar T, sparse_index I>
bool matrix_solver<T, I>::takes_blocks() const {
    const solve_strategy& s = choice_.value().current();
    const bool keeps_few_vectors = s.precond == preconditioner::lu || !method_registry::find(s.method)->restarts;
    return system_ && report_.usable && s.precond == made_.precond && keeps_few_vectors && !right_null_ &&
           !options_.on_iterate && !options_.run_to_limit && precond::has(s.precond, &precond::entry::takes_blocks);
}

/// Each column then gets its verdict, and more iterations if it needs them, from a solve of its own.
template <scalar T, sparse_index I>
void matrix_solver<T, I>::solve_together(matrix_view<const T> b, matrix_view<T> x, std::span<const double> norms,
                                         std::vector<solve_result>& results) {
    const solve_strategy s = choice_.value().current();
    const int64_t n = b.rows, width = core::round_up(b.cols, 4);
    buffer<T> found(ctx_, n * b.cols);
    const matrix_view<T> columns{found.data(), n, b.cols, n};
    solve_result so_far{.stop = solve_stop::converged, .iterations = 1, .history = {1}};
    if (s.precond == preconditioner::lu) {
        system_->m->apply_block(b, columns, false);
    } else {
        buffer<T> stack(ctx_, n * width);
        const matrix_view<T> whole{stack.data(), n, width, width, layout::row_major},
            own = whole.block(0, 0, n, b.cols);
        ctx_.fill_bytes(stack.data(), 0, stack.bytes());
        if (options_.use_guess) copy_block<T>(ctx_, x, own);
        matrix_operator<T, I> a(ctx_, a_.view());
        so_far = solve_stacked<T>(ctx_, a, *system_->m, s.method, options_, b, norms, whole);
        copy_block<T>(ctx_, own, columns);
    }
    so_far.strategy = s;
    so_far.notes = results.back().notes;
    for (int64_t j = 0; j < b.cols; ++j, ++solves_) {
        const head_start<T> start{columns.column(j), so_far, so_far.stop == solve_stop::cancelled};
        const bool finite = s.precond != preconditioner::lu || std::isfinite(norm2(ctx_, start.x));
        results.push_back(solve_consistent(b.column(j), x.column(j), finite ? &start : nullptr));
    }
}

/// The first column goes alone, and settles the choice.
template <scalar T, sparse_index I>
std::vector<solve_result> matrix_solver<T, I>::solve_columns(matrix_view<const T> b, matrix_view<T> x) {
    check_blocks("solve", a_.rows(), b, x);
    std::vector<double> norms(b.cols);
    for (int64_t j = 0; j < b.cols; ++j)
        if (!std::isfinite(norms[j] = norm2(ctx_, b.column(j))))
            fail(errc::invalid_input, "solve", "column {} of b holds NaN or Inf, or its norm overflows", j);
    // A method keeps a dozen blocks, each of 2^25 numbers at most. A CPU gains nothing past a cache line of columns.
    const int64_t most = std::min<int64_t>(ctx_.is_gpu() ? 32 : 16, (1 << 23) / std::max<int64_t>(b.rows, 1) * 4);
    std::vector<solve_result> results;
    for (int64_t j = 0; j < b.cols; j = std::ssize(results)) {
        const int64_t count = std::min(most, b.cols - j);
        if (j > 0 && results.back().stop == solve_stop::cancelled) {
            const head_start<T> none{
                x.column(j), {.stop = solve_stop::cancelled, .strategy = results.back().strategy}, true};
            buffer<T> side(ctx_, b.rows);
            copy_values(ctx_, b.column(j), side.view());
            if (!options_.use_guess) update_vector<T>(ctx_, core::update_kind::fill, 0, {}, x.column(j));
            results.push_back(solve_consistent(side, x.column(j), &none));
        } else if (j > 0 && count > 2 && results.back().converged() && results.back().iterations > 0 &&
                   takes_blocks()) {
            solve_together(b.block(0, j, b.rows, count), x.block(0, j, b.rows, count), std::span(norms).subspan(j),
                           results);
        } else {
            results.push_back(solve(b.column(j), x.column(j)));
        }
    }
    return results;
}

#define INSTANTIATE(T, I) template class matrix_solver<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::solvers
