// One method's turn on a solve.
//
// The method solves for a correction to x, from the true residual. When it believes that it is done, the true residual
// is taken again. If that is still too large, either the method's norm was only off by a factor, and it resumes, or its
// residual has drifted from the true one, and it starts again from there.
//
// If the plain residual is met and the row-scaled one is not, large rows hide small ones, and what rounding leaves in
// the large ones would go on hiding them. So the next correction is for the unsolved rows alone.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "krylov/costs.hpp"
#include "krylov/driver.hpp"
#include "krylov/scaled_operator.hpp"

namespace trivet::solvers {

template <scalar T>
class iteration<T>::attempt {
public:
    attempt(iteration& whole, precond::linear_system<T>& system, const turn& rules)
        : whole_(whole),
          system_(system),
          rules_(rules),
          kind_(*method_registry::find(rules.method)),
          impatient_(rules.impatient && !whole.options_.run_to_limit),
          method_(method_on(system)) {}

    solve_stop run() {
        for (;;) {
            unsolved_rows_ = whole_.passes_plain(whole_.best_);
            if (unsolved_rows_) first_seen_ = whole_.result_.iterations;
            const double start = merit(whole_.best_);
            const std::int64_t before = whole_.result_.iterations;
            ending end = run_from_start();
            keep_best(end);
            whole_.result_.history.back() = whole_.best_.plain;
            if (whole_.converged()) return solve_stop::converged;
            if (end == ending::limit) return solve_stop::limit;
            if (end == ending::cancelled) return solve_stop::cancelled;
            if (end == ending::outpaced) return solve_stop::stagnation;
            if (!unsolved_rows_ && whole_.passes_plain(whole_.best_)) {
                strikes_ = 0;
                continue;
            }
            const double gain = merit(whole_.best_) / start;
            if ((end != ending::cycle || gain > 0.7) && rescale()) continue;
            if (const auto reason = gives_up(end, gain, whole_.result_.iterations > before)) return *reason;
        }
    }

private:
    using state = core::krylov_progress;
    using limits = std::numeric_limits<real_of<T>>;
    enum class ending { reached, cycle, broke_down, indefinite, stalled, outpaced, limit, cancelled };

    /// Starts in a row that bring too little, before a method gives up.
    static constexpr int most_strikes = 3;

    std::unique_ptr<krylov_method<T>> method_on(basic_operator<T>& a) const {
        const std::int64_t restart = std::min(whole_.options_.restart, rules_.nearly_exact ? 8 : whole_.limit_);
        return kind_.make<T>({system_.ctx, a, system_.m, system_.weights, restart, impatient_});
    }

    /// The norm that is being brought down.
    double merit(const iterate& it) const {
        return !unsolved_rows_ ? it.plain : whole_.passes_plain(it) ? it.scaled : HUGE_VAL;
    }

    /// Why there is no next start; or prepares it.
    std::optional<solve_stop> gives_up(ending end, double gain, bool moved) {
        if (end == ending::stalled) return solve_stop::stagnation;
        if (end == ending::indefinite) {
            whole_.indefinite_ = true;
            whole_.note(fmt::format("{} found that A is not definite", kind_.title));
            return solve_stop::breakdown;
        }
        if (end == ending::reached) margin_ = 0.25;
        if (whole_.options_.run_to_limit && method_->cycle() > 0 && end != ending::broke_down && moved) return {};

        const double enough = end != ending::cycle ? 0.7 : impatient_ ? 0.99 : 0.9999;
        strikes_ = gain < enough ? 0 : strikes_ + 1;
        const solve_stop reason = end == ending::broke_down ? solve_stop::breakdown : solve_stop::stagnation;
        const bool new_path = kind_.has_shadow && end != ending::cycle;
        if (strikes_ == most_strikes || (gain >= 1 && !new_path)) return reason;
        if (strikes_ > 0 && whole_.tolerance_ < 0.1 * whole_.best_.plain && whole_.at_floor()) return reason;
        if (end == ending::broke_down && new_path && seed_ == 0)
            whole_.note(fmt::format("{} broke down after iteration {}, and went on with another shadow vector",
                                    kind_.title, whole_.result_.iterations));
        if (new_path && (end == ending::broke_down || gain >= 1)) ++seed_;
        return {};
    }

