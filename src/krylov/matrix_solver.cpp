#include "krylov/matrix_solver.hpp"

#include "krylov/bordered.hpp"
#include "krylov/options.hpp"
#include "krylov/stack.hpp"
#include "matrix/blocks.hpp"
#include "matrix/rounding.hpp"
#include "matrix/survey.hpp"
#include "matrix/vector.hpp"
#include "precond/lu/separator.hpp"
#include "precond/registry.hpp"
#include "precond/schur/fields.hpp"
#include "precond/schur/options.hpp"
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
    if (options.strategy.precond != preconditioner::automatic || m) return options;
    if (has_amg_arrays(options)) options.strategy.precond = preconditioner::amg;
    if (precond::schur::describes_fields(options.schur)) options.strategy.precond = preconditioner::schur;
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

/// If exact factors have a pivot that is zero or only rounding: what to say of it, beyond their own notes.
std::optional<std::string> sign_of_singularity(const lu_report& factors, int64_t rows, double eps) {
    if (factors.singular_row) return "";
    // Rounding leaves about so much of a pivot that should be zero, in the caller's values and in the elimination.
    const auto n = static_cast<double>(rows);
    if (!(factors.least_pivot < std::max(16 * std::sqrt(n) * eps, n * epsilon<double>))) return {};
    return fmt::format("A is singular to working precision: row {} is a combination of other rows",
                       factors.least_pivot_row + 1);
}

/// "lower" or "upper" if A has entries on only that side of its diagonal, and some there; else null.
const char* lone_triangle(const core::matrix_survey& s, int64_t rows, int64_t entries) {
    const double excess = s.of[core::matrix_survey::lower_excess];
    if (s.hermitian() || std::abs(excess) != static_cast<double>(entries - rows)) return nullptr;
    return excess > 0 ? "lower" : "upper";
}

}  // namespace

template <scalar T, sparse_index I>
matrix_solver<T, I>::matrix_solver(const context& ctx, csr_view<const T, I> a, solve_options options,
                                   basic_preconditioner<T>* m, ownership how, double solves)
    : ctx_(ctx),
      options_(checked(a, std::move(options), m)),
      m_(for_own_solvers<T>(m)),
      a_(ctx, a, {}, how),
      one_solve_(how == ownership::borrow) {
    if (options_.nullspace.index() > 0) right_null_.emplace(ctx, a.rows, options_.nullspace);
    const auto inspect = [this](matrix_facts& facts, const solve_strategy& s) {
        if (s.precond == preconditioner::lu && !facts.separator)
            facts.separator = precond::lu::level_separator<I>(ctx_, a_.pattern());
        else if (s.precond == preconditioner::lu)
            facts.factors = analyse();
        else if (s.precond == preconditioner::schur)
            facts.couplings_of_first = precond::schur::couplings_of_first(a_);
        else
            facts.colours = colours().colours();
    };
    choice_.emplace(options_, m_ ? callers_preconditioner(m_->properties()) : std::nullopt, take_values("solve"),
                    inspect, solve_count{solves, solves});
    prepare_or_decline();
    // These are the caller's arrays.
    options_.amg.coordinates = options_.amg.near_nullspace = options_.nullspace = {};
    precond::schur::forget_arrays(options_.schur);
}

template <scalar T, sparse_index I>
matrix_solver<T, I>::~matrix_solver() = default;

template <scalar T, sparse_index I>
void matrix_solver<T, I>::update(vector_view<const T> values) {
    check_vector("solver::update", "values", values, a_.given_entries(), "entries");
    if (!std::isfinite(norm2(ctx_, values))) fail(errc::invalid_input, "solver::update", "the values hold NaN or Inf");
    has_values_ = refreshed_ = false;
    adjoint_.reset();
    widened_.reset();
    bordered_.reset();
    a_.assign(values);
    if (m_) m_->update(values);
    earlier_solves_ = std::max(1.0, std::exchange(solves_, 0));
    choice_.value().update(take_values("solver::update"), {earlier_solves_, all_solves_ + earlier_solves_});
    prepare_or_decline();
}

