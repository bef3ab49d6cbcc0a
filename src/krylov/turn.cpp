#include "krylov/turn.hpp"

#include <fmt/core.h>

#include "precond/renting.hpp"

namespace trivet::solvers {
namespace {

using core::to_native;
using std::int64_t;
using state = core::krylov_progress;

/// With exact factors, GMRES that needs more iterations does better to start again from the true residual.
constexpr int64_t exact_restart = 8;
/// A GPU's first batch, unless one iteration will probably do.
constexpr int64_t first_batch = 4;
/// The rate is judged again whenever the iterations have grown by one over this.
constexpr int64_t rate_window = 8;

/// After a miss the aim is this share of the tolerance, and the true residual is taken after two digits at most.
constexpr double aim_after_miss = 0.25, reach_after_miss = 0.01;
/// A start takes one digit at least, and goes one past what the precision holds at most.
constexpr double one_digit = 0.1;
/// An earlier iterate is worth its steps again if it has this share of the residual; far less if another will go on.
constexpr double worth_replay = 0.5, worth_replay_before_change = 0.01;

}  // namespace

template <scalar T>
turn<T>::turn(solve_state<T>& whole, const prepared_strategy<T>& strategy, shared_iterate<T> first,
              auxiliary_solver solve)
    : whole_(whole),
      strategy_(strategy),
      kind_(method_registry::find(strategy.method)),
      solve_(std::move(solve)),
      gives_up_early_(strategy.gives_up_early && !whole.options.run_to_limit),
      best_(std::move(first)),
      first_residual_(best_->residual),
      first_iteration_(whole.result.iterations) {}

template <scalar T>
method_rules turn<T>::rules() const {
    return {gives_up_early_ || whole_.auxiliary, whole_.options.run_to_limit && kind_->restarts, kind_->has_shadow};
}

template <scalar T>
observation turn<T>::look() {
    ending end = strategy_.system ? ending::not_started : ending::no_preconditioner;
    if (best_->error > whole_.asked.error) estimate(*best_, end, false);
    return {end, *best_, *best_, *best_};
}

template <scalar T>
observation turn<T>::restart(bool new_shadow) {
    const tolerances& t = whole_.asked;
    const projected_matrix<T>& a = whole_.a();
    if (whole_.result.iterations >= whole_.limit) return {ending::limit, *best_, *best_, *best_};
    if (!method_)
        method_ = std::make_unique<correction<T>>(
            *strategy_.system, *kind_, std::min(whole_.options.restart, strategy_.exact ? exact_restart : whole_.limit),
            gives_up_early_);
    seed_ += new_shadow;
    start_ = best_;
    trial_.reset();
    start_iteration_ = whole_.result.iterations;
    pursued_ = goal_of(*start_, t);
    // A null space that is a little off leaves that much of each residual out of the method's reach.
    const double deepest = a.defect > t.residual ? std::sqrt(a.defect) : one_digit * t.epsilon;

    if (pursued_ == goal::residual) {
        const double from = start_->residual;
        const double aim = missed_ ? std::max(aim_after_miss * t.residual, reach_after_miss * from) : t.residual;
        method_->start(to_native(start_->r.data()), from, whole_.b_norm, std::max(aim, deepest * from), seed_);
    } else {
        history_from_ = start_iteration_;
        const T* b = whole_.b.data();
        const double enough = pursued_ == goal::error ? start_->enough : t.residual * a.meter.weigh(b, b).residual;
        buffer<T> r = start_->r.to(a.ctx());
        const unsolved_rows rows = a.meter.isolate(r.data(), enough);
        if (a.left) a.left->take_off(r);
        const double from = rows.norm / whole_.b_norm;
        if (!(from > 0)) return {ending::stalled, *best_, *best_, *best_};
        method_->start(to_native(r.data()), from, whole_.b_norm,
                       std::clamp(rows.aim / whole_.b_norm, deepest * from, one_digit * from), seed_);
    }
    trend_ = {method_->now().estimate, t.epsilon};
    return observe(iterate_until_pause());
}

template <scalar T>
observation turn<T>::go_on() {
    trend_.resume({trial_->residual, method_->now().steps});
    method_->resume(trial_->residual, aim_on_resuming(*trial_, whole_.asked));
    trial_.reset();
    return observe(iterate_until_pause());
}

template <scalar T>
ending turn<T>::iterate_until_pause() {
    solve_result& result = whole_.result;
    const solve_options& options = whole_.options;
    const state& now = method_->now();
    const int64_t cycle = method_->cycle() > 0 ? method_->cycle() : INT64_MAX;
    const bool one_by_one = options.on_iterate || !whole_.a().ctx().is_gpu();
    const bool may_stall = gives_up_early_ || whole_.auxiliary || pursued_ != goal::residual;
    for (int64_t batch = strategy_.exact ? 1 : first_batch; now.stop == state::running;) {
        if (result.iterations >= whole_.limit) return ending::limit;
        if (now.steps == cycle) return ending::end_of_cycle;
        const residual_trend::mark before{now.estimate, now.steps};
        batch = std::min({one_by_one ? 1 : batch, whole_.limit - result.iterations, cycle - now.steps});
        method_->take_steps(batch);
        for (int64_t k = before.steps; k < now.steps; ++k, ++result.iterations)
            trend_.add({result.history.emplace_back(now.history[k % state::window]), k + 1});
        if (options.on_iterate && !kind_->restarts && now.steps > before.steps) {
            iterate<T> shown(whole_.a().ctx(), whole_.a().rows());
            method_->add(to_native(start_->x.data()), to_native(shown.x.data()));
            show(shown);
        }
        if (options.progress && !options.progress(result.iterations, now.estimate)) return ending::cancelled;
        if (now.stop != state::running) break;
        if (may_stall && trend_.stalled(now.steps, whole_.a().rows(), kind_->lowers_error)) return ending::stalled;
        // The residual of CG rises by no more than the root of the condition number.
        const bool soared = kind_->lowers_error && trend_.rise() * trend_.rise() * whole_.asked.epsilon > 1;
        const bool has_no_solution = (whole_.auxiliary && soared) || now.least_squares_steps > 0;
        if (has_no_solution && trend_.stalled(now.steps, whole_.a().rows(), false)) return ending::stalled;
        if (too_slow()) return ending::too_slow;
        batch = next_batch(batch, before.estimate, now);
    }
    return now.stop == state::reached      ? ending::reached
           : now.stop == state::indefinite ? ending::indefinite
                                           : ending::broke_down;
}

template <scalar T>
bool turn<T>::too_slow() {
    const int64_t done = whole_.result.iterations, seen = done - history_from_;
    if (!strategy_.gives_way || whole_.options.run_to_limit || seen < precond::least_for_a_rate || done < next_look_)
        return false;
    next_look_ = done + 1 + seen / rate_window;
    const double aim = method_->now().aim,
                 goal = pursued_ == goal::residual ? std::min(aim, whole_.asked.residual) : aim;
    const auto history = std::span(whole_.result.history).last(seen);
    const bool will_estimate =
        std::isfinite(whole_.asked.error) && pursued_ == goal::residual && !whole_.estimator.knows_inverse();
    return strategy_.gives_way(
        iterations(), precond::iterations_to(goal, history), whole_.limit - done,
        will_estimate ? precond::iterations_to(noise_tolerance<T> * history.back(), history) : 0);
}

template <scalar T>
observation turn<T>::observe(ending end) {
    const tolerances& t = whole_.asked;
    // One iteration gives x no time to run away, and a caller with an exact M may count the products.
    const bool routine = end == ending::reached || end == ending::end_of_cycle;
    trial_ = form_trial(whole_.result.iterations <= 1 && !std::isfinite(t.error) ? find_rounding::never
                        : routine                                                ? find_rounding::if_met
                                                                                 : find_rounding::always);
    if (kind_->restarts) show(*trial_);
    observation seen{end, *start_, *trial_, *trial_};
    if (!trial_->rounding && whole_.result.iterations > 1 && is_poor(seen, t))
        whole_.a().measure(whole_.side(), *trial_, find_rounding::always);
    estimate(*trial_, end, true);

    if (goal_of(*trial_, t) != goal::none) {
        const bool may_resume = end == ending::reached && pursued_ == goal::residual && !kind_->restarts &&
                                whole_.a().defect <= t.residual && std::isfinite(trial_->residual);
        seen.resumable = may_resume && !method_->drifted(to_native(trial_->r.data()));
        if (!seen.resumable && pursued_ == goal::residual && !is_final(*trial_, t)) look_back(end);
        missed_ = missed_ || (end == ending::reached && !seen.resumable && trial_->residual > t.residual);
    }
    if (keeps_trial(end)) best_ = trial_;
    whole_.indefinite = whole_.indefinite || end == ending::indefinite;

    seen.end = end;
    seen.trial = *trial_;
    seen.best = *best_;
    seen.moved = whole_.result.iterations > start_iteration_;
    if (!seen.resumable) whole_.result.history.back() = best_->residual;
    seen.rescaled = is_poor(seen, t) && method_->rescale();
    return seen;
}

template <scalar T>
shared_iterate<T> turn<T>::form_trial(find_rounding when) {
    auto made = std::make_shared<iterate<T>>(whole_.a().ctx(), whole_.a().rows());
    method_->add(to_native(start_->x.data()), to_native(made->x.data()));
    whole_.a().measure(whole_.side(), *made, when);
    return made;
}

template <scalar T>
void turn<T>::show(const iterate<T>& it) const {
    if (!whole_.options.on_iterate) return;
    copy_values(whole_.a().ctx(), it.x.cview(), whole_.output);
    whole_.a().ctx().synchronize();
    whole_.options.on_iterate();
}

/// The inverse of the bound that CG takes k iterations to reduce the error by 2 exp(-2 k / sqrt(condition)). A cycle
/// that converges at once still corrects the smoothest errors only to about a half.
template <scalar T>
std::optional<double> turn<T>::condition_from_rate(const quality& now) const {
    constexpr double least = 2;
    if (iterations() == 0 || pursued_ != goal::residual || !(now.residual < one_digit * first_residual_)) return {};
    const double root = 2 * static_cast<double>(iterations()) / std::log(2 * first_residual_ / now.residual);
    return std::max(least, root * root);
}

template <scalar T>
void turn<T>::estimate(iterate<T>& it, ending& end, bool from_method) {
    if (!std::isfinite(whole_.asked.error) || !settled(it, whole_.asked)) return;
    estimate_tools<T> tools;
    if (strategy_.system && end != ending::cancelled) {
        tools.solve = [&](vector_view<const T> w, vector_view<T> y, double tolerance) {
            if (end == ending::cancelled) update_vector<T>(whole_.a().ctx(), core::update_kind::fill, 0, {}, y);
            const solve_stop stop = end == ending::cancelled ? solve_stop::cancelled : solve_(w, y, tolerance);
            if (stop == solve_stop::cancelled) end = ending::cancelled;
            return stop == solve_stop::converged;
        };
        if (strategy_.exact) tools.exact = strategy_.system->m;
        if (strategy_.multigrid) tools.cycle = strategy_.system->m;
        tools.condition = condition_from_rate(it);
    }
    if (from_method) {
        tools.start = start_.get();
        tools.correction = [&](T* d) {
            update_vector<T>(whole_.a().ctx(), core::update_kind::fill, 0, {}, {d, whole_.a().rows()});
            method_->add_again(to_native(d), to_native(d));
        };
    }
    whole_.estimator.estimate(whole_.b.data(), it, whole_.asked, tools);
}

/// Puts an earlier iterate of this start in the place of the trial, if that is better, and watches for signs that A is
/// singular. Taking the steps again spares a solve that succeeds the cost of keeping iterates.
template <scalar T>
void turn<T>::look_back(ending& end) {
    const tolerances& t = whole_.asked;
    if (trial_->residual <= t.residual) return;
    const quality last = *trial_;
    const int64_t steps = method_->now().steps, least_squares = method_->now().least_squares_steps;
    if (least_squares > 0 && end != ending::cancelled && !whole_.auxiliary) {
        const shared_iterate<T> earlier = replay(least_squares, end);
        if (earlier && !(last.residual < worth_replay * earlier->residual)) {
            trial_ = earlier;
            if (is_better(*trial_, *best_, t)) best_ = trial_;
            whole_.ran_away = true;
            if (end != ending::limit) end = ending::stalled;
            return;
        }
    }
    if (whole_.options.run_to_limit) return;

    if (is_runaway(*trial_)) trial_->residual = HUGE_VAL;
    // A steep rise leaves large rounding errors in x, and the norms after it may be far too low.
    const double worth = end == ending::too_slow ? worth_replay_before_change : worth_replay;
    for (const residual_trend::mark low : {trend_.lowest(), trend_.before_rise()}) {
        const bool untried = low.steps < steps && low.steps != method_->now().steps;
        if (end == ending::cancelled || kind_->restarts || !untried ||
            !(low.estimate < worth * std::min(start_->residual, trial_->residual)))
            continue;
        const shared_iterate<T> earlier = replay(low.steps, end);
        if (earlier && !is_runaway(*earlier) && earlier->residual <= trial_->residual) {
            trial_ = earlier;
            estimate(*trial_, end, true);
        }
    }
    // The residual of CG rises by no more than the root of the condition number.
    const bool soared = kind_->lowers_error && trend_.rise() * trend_.rise() > nearly_singular(t.epsilon);
    if (soared || ran_away(last, *trial_, t.epsilon) || ran_away(last, *best_, t.epsilon)) whole_.ran_away = true;
}

/// Null if the caller cancels.
template <scalar T>
shared_iterate<T> turn<T>::replay(int64_t steps, ending& end) {
    const auto& progress = whole_.options.progress;
    const state& now = method_->now();
    for (method_->rewind(0); now.steps < steps && now.stop == state::running;) {
        method_->take_steps(std::min<int64_t>(steps - now.steps, whole_.a().ctx().is_gpu() ? state::window : 1));
        if (progress && !progress(whole_.result.iterations, now.estimate)) {
            end = ending::cancelled;
            return {};
        }
    }
    return form_trial(find_rounding::always);
}

/// The next strategy could not undo a step that gains less than a digit, and makes x huge.
template <scalar T>
bool turn<T>::is_runaway(const quality& trial) const {
    return gives_up_early_ && !strategy_.exact && !(trial.error < 1) && trial.residual > one_digit * best_->residual &&
           ran_away(trial, *best_, whole_.asked.epsilon);
}

template <scalar T>
bool turn<T>::keeps_trial(ending end) const {
    // Along a null vector, an x that is ten times as large must halve the residual.
    constexpr double far_larger = 10, its_price = 2;
    const tolerances& t = whole_.asked;
    if (!std::isfinite(trial_->residual)) return false;
    if (goal_of(*best_, t) != goal::residual || trial_->residual <= t.residual || is_final(*trial_, t))
        return is_better(*trial_, *best_, t);
    if (whole_.options.run_to_limit) return true;
    quality trial = *trial_;
    const double own_size = std::max(best_->rounding.value_or(0), t.epsilon);
    if (whole_.ran_away && trial.rounding.value_or(0) > far_larger * own_size)
        trial.residual *= its_price;
    else if (kind_->lowers_error && (end == ending::limit || end == ending::cancelled) && !is_final(*best_, t))
        return true;
    return is_better(trial, *best_, t);
}

#define INSTANTIATE(T) template class turn<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
