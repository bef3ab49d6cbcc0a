#include "krylov/driver.hpp"

#include <fmt/core.h>

#include "krylov/notes.hpp"
#include "krylov/options.hpp"
#include "runtime/checks.hpp"

namespace trivet::solvers {

template <scalar T>
iteration<T>::iteration(error_estimator<T>& estimator, vector_view<const T> b, vector_view<T> x,
                        const solve_options& options, const head_start<T>* start)
    : state_{estimator, options, x, buffer<T>(estimator.matrix().ctx(), b.size)} {
    const projected_matrix<T>& a = state_.a();
    copy_values(a.ctx(), b, state_.b.view());
    state_.b_norm = norm2(a.ctx(), b);
    if (!std::isfinite(state_.b_norm)) fail(errc::invalid_input, "solve", "b holds NaN or Inf, or its norm overflows");
    if (a.left) {
        outside_ = a.keep_range(state_.b);
        state_.b_norm = norm2<T>(a.ctx(), state_.b);
    }
    state_.asked = tolerances_of(options, state_.b_norm, std::numeric_limits<real_of<T>>::epsilon());
    state_.limit = options.max_iterations.value_or(default_limit(b.size));
    if ((start || options.use_guess) && state_.b_norm > 0) {
        best_ = std::make_shared<iterate<T>>(a.ctx(), b.size);
        copy_values(a.ctx(), start ? start->x : vector_view<const T>(x), best_->x.view());
        a.measure(state_.side(), *best_, find_rounding::if_met);
        if (start) best_->error = start->error;
        if (!std::isfinite(best_->residual) && !start)
            fail(errc::invalid_input, "solve", "the guess, or A times it, holds NaN or Inf");
    }
    if (start) state_.result = start->so_far;
    if (!best_ || !std::isfinite(best_->residual)) best_ = zero();
    if (state_.b_norm == 0) state_.result.iterations = 0, state_.result.history.clear();
    state_.result.history.resize(state_.result.iterations + 1, best_->residual);
}

template <scalar T>
shared_iterate<T> iteration<T>::zero() const {
    const context& ctx = state_.a().ctx();
    auto made = std::make_shared<iterate<T>>(ctx, state_.b.size());
    if (state_.b.size() > 0) ctx.fill_bytes(made->x.data(), 0, made->x.bytes());
    copy_values(ctx, state_.b.cview(), made->r.view());
    made->residual = made->scaled = made->error = state_.b_norm > 0 ? 1 : 0;
    return made;
}

template <scalar T>
solve_stop iteration<T>::run(const preparer& prepare, chooser* choice, bool may_widen) {
    const tolerances& t = state_.asked;
    if (goal_of(*best_, t) == goal::none) return solve_stop::converged;
    if (choice && !choice->reason().empty()) note_once(choice->reason());

    prepared_strategy<T> strategy;
    std::optional<turn<T>> present;
    const auto begin_turn = [&](bool first) {
        strategy = prepare();
        if (!state_.auxiliary) state_.estimator.try_again();
        // Exact factors gain nothing from another method's x, and could not undo a huge one.
        return present
            .emplace(state_, strategy, strategy.exact && !first ? zero() : best_,
                     [&](auto... problem) { return solve_auxiliary(strategy, problem...); })
            .look();
    };
    observation seen = begin_turn(true);
    for (int poor_starts = 0;;) {
        const decision d = decide(seen, t, present->rules(), poor_starts);
        poor_starts = d.poor_starts;
        if (d.next == action::go_on) {
            seen = present->go_on();
        } else if (d.next == action::restart) {
            if (d.new_shadow && seen.end == ending::broke_down) note_once(note_on_new_shadow(strategy.method));
            seen = present->restart(d.new_shadow);
        } else {
            if (seen.end == ending::indefinite) note_once(note_on_indefinite(strategy.method));
            const setback why{verdict(seen.best, t, d.reason), present->iterations(), state_.indefinite,
                              state_.ran_away};
            end_turn(*present, strategy, d.next == action::stop ? solve_stop::converged : d.reason, choice);
            // The next strategy replaces this one's system.
            present.reset();
            if (choice && why.stop == solve_stop::converged) choice->converged(why.iterations);
            const bool widens = may_widen && (settled(seen.best, t) || (strategy.exact && strategy.system));
            if (d.next == action::stop || !choice || widens) return d.reason;
            const std::optional<std::string> change = choice->move_on(why);
            if (!change) return d.reason;
            state_.result.notes.push_back(*change);
            seen = begin_turn(false);
        }
    }
}

template <scalar T>
void iteration<T>::end_turn(const turn<T>& ended, const prepared_strategy<T>& strategy, solve_stop reason,
                            chooser* choice) {
    const tolerances& t = state_.asked;
    const iterate<T>& made = *ended.best();
    // Singular factors make x huge where there is no solution. Their x waits until the others have had their turn.
    const bool provisional = strategy.singular && choice && choice->has_last_resort_ahead();
    if (provisional && !(made.error < 1) && !is_final(made, t))
        state_.ran_away = true;
    else if (!strategy.exact || !is_better(*best_, made, t))
        best_ = ended.best();
    if (strategy.exact && choice && (reason == solve_stop::stagnation || reason == solve_stop::breakdown)) {
        on_rank_ = strategy.singular.value_or("");
        choice->factors_failed(strategy.singular.has_value());
    }
}

/// Counts as converged at the floor too.
template <scalar T>
solve_stop iteration<T>::solve_auxiliary(const prepared_strategy<T>& strategy, vector_view<const T> w, vector_view<T> y,
                                         double tolerance) {
    solve_options options{.rtol = tolerance, .restart = state_.options.restart};
    if (const auto& progress = state_.options.progress)
        options.progress = [&](std::int64_t /*iterations*/, double /*residual*/) {
            return progress(state_.result.iterations, state_.result.history.back());
        };
    iteration inner(state_.estimator, w, y, options);
    tolerances& t = inner.state_.asked;
    t.error = HUGE_VAL;
    inner.state_.auxiliary = true;
    const solve_stop reason = inner.run([&] { return strategy; });
    const iterate<T>& found = *inner.best_;
    copy_values(state_.a().ctx(), found.x.cview(), y);
    if (reason == solve_stop::cancelled) return reason;
    return settled(found, t) && found.scaled <= t.scaled ? solve_stop::converged : solve_stop::stagnation;
}

template <scalar T>
prepared_strategy<T> iteration<T>::introduce(precond::linear_system<T>* system, chooser& choice,
                                             const preconditioner_report& report, bool hermitian) {
    const solve_strategy s = choice.current();
    for (std::string& note : notes_on(s, report)) note_once(std::move(note));
    const auto unsuitable =
        note_on_unsuitable(s, hermitian, system && system->m ? system->m->properties() : preconditioner_properties{});
    if (unsuitable) note_once(*unsuitable);
    return {.system = report.usable ? system : nullptr,
            .method = s.method,
            .gives_up_early = choice.has_alternative() || unsuitable,
            .exact = s.precond == preconditioner::lu,
            .multigrid = report.hierarchy.levels.size() > 1 && s.precond != preconditioner::schur,
            .gives_way = [&](auto... progress) { return choice.gives_way(progress...); }};
}

template <scalar T>
void iteration<T>::note_once(std::string text) {
    if (std::ranges::count(state_.result.notes, text) == 0) state_.result.notes.push_back(std::move(text));
}

template <scalar T>
void iteration<T>::explain(solve_stop stop) {
    const tolerances& t = state_.asked;
    const quality& x = *best_;
    const bool met = x.residual <= t.residual, singular = state_.estimator.singular() && state_.b_norm > 0;
    if (met && stop != solve_stop::converged) note_once(note_on_inaccurate(x, t));
    const bool floored = !met && at_floor(x) && (x.error <= t.error || x.residual <= std::cbrt(t.epsilon));
    if (stop == solve_stop::stagnation && floored)
        note_once(fmt::format("the tolerance is below what rounding allows, which is about {:.2g}", x.residual));
    if (singular && is_final(x, t)) {
        note_once("A is singular to working precision, and x is one of many solutions");
    } else if (!is_final(x, t) && !(floored && on_rank_)) {
        if (on_rank_ && !on_rank_->empty()) note_once(*on_rank_);
        if (!met && state_.ran_away && !(on_rank_ && on_rank_->empty()))
            note_once("A looks singular, and b not in its range: x grew without lowering the residual");
    }
    if (outside_ > std::sqrt(t.epsilon))
        note_once(
            fmt::format("no x has a relative residual below {:.3g}, the part of b outside the range of A; the "
                        "residuals leave it out",
                        outside_));
}

template <scalar T>
solve_result iteration<T>::finish(solve_stop reason, const solve_strategy& strategy,
                                  const preconditioner_report& report) {
    copy_values(state_.a().ctx(), best_->x.cview(), state_.output);
    state_.a().ctx().synchronize();
    solve_result& result = state_.result;
    result.stop = verdict(*best_, state_.asked, reason);
    explain(result.stop);
    result.relative_residual = result.history.back() = best_->residual;
    result.scaled_residual = best_->scaled;
    result.error_estimate = best_->error;
    result.strategy = strategy;
    result.factors = report.factors;
    result.hierarchy = report.hierarchy;
    result.lu = report.lu;
    return std::move(result);
}

#define INSTANTIATE(T) template class iteration<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