template <scalar T, sparse_index I>
void matrix_solver<T, I>::set_rtol(std::optional<double> rtol) {
    require(rtol.value_or(0) >= 0, "solve", "rtol must be 0 or more");
    options_.rtol = rtol;
    if (adjoint_) adjoint_->set_rtol(rtol);
    if (bordered_) bordered_->set_rtol(rtol);
}

template <scalar T, sparse_index I>
void matrix_solver<T, I>::set_use_guess(bool use_guess) {
    options_.use_guess = use_guess;
    if (adjoint_) adjoint_->set_use_guess(use_guess);
}

/// Before so many solves.
template <scalar T, sparse_index I>
void matrix_solver<T, I>::expect(int64_t more) {
    require(has_values_, "solve", "the last update failed; call update again");
    const bool replans = !options_.repeatable || solves_ == 0;
    solves_ += static_cast<double>(more);
    all_solves_ += static_cast<double>(more);
    if (replans) choice_.value().reconsider({std::max({1.0, solves_, earlier_solves_}), std::max(1.0, all_solves_)});
}

template <scalar T, sparse_index I>
const core::colouring& matrix_solver<T, I>::colours() {
    if (!colouring_) colouring_ = colour_graph<I>(ctx_, a_.pattern(), survey_.symmetric_pattern());
    return *colouring_;
}

template <scalar T, sparse_index I>
precond::fill matrix_solver<T, I>::analyse() {
    try {
        if (!analysis_) analysis_ = precond::lu::analyse(a_, {.lu = options_.lu, .one_solve = one_solve_});
    } catch (const error& e) {
        if (!is_about_size(e)) throw;
        return {HUGE_VAL, HUGE_VAL, HUGE_VAL};
    }
    return precond::lu::within_limit(*analysis_, options_.lu, ctx_.is_gpu());
}

template <scalar T, sparse_index I>
matrix_facts matrix_solver<T, I>::take_values(std::string_view routine) {
    survey_ = survey(routine, a_);
    const double coupling = survey_.of[core::matrix_survey::couplings] / static_cast<double>(a_.view().nnz);
    meter_ = meter_of(a_, std::isnormal(coupling) ? coupling : 1, survey_.hermitian());
    projected_matrix<T> projected{*meter_};
    if (right_null_) {
        projected.defect = right_null_->check(*meter_);
        find_left_null_space(*right_null_, projected.defect);
        projected.right = &*right_null_;
        projected.left = left_null_ ? &*left_null_ : projected.right;
    }
    estimator_.emplace(projected, survey_.hermitian(), a_.view().nnz);
    if (may_widen()) estimator_->defer_singular();
    if (!right_null_ && survey_.of[core::matrix_survey::zero] > 0)
        estimator_->suspect([this] { return precond::schur::constant_pressure(a_); });
    has_values_ = true;
    return {model_of(ctx_), static_cast<double>(a_.rows()), static_cast<double>(a_.view().nnz), survey_, sizeof(T),
            epsilon<T>};
}

template <scalar T, sparse_index I>
csr_matrix<T, I> matrix_solver<T, I>::adjoint_matrix() const {
    csr_matrix<T, I> flipped = csr2csc(ctx_, a_.view());
    copy_values(ctx_, flipped.values.cview(), flipped.values.view(), true);
    return flipped;
}

