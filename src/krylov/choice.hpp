// The choices that `solve` makes: which strategy runs first, when it gives way, and which takes over. It is renting
// against buying: the strategy with the least predicted cost runs, and its progress corrects the prediction. All of it
// is arithmetic on the host.
#pragma once

#include <array>

#include "precond/cost.hpp"

namespace trivet::solvers {

using precond::matrix_facts;

/// What is known of the caller's own preconditioner, if there is one.
using callers_preconditioner = std::optional<preconditioner_properties>;

/// How a strategy's turn ended, short of convergence.
struct setback {
    solve_stop stop;
    std::int64_t iterations = 0;
    /// Whether CG found that A is not definite, and whether x ran away along a vector that A nearly annihilates.
    bool indefinite = false, ran_away = false;
};

/// The solves that share the set-up for the present values, and the analysis of the pattern. Nothing tells how many
/// will follow, so they are taken to be as many as there have been.
struct solve_count {
    double of_values = 1, of_pattern = 1;
};

class chooser {
public:
    /// Works out the next fact that the strategy's cost rests on.
    using inspector = std::function<void(matrix_facts&, const solve_strategy&)>;

    /// `facts` is empty for an operator.
    chooser(const solve_options& options, callers_preconditioner m, std::optional<matrix_facts> facts = {},
            inspector inspect = {}, solve_count solves = {});
    /// For new values. What has been learnt stays, and so does the present strategy's analysis.
    void update(matrix_facts facts, solve_count solves);
    /// Before a solve: chooses again, since a dearer set-up may pay by now.
    void reconsider(solve_count solves);

    /// With nothing left open.
    const solve_strategy& current() const { return candidates_[current_].strategy; }
    /// Whether it needs no more memory than a copy of A, or is the caller's.
    bool is_plain() const {
        return candidates_[current_].predicted.value_or(precond::cost{}).family == precond::family::plain;
    }
    /// Whether another could take over, or has been tried.
    bool has_alternative() const;
    /// Why it is the present one, if it was chosen by cost and is not the usual start.
    const std::string& reason() const { return reason_; }

    /// What it costs, in its own iterations, to make the present preconditioner anew and not keep it for new values.
    /// Nothing if it is not to be kept.
    std::optional<double> renewal() const;
    /// Says that the present preconditioner is ready, and whether it was made for older values.
    void prepared(bool aged) { state_ = aged ? made::for_older_values : made::for_these_values; }
    bool wants_renewal() const { return state_ == made::too_long_ago; }

    /// Whether it should stop after `spent` iterations, when it seems to need `remaining` more and may take `left`.
    /// At its present rate, a second solve for the estimate of the error would take `second` iterations.
    bool gives_way(std::int64_t spent, double remaining, std::int64_t left, double second = 0);
    /// Makes another the present one, and says why; or returns nothing if none is worth trying.
    std::optional<std::string> move_on(const setback& end);
    /// Where exact factors fail, nothing does better, unless A is singular. Then plain GMRES takes over, since it keeps
    /// x small. The cheapest of its family and the factors come last.
    void factors_failed(bool singular);
    bool has_last_resort_ahead() const { return is_open_ && candidates_[current_].rank != standing::last_resort; }
    void converged(std::int64_t iterations);
    /// Forgets the failures of a solve that failed altogether.
    void start_again();

private:
    /// One that gave way in this solve runs again only if the others fail.
    enum class standing { open, gave_way, last_resort, out };
    enum class made { not_yet, for_the_pattern, for_older_values, too_long_ago, for_these_values };
    struct candidate {
        solve_strategy strategy;
        /// It takes the order and the form that are the fastest on dominant matrices.
        bool fast = false;
        standing rank = standing::open;
        /// Empty if it cannot serve. Its iterations are the method's.
        std::optional<precond::cost> predicted = {};
        double iteration = 0;
    };
    /// The iterations that each family has needed, over those predicted.
    using corrections = std::array<double, precond::families>;

    void list();
    void add(krylov method, preconditioner precond, bool fast = false);
    void predict(candidate& c) const;
    void look_closer(const candidate& c);
    double digits() const;
    double with_estimate(const candidate& c) const;
    double set_up(const candidate& c) const;
    double total(const candidate& c, const corrections& known) const;
    std::optional<std::size_t> cheapest(const corrections& known, std::optional<std::size_t> besides) const;
    std::optional<std::size_t> pick(std::optional<std::size_t> besides = {});
    void take(std::size_t chosen);
    void explain_choice();

    const solve_options* options_;
    callers_preconditioner m_;
    std::optional<matrix_facts> facts_;
    inspector inspect_;
    solve_count solves_;
    /// Whether the preconditioner is to be chosen. Otherwise only the methods are tried in turn.
    bool is_open_;
    std::vector<candidate> candidates_;
    std::size_t current_ = 0;
    made state_ = made::not_yet;
    corrections known_;
    std::string reason_;
    /// Singular factors wait for the others' turns.
    bool deferred_ = false;
    /// Set by `gives_way`.
    std::optional<std::size_t> rival_;
    double remaining_ = 0, time_spent_ = 0;
};

}  // namespace trivet::solvers
