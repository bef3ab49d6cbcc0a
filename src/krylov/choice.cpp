#include "krylov/choice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "krylov/method.hpp"
#include "krylov/notes.hpp"
#include "krylov/options.hpp"
#include "krylov/policy.hpp"
#include "precond/registry.hpp"

namespace trivet::solvers {
namespace {

using survey = core::matrix_survey;

/// A strategy that would run out of iterations counts as so many times dearer. That is no reason for any expense.
constexpr double past_limit = 4;

bool has_one_sign(const matrix_facts& a) { return a.everywhere(survey::positive) || a.everywhere(survey::negative); }
bool pivots(const solve_strategy& s) { return precond::has(s.precond, &precond::entry::pivots); }
bool needs_hermitian(krylov method) { return method == krylov::cg || method == krylov::minres; }

/// Each colour is a pass of its own, and on a CPU only two colours beat the natural order.
bool colours_pay(const matrix_facts& a, int colours) {
    return !a.has_lines() && colours > 0 && colours <= (a.on_gpu ? 16 : 2);
}

/// Stencils with more than seven points have triangles, and need about a colour for every three.
int fewest_colours(const matrix_facts& a) {
    return a.entries <= 7 * a.rows ? 2 : static_cast<int>(std::min<std::int64_t>(1 + a.entries / a.rows / 3, 1000));
}

}  // namespace

chooser::chooser(const solve_options& options, callers_preconditioner m, std::optional<matrix_facts> facts,
                 double solves)
    : options_(&options), facts_(std::move(facts)), solves_(solves) {
    const solve_strategy& asked = options.strategy;
    by_cost_ = facts_ && facts_->rows > 0 && !m && asked == solve_strategy{asked.method} &&
               !options.single_precision_factors && (facts_->survey.hermitian() || !needs_hermitian(asked.method));
    by_cost_ ? list_all() : list_named(m);
    choose_first();
}

void chooser::add(krylov method, preconditioner precond, bool fast) {
    const solve_strategy& asked = options_->strategy;
    if (asked.method != krylov::automatic && method != asked.method) return;
    candidate c{{method, precond}};
    solve_strategy& s = c.strategy;
    const int fewest = by_cost_ ? fewest_colours(*facts_) : 0;
    if (has_factors(s)) {
        s.order = asked.order;
        if (s.order == ordering::automatic && fast && colours_pay(*facts_, by_cost_ ? fewest : facts_->colours()))
            s.order = ordering::multicolour;
        if (s.order == ordering::automatic || (!by_cost_ && s.order == ordering::multicolour && facts_->colours() < 1))
            s.order = ordering::natural;
        s.form = asked.form != factor_form::automatic          ? asked.form
                 : fast && !options_->single_precision_factors ? factor_form::eisenstat
                                                               : factor_form::substitution;
    }
    if (by_cost_) {
        c.is_lower_bound = pivots(s) || s.order == ordering::multicolour;
        c.predicted = cost_of(*facts_, s, *options_, fewest, hoped_fill(*facts_));
        if (pivots(s)) c.predicted.set_up += time_to_analyse(*facts_);
    }
    if (std::ranges::count(candidates_, s, &candidate::strategy) == 0) candidates_.push_back(c);
}

void chooser::list_named(callers_preconditioner m) {
    const solve_strategy& asked = options_->strategy;
    const bool hermitian = facts_ && facts_->survey.hermitian();
    const bool open = asked.precond == preconditioner::automatic && facts_ && !m;
    const preconditioner named = m ? preconditioner::callable : facts_ ? asked.precond : preconditioner::none;
    const auto add_or_named = [&](krylov method, preconditioner precond, bool fast = false) {
        add(method, open ? precond : named, fast);
    };
    if (asked.method == krylov::automatic && (named == preconditioner::lu || (m && !m->fixed)))
        return add(krylov::fgmres, named);

    // A dominant diagonal all but ensures that the factorisation of the diagonal alone exists, and does well.
    const bool fast = open && facts_->everywhere(survey::dominant) && facts_->rows > 0;
    const auto first = hermitian && facts_->everywhere(survey::positive) ? preconditioner::ic0 : preconditioner::ilu0;
    const krylov leading = asked.method != krylov::automatic                            ? asked.method
                           : named == preconditioner::ilut                              ? krylov::gmres
                           : hermitian && has_one_sign(*facts_) && (!m || m->hermitian) ? krylov::cg
                                                                                        : krylov::bicgstab;
    add_or_named(leading, first, fast);
    add_or_named(leading, first);
    if (!needs_hermitian(asked.method)) {
        add_or_named(krylov::bicgstab, preconditioner::ilu0);
        add_or_named(krylov::gmres, preconditioner::ilu0);
        add_or_named(krylov::bicgstab, preconditioner::none);
    }
    add_or_named(asked.method == krylov::automatic ? krylov::gmres : asked.method, preconditioner::none);
}

void chooser::list_all() {
    const matrix_facts& a = *facts_;
    const krylov asked = options_->strategy.method;
    const bool hermitian = a.survey.hermitian(), whole_diagonal = a.survey.of[survey::zero] == 0;
    add(asked == krylov::automatic ? krylov::fgmres : asked, preconditioner::lu);
    for (const krylov method : method_registry::kinds()) {
        const bool definite_m = needs_hermitian(method), named = method == asked;
        if (!named &&
            (method == krylov::fgmres || (definite_m && !hermitian) || (method == krylov::cg && !a.seems_definite())))
            continue;
        if (!definite_m || has_one_sign(a)) {
            const auto factors =
                definite_m && a.everywhere(survey::positive) ? preconditioner::ic0 : preconditioner::ilu0;
            if (whole_diagonal) add(method, preconditioner::jacobi);
            if (whole_diagonal) add(method, preconditioner::amg);
            add(method, factors, a.everywhere(survey::dominant));
            if (named || method != krylov::minres) add(method, factors);
        }
        if (!definite_m && (named || method == krylov::gmres)) add(method, preconditioner::ilut);
        if (named || method != krylov::cg) add(method, preconditioner::none);
    }
}

void chooser::expect(bool definite) {
    const double tolerance = relative_tolerance(*options_, facts_->epsilon);
    for (int family = 0; family < families; ++family)
        expected_[family] =
            std::max(expected_[family], expected_iterations(*facts_, cost_family(family), tolerance, definite));
}

double chooser::total(const candidate& c, const expectations& expected) const {
    const double iterations = std::max(1.0, c.predicted.share * expected[c.predicted.family]);
    // A guess may have to be given up, and then its set-up is lost. That never happens to exact factors.
    const double at_risk = c.predicted.family == plain && !facts_->on_gpu ? 2 : 1;
    const double time = at_risk * c.predicted.set_up / solves_ + iterations * c.predicted.iteration;
    return iterations > static_cast<double>(options_->max_iterations.value_or(INT64_MAX)) ? past_limit * time : time;
}

std::optional<std::size_t> chooser::cheapest(const expectations& expected, std::optional<std::size_t> besides) const {
    const auto rank = [&](const candidate& c) { return std::tuple(c.last_resort, c.gave_way, total(c, expected)); };
    std::optional<std::size_t> best;
    for (std::size_t k = 0; k < candidates_.size(); ++k)
        if (!candidates_[k].out && k != besides &&
            (!best || (by_cost_ && rank(candidates_[k]) < rank(candidates_[*best]))))
            best = k;
    return best;
}

void chooser::refine_prediction(candidate& c) {
    c.is_lower_bound = false;
    if (!pivots(c.strategy)) {
        const int colours = facts_->colours();
        if (!colours_pay(*facts_, colours)) c.strategy.order = ordering::natural;
        c.predicted = cost_of(*facts_, c.strategy, *options_, colours, {});
    } else if (const auto fill = facts_->fill()) {
        c.predicted = cost_of(*facts_, c.strategy, *options_, 0, *fill);
        c.out = c.predicted.family == exact && !precond::lu::may_fit(*fill, options_->lu, facts_->on_gpu);
    } else {
        c.out = true;
    }
}

bool chooser::pick(std::optional<std::size_t> besides) {
    for (;;) {
        const auto best = cheapest(expected_, besides);
        if (!best) return false;
        if (!candidates_[*best].is_lower_bound) {
            current_ = *best;
            return true;
        }
        refine_prediction(candidates_[*best]);
    }
}

void chooser::choose_first() {
    if (by_cost_) expect(facts_->seems_definite());
    pick();
    const candidate& chosen = candidates_[current_];
    reason_.clear();
    if (!by_cost_ || chosen.predicted.family == plain) return;
    const candidate* next = nullptr;
    for (const candidate& c : candidates_)
        if (!c.out && c.predicted.family == plain && (!next || total(c, expected_) < total(*next, expected_)))
            next = &c;
    reason_ = fmt::format("auto chose {}", describe(chosen.strategy));
    if (facts_->survey.of[survey::zero] > 0)
        reason_ += ", as the diagonal has zeros";
    else if (!facts_->seems_definite())
        reason_ += ", as A is not definite";
    if (next)
        reason_ +=
            fmt::format("; {} was predicted to cost {}{:.2g} times as much", describe(next->strategy),
                        next->is_lower_bound ? "at least " : "", total(*next, expected_) / total(chosen, expected_));
}

void chooser::follow(const chooser& earlier) {
    if (!by_cost_ || !earlier.by_cost_ || facts_->survey.hermitian() != earlier.facts_->survey.hermitian() ||
        facts_->seems_definite() != earlier.facts_->seems_definite())
        return;
    expected_ = earlier.expected_;
    for (candidate& c : candidates_) {
        // A hierarchy that exists takes new values for a part of its set-up.
        if (c.predicted.family == multigrid && earlier.current().precond == preconditioner::amg)
            c.predicted.set_up *= 0.4;
    }
    choose_first();
}

bool chooser::has_alternative() const {
    const auto others = std::ranges::count(candidates_, false, &candidate::out) - 1;
    return others > 0 || candidates_.front().strategy.method != candidates_.back().strategy.method;
}

/// The rate of a few iterations says little. So the present strategy first spends half as much as its own set-up cost,
/// and either as much as its rival's would or a tenth to a quarter of the rival's whole cost. The rate is believed only
/// to thirty times as far as it was seen.
bool chooser::gives_way(std::int64_t spent, double remaining, std::int64_t left) {
    const cost own = candidates_[current_].predicted;
    const auto done = static_cast<double>(spent);
    if (!by_cost_ || own.family == exact || 2 * done * own.iteration < own.set_up / solves_) return false;
    remaining_ = std::min(remaining, 30 * done);
    expectations revised = expected_;
    revised[own.family] = std::max(revised[own.family], (done + remaining_) / own.share);
    // Multigrid that is slow has met a matrix on which the plain family is far slower.
    if (own.family != plain) revised[plain] = std::max(revised[plain], 10 * revised[own.family]);
    const double to_go = remaining_ * own.iteration * (remaining_ > static_cast<double>(left) ? past_limit : 1);
    for (;;) {
        const auto best = cheapest(revised, current_);
        if (!best || candidates_[*best].last_resort || candidates_[*best].gave_way) return false;
        candidate& rival = candidates_[*best];
        const double price = total(rival, revised);
        // Residuals often fall fast at first, so the more has been spent, the less a promising rate is believed.
        const double share_spent = done * own.iteration / price, lead = to_go / price * (1 + 3 * share_spent);
        const bool seen_enough =
            share_spent * std::clamp(lead, 4.0, 10.0) > 1 || done * own.iteration > rival.predicted.set_up / solves_;
        if (lead < 1.25 || !seen_enough) return false;
        if (!rival.is_lower_bound) {
            expected_ = revised;
            rival_ = best;
            return true;
        }
        refine_prediction(rival);
    }
}

std::optional<std::string> chooser::move_on(const setback& end) {
    const std::size_t last = current_;
    const candidate ended = candidates_[last];
    const auto spent = static_cast<double>(end.iterations);
    time_spent_ += ended.predicted.set_up + spent * ended.predicted.iteration;
    if (const auto rival = std::exchange(rival_, std::nullopt)) {
        current_ = *rival;
        candidates_[last].gave_way = true;
        reason_ = fmt::format("auto chose {}, as {} was too slow", describe(current()), describe(ended.strategy));
        return fmt::format(
            "after {} iterations {} seemed to need {:.0f} more, so {} took over, which was predicted "
            "to cost less",
            end.iterations, describe(ended.strategy), remaining_, describe(current()));
    }

    candidates_[last].out = !std::exchange(deferred_, false);
    solve_strategy same = ended.strategy;
    for (candidate& c : candidates_) {
        same.method = c.strategy.method;
        const bool needs_definite = c.strategy.method == krylov::cg && options_->strategy.method != krylov::cg;
        if ((end.stop == solve_stop::bad_pivot && c.strategy == same) || (by_cost_ && end.indefinite && needs_definite))
            c.out = true;
        // A small singular value that hides from one member of a family hides from the others.
        if (by_cost_ && end.stop == solve_stop::inaccurate && c.predicted.family == ended.predicted.family)
            c.last_resort = true;
    }
    if (by_cost_) {
        double& expected = expected_[ended.predicted.family];
        expected = 4 * std::max(expected, spent / ended.predicted.share);
        if (end.indefinite) expect(false);
    }
    // A singular system is not worth much more than has been spent on it, unless that is only a second.
    const bool found = pick(last);
    if (!found || (by_cost_ && end.ran_away && total(candidates_[current_], expected_) > 10 * time_spent_ + 1e9)) {
        current_ = last;
        return {};
    }
    if (by_cost_) reason_ = fmt::format("auto chose {}, as {} failed", describe(current()), describe(ended.strategy));
    return note_on_change(ended.strategy, end.stop, current());
}

void chooser::factors_failed(bool singular) {
    candidate& own = candidates_[current_];
    deferred_ = singular && by_cost_ && !own.last_resort;
    own.last_resort = singular;
    for (candidate& c : candidates_)
        if (&c != &own && (!singular || c.predicted.family != plain)) c.out = true;
    const auto spare = cheapest(expected_, current_);
    if (!by_cost_ || !spare) return;
    const krylov asked = options_->strategy.method;
    const solve_strategy least_residual{asked == krylov::automatic ? krylov::gmres : asked, preconditioner::none};
    for (candidate& c : candidates_) {
        if (&c == &own || c.strategy == least_residual) continue;
        (&c == &candidates_[*spare] ? c.last_resort : c.out) = true;
    }
}

void chooser::converged(std::int64_t iterations) {
    const cost& own = candidates_[current_].predicted;
    if (by_cost_ && iterations > 0) expected_[own.family] = static_cast<double>(iterations) / own.share;
    for (candidate& c : candidates_) c.gave_way = false;
    rival_.reset();
    time_spent_ = 0;
}

void chooser::start_again() {
    for (candidate& c : candidates_) {
        c.is_lower_bound = c.is_lower_bound || (by_cost_ && pivots(c.strategy) && c.out);
        c.out = c.last_resort = c.gave_way = false;
    }
    expected_ = {};
    rival_.reset();
    deferred_ = false;
    time_spent_ = 0;
    choose_first();
}

}  // namespace trivet::solvers
