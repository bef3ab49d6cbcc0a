// The choices that `solve` makes: which strategy runs first, when it gives way, and which takes over.
#pragma once

#include <array>

#include "krylov/costs.hpp"

namespace trivet::solvers {

/// What is known of the caller's own preconditioner, if there is one.
using callers_preconditioner = std::optional<preconditioner_properties>;

/// How a strategy's turn ended, short of convergence.
struct setback {
    solve_stop stop;
    std::int64_t iterations = 0;
    /// Whether CG found that A is not definite, and whether x ran away along a vector that A nearly annihilates.
    bool indefinite = false, ran_away = false;
};

/// Where the preconditioner is open, it is renting against buying: the strategy with the least predicted cost runs, and
/// its progress corrects the prediction. Otherwise a fixed list is tried in turn.
class chooser {
public:
    /// `facts` is empty for an operator. A set-up is shared by so many `solves`.
    chooser(const solve_options& options, callers_preconditioner m, std::optional<matrix_facts> facts, double solves);
    /// For new values: chooses again with what `earlier` has learnt, if the matrix is still of its kind.
    void follow(const chooser& earlier);

    /// With nothing left open.
    const solve_strategy& current() const { return candidates_[current_].strategy; }
    /// Whether another could take over, or has been tried.
    bool has_alternative() const;
    /// Why it is the present one, if it was chosen by cost and is not the usual start.
    const std::string& reason() const { return reason_; }

    /// Whether it should stop after `spent` iterations, when it seems to need `remaining` more and may take `left`.
    bool gives_way(std::int64_t spent, double remaining, std::int64_t left);
    /// Makes another the present one, and says why; or returns nothing if none is worth trying.
    std::optional<std::string> move_on(const setback& end);
    /// Where exact factors fail, nothing does better, unless A is singular. Then plain GMRES takes over, since it keeps
    /// x small. The cheapest of its family and the factors come last.
    void factors_failed(bool singular);
    bool has_last_resort_ahead() const { return by_cost_ && !candidates_[current_].last_resort; }
    void converged(std::int64_t iterations);
    /// Forgets the failures of a solve that failed altogether.
    void start_again();

private:
    struct candidate {
        solve_strategy strategy;
        cost predicted = {};
        /// Whether the prediction still assumes the fewest colours or the least fill.
        bool is_lower_bound = false;
        bool out = false, last_resort = false;
        /// It gave way in this solve, and runs again only if the others fail.
        bool gave_way = false;
    };
    using expectations = std::array<double, families>;

    void list_named(callers_preconditioner m);
    void list_all();
    void add(krylov method, preconditioner precond, bool fast = false);
    void expect(bool definite);
    double total(const candidate& c, const expectations& expected) const;
    std::optional<std::size_t> cheapest(const expectations& expected, std::optional<std::size_t> besides) const;
    void refine_prediction(candidate& c);
    bool pick(std::optional<std::size_t> besides = {});
    void choose_first();

    const solve_options* options_;
    std::optional<matrix_facts> facts_;
    double solves_;
    bool by_cost_ = false, deferred_ = false;
    std::vector<candidate> candidates_;
    std::size_t current_ = 0;
    expectations expected_{};
    std::string reason_;
    /// Set by `gives_way`.
    std::optional<std::size_t> rival_;
    double remaining_ = 0, time_spent_ = 0;
};

}  // namespace trivet::solvers