    /// Leaves the outcome in the trial.
    ending run_from_start() {
        if (unsolved_rows_) {
            const unsolved_rows rows = whole_.meter_.isolate(whole_.side(), whole_.best_.x.data(), trial_.r.data());
            start_ = rows.plain;
            enter(trial_.r, entered_);
            start_method(std::clamp(rows.aim, start_ * 0.1 * limits::epsilon(), start_ * 0.1));
        } else {
            start_ = whole_.best_.plain;
            enter(whole_.best_.r, entered_);
            // After a miss, the true residual is watched more closely.
            start_method(
                std::max(whole_.tolerance_ * margin_, start_ * (margin_ < 1 ? 0.01 : 0.1 * limits::epsilon())));
        }
        lowest_ = before_rise_ = {now_.estimate, 0};
        rise_ = 1;
        for (;;) {
            const ending end = advance();
            form_trial();
            if (method_->cycle() > 0) whole_.show(trial_.x);
            // One iteration gives x no time to run away, and a caller with an exact M may count the products.
            const bool routine = end == ending::reached || end == ending::cycle;
            whole_.measure(trial_, whole_.result_.iterations <= 1 ? std::optional(false)
                                   : routine                      ? std::nullopt
                                                                  : std::optional(true));
            if (end != ending::reached || unsolved_rows_ || whole_.passes_plain(trial_) || method_->cycle() > 0 ||
                drifted())
                return end;
            const double correction = trial_.plain / now_.estimate;
            lowest_ = {trial_.plain, now_.steps};
            method_->resume(correction, std::max(0.8 * whole_.tolerance_, trial_.plain * 1e-3));
            now_ = method_->read_state();
        }
    }

    void start_method(double aim) {
        method_->start(entered_.data() + system_.solved_rows, start_ * system_.unit, aim, seed_);
        now_ = method_->read_state();
    }

    /// Reading the state stalls a GPU, and iterations past the end still cost their launches. So a batch grows while
    /// the end is far.
    std::int64_t next_batch(std::int64_t last_batch, double before) const {
        const double needed =
            static_cast<double>(last_batch) * std::log(now_.aim / now_.estimate) / std::log(now_.estimate / before);
        const auto most = static_cast<double>(std::min<std::int64_t>(2 * last_batch, state::window));
        return static_cast<std::int64_t>(needed > 0 ? std::min(0.75 * needed + 1, most) : most);
    }

    ending advance() {
        solve_result& result = whole_.result_;
        const solve_options& options = whole_.options_;
        const std::int64_t cycle = method_->cycle() > 0 ? method_->cycle() : INT64_MAX;
        const bool shows = options.on_iterate && method_->cycle() == 0;
        const bool one_by_one = options.on_iterate || !whole_.ctx_.is_gpu();
        // Information needs about so many iterations to cross a mesh.
        const auto patience = static_cast<std::int64_t>(200 + 2 * std::sqrt(static_cast<double>(system_.unknowns)));
        const double steep = std::pow(limits::epsilon(), -0.25);
        mark gained{now_.estimate, now_.steps};
        for (std::int64_t batch = rules_.nearly_exact ? 1 : 4; now_.stop == state::running;) {
            if (result.iterations == whole_.limit_) return ending::limit;
            if (now_.steps == cycle) return ending::cycle;
            const state before = now_;
            batch = std::min({one_by_one ? 1 : batch, whole_.limit_ - result.iterations, cycle - now_.steps});
            take_steps(batch);
            bool stalled = false;
            for (std::int64_t k = before.steps; k < now_.steps; ++k, ++result.iterations) {
                const double estimate = result.history.emplace_back(now_.history[k % state::window]);
                if (estimate < lowest_.estimate) lowest_ = {estimate, k + 1};
                if (estimate > rise_ * lowest_.estimate) {
                    if (rise_ < steep) before_rise_ = lowest_;
                    rise_ = estimate / lowest_.estimate;
                }
                if (estimate < 0.9 * gained.estimate) gained = {estimate, k};
                stalled = k - gained.steps > (kind_.lowers_error ? 20 : 1) * patience;
            }
            if (shows && now_.steps > before.steps) {
                form_trial();
                whole_.show(trial_.x);
            }
            if (options.progress && !options.progress(result.iterations, now_.estimate)) return ending::cancelled;
            if (stalled && (impatient_ || unsolved_rows_) && now_.stop == state::running) return ending::stalled;
            if (now_.stop == state::running && outpaced()) return ending::outpaced;
            batch = next_batch(batch, before.estimate);
        }
        return now_.stop == state::reached      ? ending::reached
               : now_.stop == state::indefinite ? ending::indefinite
                                                : ending::broke_down;
    }