template <scalar T, sparse_index I>
matrix_solver<T, I>& matrix_solver<T, I>::adjoint() {
    require(has_values_, "solve", "the last update failed; call update again");
    if (survey_.hermitian()) return *this;
    // The adjoint's solver could not renew factors that it borrows.
    if (made_.precond == preconditioner::lu && is_aged()) renew();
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
void matrix_solver<T, I>::find_left_null_space(const null_space<T>& right, double defect) {
    left_null_.reset();
    if (survey_.hermitian()) return;
    const csr_matrix<T, I> adjoint = adjoint_matrix();
    const sorted_matrix<T, I> sorted(ctx_, adjoint.cview(), {}, ownership::borrow);
    const auto meter = meter_of(sorted);
    // The two null spaces of printed values are about equally far off.
    const double allowed = std::max(std::sqrt(epsilon<T>), 10 * defect);
    if (defect_of(*meter, right.basis()).first <= allowed) return;

    const int64_t n = a_.rows(), count = right.basis().cols;
    buffer<T> w(ctx_, n * count), y(ctx_, n);
    run(ctx_, w.size(), core::fill_with_noise<core::native<T>>{core::to_native(w.data()), 1});
    const auto length = static_cast<real_of<T>>(4 * std::sqrt(static_cast<double>(n)));
    update_vector<T>(ctx_, core::update_kind::axpy, length, {right.basis().data, w.size()}, w);
    const matrix_view<T> found{w.data(), n, count, n};
    const solve_options options{.rtol = 100 * epsilon<T>, .check_scaled_residual = false, .lu = options_.lu};
    matrix_solver other(ctx_, adjoint.cview(), options, nullptr, ownership::borrow, static_cast<double>(count));
    for (int64_t j = 0; j < count; ++j) {
        spmv<T>(ctx_, op::none, 1, adjoint.cview(), found.column(j), 0, y);
        other.solve(y, y);
        update_vector<T>(ctx_, core::update_kind::axpy, -1, y, found.column(j));
    }
    if (!(defect_of<T>(*meter, found).first <= allowed) || !(norm2<T>(ctx_, w) > allowed * length)) {
        // With any border R, [A^H N; R^H 0] [u; t] = [0; e] has t = 0, since N is at right angles to A^H u.
        buffer<T> noise(ctx_, n * count), side(ctx_, n + count);
        run(ctx_, noise.size(), core::fill_with_noise<core::native<T>>{core::to_native(noise.data()), 1});
        const auto regular =
            bordered<T>(ctx_, adjoint.cview(), right.basis(), {noise.data(), n, count, n}, typical_entry());
        matrix_solver<T, int64_t> solver(ctx_, regular.cview(), options, nullptr, ownership::borrow, 1);
        for (int64_t j = 0; j < count; ++j) {
            ctx_.fill_bytes(side.data(), 0, side.bytes());
            update_vector<T>(ctx_, core::update_kind::fill, typical_entry(), {}, {side.data() + n + j, 1});
            if (solver.solve(side, side).relative_residual <= allowed)
                copy_values(ctx_, vector_view(side.data(), n), found.column(j));
        }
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
    if (choice_.value().wants_renewal() && is_aged()) renew();
    if (a_.rows() == 0 || (system_ && refreshed_)) return choice_.value().prepared(is_aged());
    const bool singular = made_.precond == preconditioner::lu && sign_of_singularity(report_.lu, a_.rows(), epsilon<T>);
    if (ageing()) ageing()->may_age(singular ? std::nullopt : choice_.value().renewal());
    std::unique_ptr<precond::matrix_system<T>> system = std::move(system_);
    if (!system) {
        if (wanted.precond == preconditioner::lu) analyse();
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
    choice_.value().prepared(is_aged());
}

template <scalar T, sparse_index I>
precond::ageing* matrix_solver<T, I>::ageing() const {
    return system_ && !m_ ? dynamic_cast<precond::ageing*>(system_->m) : nullptr;
}

/// The next `prepare` makes the preconditioner for the present values.
template <scalar T, sparse_index I>
void matrix_solver<T, I>::renew() {
    ageing()->retire();
    adjoint_.reset();
    refreshed_ = false;
}

/// Hierarchies and factors with fill that nobody asked for may be too large. That only rules them out.
template <scalar T, sparse_index I>
void matrix_solver<T, I>::prepare_or_decline() {
    try {
        prepare();
    } catch (const error& e) {
        if (!is_about_size(e) || options_.strategy.precond != preconditioner::automatic || choice_.value().is_plain())
            throw;
        report_ = {.usable = false, .notes = {e.what()}};
    }
}

template <scalar T, sparse_index I>
prepared_strategy<T> matrix_solver<T, I>::present_strategy(iteration<T>& work) {
    prepare_or_decline();
    if (options_.strategy.order == ordering::multicolour && choice_.value().current().order == ordering::natural)
        work.note_once(
            fmt::format("{} colours are too few for A, so the order is the natural one", core::most_colours));
    prepared_strategy<T> s = work.introduce(system_.get(), choice_.value(), report_, survey_.hermitian());
    s.exact = s.exact && !is_aged();
    if (s.exact && s.system) s.singular = sign_of_singularity(report_.lu, a_.rows(), epsilon<T>);
    return s;
}

template <scalar T, sparse_index I>
solve_result matrix_solver<T, I>::solve_from(vector_view<const T> b, vector_view<T> x, const head_start<T>* start) {
    chooser& choice = choice_.value();
    iteration<T> work(estimator_.value(), b, x, options_, start);
    if (start && start->so_far.stop == solve_stop::cancelled)
        return work.finish(solve_stop::cancelled, start->so_far.strategy, report_);
    if (const char* side = lone_triangle(survey_, a_.rows(), a_.view().nnz))
        work.note_once(fmt::format(
            "A is {} triangular; if it is one triangle of a symmetric matrix, add the other, which is not implied",
            side));

    const solve_stop reason = work.run([&] { return present_strategy(work); }, &choice, may_widen());
    const bool cut_short = reason == solve_stop::limit || reason == solve_stop::cancelled;
    solve_strategy used = choice.current();
    if (report_.factors.sweeps_diverge) used.form = factor_form::substitution;
    // The next solve starts with what worked, if anything did.
    if (verdict(work.best(), work.asked(), reason) != solve_stop::converged) choice.start_again();
    if (cut_short || is_final(work.best(), work.asked())) return work.finish(reason, used, report_);

    // Another form of the same problem may yet succeed.
    const bool may_factor =
        !m_ && (used.precond == preconditioner::lu || options_.strategy.precond == preconditioner::automatic);
    const bool widens = may_widen() && (may_factor || settled(work.best(), work.asked()));
    if (!widens && !(right_null_ && may_factor && options_.check_scaled_residual))
        return work.finish(reason, used, report_);
    buffer<T> other(ctx_, a_.rows());
    head_start<T> found{other, {}};
    try {
        found.so_far = widens ? solve_widened(work, other) : solve_bordered(work, other);
    } catch (const error& e) {
        if (!is_about_size(e)) throw;
    }
    found.error = found.so_far.error_estimate + epsilon<T>;
    const solve_result& r = found.so_far;
    if (!(found.error < std::min(work.best().error, 1.0)) || !std::isfinite(norm2(ctx_, found.x)))
        return work.finish(r.stop == solve_stop::cancelled ? r.stop : reason, used, report_);
    return iteration<T>(estimator_.value(), b, x, options_, &found)
        .finish(r.stop, r.strategy, {.factors = r.factors, .hierarchy = r.hierarchy, .lu = r.lu});
}

template <scalar T, sparse_index I>
bool matrix_solver<T, I>::may_widen() const {
    return !std::is_same_v<T, wide> && !m_ && !right_null_ && options_.check_scaled_residual && !options_.run_to_limit;
}

/// Past a condition number of 1 / eps no product in single precision sees the error, yet the stored entries still
/// determine x.
template <scalar T, sparse_index I>
solve_result matrix_solver<T, I>::solve_widened(const iteration<T>& failed, vector_view<T> x) {
    const int64_t n = a_.rows();
    if (!widened_) {
        const csr_view<const T, I> a = a_.view();
        buffer<wide> values(ctx_, a.nnz);
        copy_values(ctx_, vector_view(a.values, a.nnz), values.view());
        solve_options options = options_;
        options.atol /= 2;
        options.on_iterate = {};
        widened_ = std::make_unique<matrix_solver<wide, I>>(
            ctx_, csr_view<const wide, I>{n, n, a.nnz, a.offsets, a.indices, values.data()}, options, nullptr,
            ownership::copy, 1);
        widened_->estimator_.value().expect_rounding(epsilon<T>);
    }
    // Half the tolerance is left for the rounding of x.
    widened_->set_rtol(relative_tolerance(options_, epsilon<T>) / 2);
    buffer<wide> b(ctx_, n), y(ctx_, n);
    copy_values(ctx_, failed.b(), b.view());
    // If A is singular, an x that meets the tolerance may be as good as any.
    if (failed.best().residual <= failed.asked().residual)
        copy_values(ctx_, failed.best().x.cview(), y.view());
    else
        ctx_.fill_bytes(y.data(), 0, y.bytes());
    head_start<wide> start{y, failed.so_far()};
    start.so_far.notes.emplace_back("single precision could not bound the error in x, so double precision took over");
    solve_result result = widened_->solve_from(b, y, &start);
    copy_values(ctx_, y.cview(), x);
    return result;
}

/// Where the range of A meets its null space, no Krylov space need hold a solution, and factors may not exist.
template <scalar T, sparse_index I>
solve_result matrix_solver<T, I>::solve_bordered(const iteration<T>& failed, vector_view<T> x) {
    const projected_matrix<T>& a = estimator_.value().matrix();
    if (!bordered_) {
        solve_options options = options_;
        options.on_iterate = {};
        bordered_ = std::make_unique<matrix_solver<T, int64_t>>(
            ctx_, bordered<T>(ctx_, a_.view(), a.left->basis(), a.right->basis(), typical_entry()).cview(), options,
            nullptr, ownership::copy, 1);
    }
    buffer<T> b(ctx_, x.size + a.right->basis().cols), y(ctx_, b.size());
    for (buffer<T>* v : {&b, &y}) ctx_.fill_bytes(v->data(), 0, v->bytes());
    copy_values(ctx_, failed.b(), vector_view(b.data(), x.size));
    head_start<T> start{y, failed.so_far()};
    start.so_far.notes.emplace_back("A with its null spaces as a border took over");
    solve_result result = bordered_->solve_from(b, y, &start);
    copy_values(ctx_, vector_view(y.data(), x.size), x);
    return result;
}

template <scalar T, sparse_index I>
real_of<T> matrix_solver<T, I>::typical_entry() const {
    const auto mean =
        static_cast<real_of<T>>(survey_.of[core::matrix_survey::moduli] / static_cast<double>(a_.view().nnz));
    return std::isnormal(mean) ? mean : 1;
}

template <scalar T, sparse_index I>
solve_result matrix_solver<T, I>::solve(vector_view<const T> b, vector_view<T> x) {
    check_vector("solve", "b", b, a_.rows(), "rows");
    check_vector("solve", "x", x, a_.rows(), "columns");
    expect(1);
    return solve_one(b, x);
}

/// Exact factors of a regular matrix nearly always need no method around them, only the verdict.
template <scalar T, sparse_index I>
solve_result matrix_solver<T, I>::solve_one(vector_view<const T> b, vector_view<T> x) {
    const solve_strategy s = choice_.value().current();
    const bool needs_a_step = !options_.use_guess && options_.max_iterations != 0 && options_.atol == 0 &&
                              relative_tolerance(options_, epsilon<T>) < 1;
    const bool direct = s.precond == preconditioner::lu && takes_blocks() && refreshed_ && needs_a_step &&
                        !sign_of_singularity(report_.lu, a_.rows(), epsilon<T>);
    if (!direct) return solve_from(b, x, nullptr);
    buffer<T> found(ctx_, b.size);
    system_->m->apply(b, found);
    head_start<T> start{found, {.stop = solve_stop::converged, .iterations = 1, .history = {1}, .strategy = s}};
    if (const std::string& why = choice_.value().reason(); !why.empty()) start.so_far.notes = {why};
    return solve_from(b, x, &start);
}

template <scalar T, sparse_index I>
bool matrix_solver<T, I>::takes_blocks() const {
    const solve_strategy& s = choice_.value().current();
    const bool keeps_few_vectors =
        (s.precond == preconditioner::lu && !is_aged()) || !method_registry::find(s.method)->restarts;
    return system_ && report_.usable && s.precond == made_.precond && keeps_few_vectors && !right_null_ &&
           !options_.on_iterate && !options_.run_to_limit && precond::has(s.precond, &precond::entry::takes_blocks);
}

/// Each column then gets its verdict, and more iterations if it needs them, from a solve of its own.
template <scalar T, sparse_index I>
void matrix_solver<T, I>::solve_together(matrix_view<const T> b, matrix_view<T> x, std::span<const double> norms,
                                         std::vector<solve_result>& results) {
    const solve_strategy s = choice_.value().current();
    const int64_t n = b.rows, width = core::round_up(b.cols, padded_columns);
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
    for (int64_t j = 0; j < b.cols; ++j) {
        head_start<T> start{columns.column(j), so_far};
        if (options_.use_guess)
            start.so_far.history[0] = iteration<T>(*estimator_, b.column(j), x.column(j), options_).best().residual;
        results.push_back(solve_from(b.column(j), x.column(j), &start));
    }
}

/// The first column goes alone, and settles the choice.
template <scalar T, sparse_index I>
std::vector<solve_result> matrix_solver<T, I>::solve_columns(matrix_view<const T> b, matrix_view<T> x) {
    check_blocks("solve", a_.rows(), b, x);
    if (b.cols == 1) return {solve(b.column(0), x.column(0))};
    std::vector<double> norms(b.cols);
    for (int64_t j = 0; j < b.cols; ++j)
        if (!std::isfinite(norms[j] = norm2(ctx_, b.column(j))))
            fail(errc::invalid_input, "solve", "column {} of b holds NaN or Inf, or its norm overflows", j);
    expect(b.cols);
    // A method keeps a dozen blocks, each of 2^25 numbers at most. A CPU gains nothing past a cache line of columns.
    const int64_t most = std::min<int64_t>(ctx_.is_gpu() ? 32 : 16, (1 << 23) / std::max<int64_t>(b.rows, 1) * 4);
    std::vector<solve_result> results;
    for (int64_t j = 0; j < b.cols; j = std::ssize(results)) {
        const int64_t count = std::min(most, b.cols - j);
        if (j > 0 && results.back().stop == solve_stop::cancelled) {
            const head_start<T> none{x.column(j), {.stop = solve_stop::cancelled, .strategy = results.back().strategy}};
            buffer<T> side(ctx_, b.rows);
            copy_values(ctx_, b.column(j), side.view());
            if (!options_.use_guess) update_vector<T>(ctx_, core::update_kind::fill, 0, {}, x.column(j));
            results.push_back(solve_from(side, x.column(j), &none));
        } else if (j > 0 && count > 2 && results.back().converged() && results.back().iterations > 0 &&
                   takes_blocks()) {
            solve_together(b.block(0, j, b.rows, count), x.block(0, j, b.rows, count), std::span(norms).subspan(j),
                           results);
        } else {
            results.push_back(solve_from(b.column(j), x.column(j), nullptr));
        }
    }
    return results;
}

#define INSTANTIATE(T, I) template class matrix_solver<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::solvers
