// One strategy's turn on a solve: it runs the method and reports what it saw, and decides nothing.
//
// The method solves for a correction to x, from the true residual. When it pauses, the true residual is taken again,
// and where that has no more to tell, the error is estimated.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "krylov/correction.hpp"
#include "krylov/estimate.hpp"
#include "krylov/trend.hpp"

namespace trivet::solvers {

/// A strategy that is ready to run.
template <scalar T>
struct prepared_strategy {
    /// Null if the preconditioner does not exist.
    precond::linear_system<T>* system = nullptr;
    krylov method = krylov::automatic;
    /// Another is waiting, or this one does not suit the matrix.
    bool gives_up_early = false;
    /// M is A but for rounding; or it is a multigrid cycle.
    bool exact = false, multigrid = false;
    /// For exact factors with a pivot that is only rounding: what to say if the solve fails, which may be nothing.
    std::optional<std::string> singular = {};
    /// Is told the turn's iterations so far, those that it seems to need, and those that it may take. True ends it.
    std::function<bool(std::int64_t spent, double remaining, std::int64_t left, double second)> gives_way = {};
};

/// What the turns of one solve share.
template <scalar T>
struct solve_state {
    error_estimator<T>& estimator;
    const solve_options& options;
    /// Where the caller sees x.
    vector_view<T> output;
    buffer<T> b;
    double b_norm = 0;
    tolerances asked = {};
    std::int64_t limit = 0;
    /// The solve only serves another's estimate, and is of no use unless it succeeds.
    bool auxiliary = false;
    /// Whether an iterate has run away along a vector that A nearly annihilates, and whether CG found A indefinite.
    bool ran_away = false, indefinite = false;
    solve_result result = {};

    const projected_matrix<T>& a() const { return estimator.matrix(); }
    right_side<T> side() const { return {b.data(), b_norm, asked.residual}; }
};

template <scalar T>
using shared_iterate = std::shared_ptr<iterate<T>>;

template <scalar T>
class turn {
public:
    /// As in `estimate_tools`, with this turn's strategy. It also says if the caller cancelled.
    using auxiliary_solver = std::function<solve_stop(vector_view<const T> w, vector_view<T> y, double tolerance)>;

    turn(solve_state<T>& whole, const prepared_strategy<T>& strategy, shared_iterate<T> first, auxiliary_solver solve);

    method_rules rules() const;
    const shared_iterate<T>& best() const { return best_; }
    std::int64_t iterations() const { return whole_.result.iterations - first_iteration_; }

    /// Before the first start.
    observation look();
    /// Each runs the method until it pauses.
    observation restart(bool new_shadow);
    observation go_on();

private:
    ending iterate_until_pause();
    bool too_slow();
    observation observe(ending end);
    shared_iterate<T> form_trial(find_rounding when);
    void show(const iterate<T>& it) const;
    void estimate(iterate<T>& it, ending& end, bool from_method);
    std::optional<double> condition_from_rate(const quality& now) const;
    void look_back(ending& end);
    shared_iterate<T> replay(std::int64_t steps, ending& end);
    bool is_runaway(const quality& trial) const;
    bool keeps_trial(ending end) const;

    solve_state<T>& whole_;
    const prepared_strategy<T>& strategy_;
    const method_entry* kind_;
    auxiliary_solver solve_;
    bool gives_up_early_;
    /// Made at the first start.
    std::unique_ptr<correction<T>> method_;
    shared_iterate<T> best_, start_, trial_;
    residual_trend trend_;
    goal pursued_ = goal::residual;
    /// Whether a start has reached its aim with the true residual still too large.
    bool missed_ = false;
    std::uint64_t seed_ = 0;
    double first_residual_;
    /// Counts of the whole solve's iterations: at the turn's beginning, at the last start, since when the history is
    /// of one goal, and when to ask next whether to give way.
    std::int64_t first_iteration_, start_iteration_ = 0, history_from_ = first_iteration_, next_look_ = 0;
};

}  // namespace trivet::solvers