    bool outpaced() {
        const std::int64_t iterations = whole_.result_.iterations, seen = iterations - first_seen_;
        if (!rules_.gives_way || whole_.options_.run_to_limit || seen < 8 || iterations < next_look_) return false;
        next_look_ = iterations + 1 + seen / 8;
        const double remaining =
            iterations_to(unsolved_rows_ ? now_.aim : whole_.tolerance_, std::span(whole_.result_.history).last(seen));
        return rules_.gives_way(iterations - first_iteration_, remaining, whole_.limit_ - iterations);
    }

    void take_steps(std::int64_t count) {
        for (std::int64_t k = 0; k < count; ++k) method_->step(now_.steps + k);
        now_ = method_->read_state();
    }

    /// Makes the trial, or a better iterate on the way to it, the solve's x, unless that is better still.
    void keep_best(ending& end) {
        iterate& best = whole_.best_;
        if (rules_.on_trial && !whole_.passes_plain(trial_)) {
            whole_.singular_ = true;
            return;
        }
        if (whole_.passes(trial_) || (whole_.options_.run_to_limit && !unsolved_rows_)) {
            if (std::isfinite(trial_.plain)) std::swap(best, trial_);
            return;
        }
        const residual_norms last = trial_;
        disown_runaway();
        // A steep rise leaves large rounding errors in x, and the estimates after it may be far too low.
        const std::int64_t steps = now_.steps;
        const double worth_it = end == ending::outpaced ? 0.01 : 0.5;
        for (const mark& low : {lowest_, before_rise_}) {
            if (unsolved_rows_ || end == ending::cancelled || method_->cycle() > 0) break;
            const bool untried = low.steps < steps && low.steps != now_.steps;
            if (untried && low.estimate < worth_it * std::min(start_, trial_.plain) && !go_back(low.steps))
                end = ending::cancelled;
        }
        // The residual of CG rises by no more than the root of the condition number.
        const bool soared = kind_.lowers_error && !unsolved_rows_ && rise_ * rise_ > nearly_singular();
        if (soared || ran_away(last, trial_) || ran_away(last, best)) whole_.singular_ = true;

        // Along a null vector, a far larger x buys only a slightly smaller residual.
        const bool swells = whole_.singular_ && trial_.rounding.value_or(0) > 10 * rounding_of(best);
        const bool cut_short = end == ending::limit || end == ending::cancelled;
        const bool has_less_error = cut_short && kind_.lowers_error && !unsolved_rows_ && !swells;
        if (merit(trial_) < (has_less_error ? HUGE_VAL : (swells ? 0.5 : 1) * merit(best))) std::swap(best, trial_);
    }

    static double rounding_of(const residual_norms& it) {
        return std::max<double>(it.rounding.value_or(0), limits::epsilon());
    }
    /// A condition number.
    static double nearly_singular() { return std::pow(limits::epsilon(), -0.75); }
    /// Whether the step between two iterates is so long, for the change in the residual, that A is nearly singular.
    static bool ran_away(const residual_norms& to, const residual_norms& from) {
        return std::isfinite(to.plain) && rounding_of(to) > 100 * rounding_of(from) &&
               rounding_of(to) > limits::epsilon() * nearly_singular() * (to.plain + from.plain);
    }

    /// The next strategy could not undo a step that gains little, and makes x huge.
    void disown_runaway() {
        if (impatient_ && !rules_.nearly_exact && trial_.plain > 0.1 * whole_.best_.plain &&
            ran_away(trial_, whole_.best_))
            trial_.plain = HUGE_VAL;
    }

