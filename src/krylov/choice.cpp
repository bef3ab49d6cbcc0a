#include "krylov/choice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "krylov/method.hpp"
#include "krylov/notes.hpp"
#include "krylov/options.hpp"
#include "krylov/policy.hpp"
#include "precond/registry.hpp"
#include "precond/renting.hpp"

namespace trivet::solvers {
namespace {

using count = core::matrix_survey;
using precond::family;

/// Beside CG, BiCGStab takes this share of the iterations, each with two products. Restarts slow GMRES by a factor,
/// the more so the longer it runs, and its orthogonalisation takes some more launches.
constexpr double bicgstab_share = 0.7, long_gmres = 3, short_gmres = 1.5, launches_of_gmres = 6;
/// The estimate of the error may take a second solve, of this share of the digits.
constexpr double second_solve = 0.75;
/// It does so too if multigrid takes more iterations than this for eight digits.
constexpr double of_good_cycle = 100;

/// A strategy that would run out of iterations counts as so many times dearer. That is no reason for any expense.
constexpr double past_limit = 4;
/// A failure raises its family's iterations by this factor. Where a strong preconditioner is slow, the plain family
/// takes so many times its iterations.
constexpr double after_failure = 4, plain_beside_strong = 10;
/// A rate is believed only so many times as far as it was seen.
constexpr double longest_forecast = 30;
/// Rates slow down, so one that disappoints leaves its family so many times the iterations that it forecasts.
constexpr double after_slowing = 3;
/// A singular system is worth so many times what has been spent on it, and a second more.
constexpr double worth_of_singular = 10, one_second = 1e9;

bool needs_hermitian(krylov method) { return method_registry::find(method)->needs_hermitian; }
int index_of(family f) { return static_cast<int>(f); }

}  // namespace

chooser::chooser(const solve_options& options, callers_preconditioner m, std::optional<matrix_facts> facts,
                 inspector inspect, solve_count solves)
    : options_(&options),
      m_(m),
      facts_(facts && facts->rows > 0 ? facts : std::nullopt),
      inspect_(std::move(inspect)),
      solves_(solves),
      is_open_(facts_ && !m && options.strategy.precond == preconditioner::automatic) {
    start_again();
}

void chooser::start_again() {
    // Memory may have been short only for the time.
    if (facts_ && facts_->factors && std::isinf(facts_->factors->bytes)) facts_->factors.reset();
    known_.fill(1);
    rival_.reset();
    deferred_ = false;
    time_spent_ = 0;
    list();
}

void chooser::update(matrix_facts facts, solve_count solves) {
    if (!facts_) return;
    facts.colours = facts_->colours;
    facts.separator = facts_->separator;
    facts.factors = facts_->factors;
    facts.couplings_of_first = facts_->couplings_of_first;
    facts_ = facts;
    solves_ = solves;
    state_ = std::min(state_, made::for_the_pattern);
    list();
}

void chooser::reconsider(solve_count solves) {
    solves_ = solves;
    if (const auto best = is_open_ ? pick() : std::nullopt; best && best != current_) {
        take(*best);
        explain_choice();
    }
}

void chooser::take(std::size_t chosen) {
    solve_strategy same = candidates_[chosen].strategy;
    same.method = current().method;
    if (same != current()) state_ = made::not_yet;
    current_ = chosen;
}

// The candidates

/// Lists all that may run, and takes the first.
void chooser::list() {
    const solve_strategy& asked = options_->strategy;
    const std::optional<candidate> before = candidates_.empty() ? std::nullopt : std::optional(candidates_[current_]);
    const bool hermitian = facts_ && facts_->survey.hermitian(), one_sign = facts_ && facts_->has_one_sign();
    candidates_.clear();
    const auto add_all = [&](preconditioner kind, const precond::entry* entry) {
        const krylov own = m_ && !m_->fixed ? krylov::fgmres : entry ? entry->method : krylov::automatic;
        const bool definite = hermitian && one_sign && (!m_ || m_->hermitian);
        std::vector<krylov> methods;
        if (asked.method != krylov::automatic) {
            if (!is_open_ || !entry || entry->keeps_symmetry || !needs_hermitian(asked.method))
                methods = {asked.method};
        } else if (own != krylov::automatic) {
            methods = {own};
            if (!is_open_ && own == krylov::gmres) methods.push_back(krylov::bicgstab);
        } else {
            if (definite && (!is_open_ || (entry && facts_->seems_definite()))) methods.push_back(krylov::cg);
            if (is_open_ && (entry ? definite : hermitian)) methods.push_back(krylov::minres);
            methods.insert(methods.end(), {krylov::bicgstab, krylov::gmres});
        }
        for (const krylov method : methods) {
            if (!is_open_ || !entry || !entry->has_factors) {
                add(method, kind);
            } else if (entry->needs_hermitian == (needs_hermitian(method) && facts_->everywhere(count::positive))) {
                // A dominant diagonal all but ensures that the factorisation of the diagonal alone exists, and does
                // well.
                if (facts_->everywhere(count::dominant)) add(method, kind, true);
                add(method, kind);
            }
        }
    };
    if (is_open_) {
        for (const preconditioner kind : precond::registry::kinds())
            if (precond::registry::find(kind)->predict) add_all(kind, precond::registry::find(kind));
        add_all(preconditioner::none, nullptr);
    } else {
        const preconditioner named = m_                                           ? preconditioner::callable
                                     : asked.precond == preconditioner::automatic ? preconditioner::none
                                                                                  : asked.precond;
        add_all(named, precond::registry::find(named));
    }

    const auto kept =
        std::ranges::find_if(candidates_, [&](const candidate& c) { return before && c.strategy == before->strategy; });
    if (kept == candidates_.end()) state_ = made::not_yet;
    current_ = kept == candidates_.end() ? 0 : kept - candidates_.begin();
    take(pick().value_or(0));
    explain_choice();
}

void chooser::add(krylov method, preconditioner precond, bool fast) {
    const solve_strategy& asked = options_->strategy;
    candidate c{{method, precond}, fast};
    if (asked.order == ordering::multicolour && facts_ && !facts_->colours) inspect_(*facts_, asked);
    predict(c);
    // An order or a form that is named asks for incomplete factors first.
    const bool names_factors = asked.order != ordering::automatic || asked.form != factor_form::automatic;
    if (is_open_ && names_factors && !(has_factors(c.strategy) && fast == facts_->everywhere(count::dominant)))
        c.rank = standing::last_resort;
    if (std::ranges::count(candidates_, c.strategy, &candidate::strategy) == 0) candidates_.push_back(c);
}

/// Also settles the order and the form of incomplete factors.
void chooser::predict(candidate& c) const {
    solve_strategy& s = c.strategy;
    if (has_factors(s)) {
        const solve_strategy& asked = options_->strategy;
        s.order = asked.order != ordering::automatic ? asked.order
                  : c.fast                           ? precond::fastest_order(*facts_)
                                                     : ordering::natural;
        if (facts_ && facts_->colours.value_or(1) < 1) s.order = ordering::natural;
        s.form = asked.form != factor_form::automatic            ? asked.form
                 : c.fast && !options_->single_precision_factors ? factor_form::eisenstat
                                                                 : factor_form::substitution;
    }
    const precond::entry* entry = precond::registry::find(s.precond);
    precond::predictor* const predictor = entry ? entry->predict : precond::predict_none;
    c.predicted = facts_ && predictor ? predictor(*facts_, s, *options_) : std::nullopt;
    if (!c.predicted) return;

    const matrix_facts& a = *facts_;
    precond::cost& p = *c.predicted;
    const double vectors = p.vector_length * (a.vectors_of_cg * a.vector() + 2 * a.on.latency);
    c.iteration = p.application + vectors;
    if (p.family == family::exact) return;
    if (s.method == krylov::bicgstab) {
        c.iteration *= 2;
        p.iterations *= bicgstab_share;
    } else if (s.method == krylov::minres) {
        c.iteration += vectors;
    } else if (s.method != krylov::cg) {
        // Four passes over half the basis.
        c.iteration += 2 * std::min(static_cast<double>(options_->restart), a.rows) * a.vector() +
                       launches_of_gmres * a.on.latency;
        if (!entry || entry->method == krylov::automatic)
            p.iterations *= p.family == family::plain ? long_gmres : short_gmres;
    }
}

void chooser::look_closer(const candidate& c) {
    inspect_(facts_.value(), c.strategy);
    for (candidate& each : candidates_) predict(each);
}

// Their costs, for each solve

double chooser::digits() const { return facts_.value().digits(relative_tolerance(*options_, facts_.value().epsilon)); }

/// The factor by which the estimate of the error lengthens a solve.
double chooser::with_estimate(const candidate& c) const {
    const matrix_facts& a = facts_.value();
    const family f = c.predicted.value().family;
    const bool is_free = !options_->check_scaled_residual || a.everywhere(count::dominant) || f == family::exact ||
                         (f == family::multigrid && a.favours_constants());
    return is_free ? 1 : 1 + second_solve / solves_.of_values;
}

/// What remains to be paid.
double chooser::set_up(const candidate& c) const {
    const made state = &c == &candidates_[current_] ? state_ : made::not_yet;
    const precond::cost& p = c.predicted.value();
    return (state == made::not_yet ? p.analysis / solves_.of_pattern : 0) +
           (state <= made::for_the_pattern ? p.numeric / solves_.of_values : 0);
}

double chooser::total(const candidate& c, const corrections& known) const {
    const precond::cost& p = c.predicted.value();
    const double iterations =
        p.family == family::exact ? 1 : std::max(1.0, digits() * known[index_of(p.family)] * p.iterations);
    const double time = set_up(c) + iterations * with_estimate(c) * c.iteration;
    return iterations > static_cast<double>(options_->max_iterations.value_or(INT64_MAX)) ? past_limit * time : time;
}

std::optional<std::size_t> chooser::cheapest(const corrections& known, std::optional<std::size_t> besides) const {
    const auto key = [&](std::size_t k) { return std::pair(candidates_[k].rank, total(candidates_[k], known)); };
    std::optional<std::size_t> best;
    for (std::size_t k = 0; k < candidates_.size(); ++k) {
        const bool may_run = candidates_[k].rank != standing::out && (!is_open_ || candidates_[k].predicted);
        if (may_run && k != besides && (!best || (is_open_ && key(k) < key(*best)))) best = k;
    }
    return best;
}

/// A fact that is dear is worked out only once the guess at it would win.
std::optional<std::size_t> chooser::pick(std::optional<std::size_t> besides) {
    for (;;) {
        const auto best = cheapest(known_, besides);
        if (!best || !is_open_ || !candidates_[*best].predicted.value().is_lower_bound) return best;
        look_closer(candidates_[*best]);
    }
}

void chooser::explain_choice() {
    const candidate& chosen = candidates_[current_];
    reason_.clear();
    if (!is_open_ || chosen.predicted.value().family == family::plain) return;
    const candidate* next = nullptr;
    for (const candidate& c : candidates_)
        if (c.rank != standing::out && c.predicted && c.predicted->family == family::plain &&
            (!next || total(c, known_) < total(*next, known_)))
            next = &c;
    const matrix_facts& a = facts_.value();
    reason_ = fmt::format("auto chose {}{}", describe(chosen.strategy),
                          !a.has_whole_diagonal() ? ", as the diagonal has zeros"
                          : !a.seems_definite()   ? ", as A is not definite"
                                                  : "");
    if (next)
        reason_ += fmt::format("; {} was predicted to cost {}{:.2g} times as much", describe(next->strategy),
                               next->predicted.value().is_lower_bound ? "at least " : "",
                               total(*next, known_) / total(chosen, known_));
}

/// Old factors stand in for new ones only if their least trial costs less, and only where the caller named none.
std::optional<double> chooser::renewal() const {
    const candidate& c = candidates_[current_];
    if (!c.predicted) return {};
    if (c.predicted->family != family::exact) return c.predicted->analysis / c.iteration;
    const double iterations = c.predicted->numeric / c.iteration;
    const bool pays = is_open_ && iterations > precond::least_for_a_rate * (1 + second_solve) * solves_.of_values;
    return pays ? std::optional(iterations) : std::nullopt;
}

// Changes of course

bool chooser::has_alternative() const { return candidates_.size() > 1 || state_ == made::for_older_values; }

bool chooser::gives_way(std::int64_t spent, double remaining, std::int64_t left, double second) {
    const candidate own = candidates_[current_];
    if (!own.predicted) return false;
    const precond::cost& p = *own.predicted;
    const auto done = static_cast<double>(spent);
    remaining_ = std::min(remaining, longest_forecast * done);
    const double paid = done * own.iteration;
    const bool is_poor_cycle = p.family == family::multigrid && done + remaining_ > digits() * of_good_cycle;
    if (is_poor_cycle && with_estimate(own) == 1)
        remaining_ += std::min(second, longest_forecast * done) / solves_.of_values;
    const double to_go = ((done + remaining_) * with_estimate(own) - done) * own.iteration *
                         (std::min(remaining, remaining_) > static_cast<double>(left) ? past_limit : 1);
    if (state_ == made::for_older_values) {
        const double anew = (p.family == family::exact ? p.numeric : p.analysis + p.numeric) / solves_.of_values;
        if (!precond::should_buy(paid, to_go, anew + total(own, known_))) return false;
        return (rival_ = current_).has_value();
    }
    // It first gets half the worth of its own set-up.
    if (!is_open_ || p.family == family::exact || 2 * paid < (p.analysis + p.numeric) / solves_.of_values) return false;

    corrections revised = known_;
    const auto raise = [&](family f, double iterations, double predicted) {
        revised[index_of(f)] = std::max(revised[index_of(f)], iterations / (digits() * predicted));
    };
    raise(p.family, done + after_slowing * remaining_, p.iterations);
    if (p.family != family::plain)
        raise(family::plain, plain_beside_strong * (done + remaining_),
              precond::predict_none(facts_.value(), {}, *options_).value().iterations / 2);
    for (;;) {
        const auto best = cheapest(revised, current_);
        if (!best || candidates_[*best].rank != standing::open ||
            !precond::should_buy(paid, to_go, total(candidates_[*best], revised)))
            return false;
        if (!candidates_[*best].predicted.value().is_lower_bound) {
            known_ = revised;
            return (rival_ = best).has_value();
        }
        look_closer(candidates_[*best]);
    }
}

std::optional<std::string> chooser::move_on(const setback& end) {
    const std::optional<std::size_t> rival = std::exchange(rival_, std::nullopt);
    const candidate ended = candidates_[current_];
    const auto spent = static_cast<double>(end.iterations);
    if (state_ == made::for_older_values) {
        state_ = made::too_long_ago;
        return fmt::format("{} was made for older values, and after {} iterations it was made anew",
                           name_of(ended.strategy.precond), end.iterations);
    }
    if (ended.predicted) time_spent_ += ended.predicted->analysis + ended.predicted->numeric + spent * ended.iteration;
    if (rival) {
        candidates_[current_].rank = standing::gave_way;
        take(*rival);
        reason_ = fmt::format("auto chose {}, as {} was too slow", describe(current()), describe(ended.strategy));
        return fmt::format(
            "after {} iterations {} seemed to need {:.0f} more, so {} took over, which was predicted to cost less",
            end.iterations, describe(ended.strategy), remaining_, describe(current()));
    }

    if (!std::exchange(deferred_, false)) candidates_[current_].rank = standing::out;
    const precond::cost own = ended.predicted.value_or(precond::cost{});
    if (is_open_ && ended.predicted) {
        double& known = known_[index_of(own.family)];
        known = after_failure * std::max(known, spent / (digits() * own.iterations));
        facts_.value().indefinite |= end.indefinite;
    }
    for (candidate& c : candidates_) {
        solve_strategy same = ended.strategy;
        same.method = c.strategy.method;
        const bool needs_definite =
            is_open_ && c.strategy.method == krylov::cg && options_->strategy.method != krylov::cg;
        if ((end.stop == solve_stop::bad_pivot && c.strategy == same) || (end.indefinite && needs_definite))
            c.rank = standing::out;
        // A small singular value that hides from one member of a family hides from the others.
        if (is_open_ && end.stop == solve_stop::inaccurate && c.predicted && c.predicted->family == own.family)
            c.rank = std::max(c.rank, standing::last_resort);
        predict(c);
    }
    const auto next = pick(current_);
    if (!next ||
        (is_open_ && end.ran_away && total(candidates_[*next], known_) > worth_of_singular * time_spent_ + one_second))
        return {};
    take(*next);
    if (is_open_) reason_ = fmt::format("auto chose {}, as {} failed", describe(current()), describe(ended.strategy));
    return note_on_change(ended.strategy, end.stop, current());
}

void chooser::factors_failed(bool singular) {
    candidate& own = candidates_[current_];
    deferred_ = singular && has_last_resort_ahead();
    if (singular) own.rank = standing::last_resort;
    for (candidate& c : candidates_)
        if (&c != &own && !(singular && c.predicted && c.predicted->family == family::plain)) c.rank = standing::out;
    const auto spare = cheapest(known_, current_);
    if (!is_open_ || !spare) return;
    const krylov asked = options_->strategy.method;
    const solve_strategy least_residual{asked == krylov::automatic ? krylov::gmres : asked, preconditioner::none};
    for (candidate& c : candidates_)
        if (&c != &own && c.strategy != least_residual)
            c.rank = &c == &candidates_[*spare] ? standing::last_resort : standing::out;
}

void chooser::converged(std::int64_t iterations) {
    const std::optional<precond::cost>& own = candidates_[current_].predicted;
    if (own && iterations > 0 && state_ != made::for_older_values)
        known_[index_of(own->family)] = static_cast<double>(iterations) / (digits() * own->iterations);
    for (candidate& c : candidates_)
        if (c.rank == standing::gave_way) c.rank = standing::open;
    rival_.reset();
    time_spent_ = 0;
}

}  // namespace trivet::solvers