    /// Every run gives the same bits, so the steps to an earlier iterate are taken again, which spares a solve that
    /// succeeds the cost of keeping iterates. Leaves the better of that and the trial. Returns false if cancelled.
    bool go_back(std::int64_t steps) {
        const solve_options& options = whole_.options_;
        for (start_method(0); now_.steps < steps && now_.stop == state::running;) {
            take_steps(std::min<std::int64_t>(steps - now_.steps, whole_.ctx_.is_gpu() ? state::window : 1));
            if (options.progress && !options.progress(whole_.result_.iterations, now_.estimate)) return false;
        }
        iterate last = std::exchange(trial_, iterate(system_.ctx, system_.unknowns));
        form_trial();
        whole_.measure(trial_, true);
        disown_runaway();
        if (last.plain < trial_.plain) trial_ = std::move(last);
        return true;
    }

    /// A method squares the entries of A M^-1 v. Returns whether those are out of range, and will now be scaled.
    bool rescale() {
        if (std::exchange(scale_checked_, true)) return false;
        const vector_view<T> v = of_method(entered_), w = of_method(work_), z = of_method(trial_.x);
        if (system_.m) system_.m->apply(v, z);
        system_.apply(system_.m ? z : v, w);
        const real_of<T> size = norm2<T>(system_.ctx, w) / norm2<T>(system_.ctx, v);
        if (!std::isnormal(size) || std::abs(std::ilogb(size)) < limits::max_exponent / 4) return false;
        method_.reset();
        method_ = method_on(scaled_.emplace(system_.ctx, system_, std::ldexp(real_of<T>{1}, -std::ilogb(size))));
        return true;
    }

    vector_view<T> of_method(buffer<V>& v) const {
        return {reinterpret_cast<T*>(v.data()) + system_.solved_rows, system_.rows()};
    }

    /// Scales by the residual at the start, so that the method's numbers are near 1.
    real_of<T> scale() const { return static_cast<real_of<T>>(start_ * whole_.b_norm_); }

    void enter(const buffer<V>& r, buffer<V>& to) {
        trivet::run(whole_.ctx_, to.size(),
                    core::enter_system<V>{r.data(), system_.left, system_.numbers, scale(), to.data()});
        system_.forward(to.data());
    }

    void form_trial() {
        const std::int64_t solved = system_.solved_rows;
        if (solved > 0)
            copy_values(whole_.ctx_, vector_view(entered_.data(), solved), vector_view(work_.data(), solved));
        method_->solution(now_.steps, work_.data() + solved);
        if (scaled_) scaled_->scale(of_method(work_));
        system_.backward(work_.data());
        trivet::run(whole_.ctx_, work_.size(),
                    core::leave_system<V>{whole_.best_.x.data(), work_.data(), system_.right, system_.numbers, scale(),
                                          trial_.x.data()});
    }

    bool drifted() {
        if (!(now_.estimate > 0) || !std::isfinite(trial_.plain)) return true;
        enter(trial_.r, work_);
        const double norm = norm2<T>(whole_.ctx_, of_method(work_));
        return !(norm > 0 && norm <= 1.5 * std::sqrt(now_.squares));
    }

    struct mark {
        double estimate;
        std::int64_t steps;
    };

    iteration& whole_;
    precond::linear_system<T>& system_;
    const turn& rules_;
    const method_entry& kind_;
    bool impatient_;
    std::optional<scaled_operator<T>> scaled_;
    std::unique_ptr<krylov_method<T>> method_;
    buffer<V> entered_{system_.ctx, system_.unknowns}, work_{system_.ctx, system_.unknowns};
    iterate trial_{system_.ctx, system_.unknowns};
    /// The aim, as a share of the tolerance.
    double margin_ = 1;
    std::uint64_t seed_ = 0;
    int strikes_ = 0;
    bool scale_checked_ = false;
    std::int64_t first_iteration_ = whole_.result_.iterations, first_seen_ = first_iteration_, next_look_ = 0;

    // Of the present start.
    bool unsolved_rows_ = false;
    double start_ = 0;
    state now_{};
    /// The lowest estimate, and the lowest before the first steep rise or, without one, before the greatest.
    mark lowest_{}, before_rise_{};
    /// The greatest ratio of an estimate to an earlier one.
    double rise_ = 1;
};

}  // namespace trivet::solvers
