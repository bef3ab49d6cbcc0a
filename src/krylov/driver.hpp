// One solve: the loop that carries out the policy's decisions, and the result.
#pragma once

#include "krylov/choice.hpp"
#include "krylov/turn.hpp"

namespace trivet::solvers {

/// A guess, and the account of the iterations that led to it.
template <scalar T>
struct head_start {
    vector_view<const T> x;
    solve_result so_far;
    /// What is known of its error.
    double error = HUGE_VAL;
};

template <scalar T>
class iteration {
public:
    /// Gets the present strategy ready.
    using preparer = std::function<prepared_strategy<T>()>;

    /// Takes the first residual.
    iteration(error_estimator<T>& estimator, vector_view<const T> b, vector_view<T> x, const solve_options& options,
              const head_start<T>* start = nullptr);

    /// Returns why it ended. Without `choice` there is only one strategy. With `may_widen`, none takes over from one
    /// that has reached the limits of this precision.
    solve_stop run(const preparer& prepare, chooser* choice = nullptr, bool may_widen = false);
    /// The chooser's present strategy on `system`, which may be null. Notes what a person should know of it.
    prepared_strategy<T> introduce(precond::linear_system<T>* system, chooser& choice,
                                   const preconditioner_report& report, bool hermitian);
    void note_once(std::string text);

    const iterate<T>& best() const { return *best_; }
    const tolerances& asked() const { return state_.asked; }
    /// With the part outside the range taken off, if there is a null space.
    vector_view<const T> b() const { return state_.b.cview(); }
    const solve_result& so_far() const { return state_.result; }
    /// Gives the verdict, and writes x.
    solve_result finish(solve_stop reason, const solve_strategy& strategy, const preconditioner_report& report);

private:
    shared_iterate<T> zero() const;
    solve_stop solve_auxiliary(const prepared_strategy<T>& strategy, vector_view<const T> w, vector_view<T> y,
                               double tolerance);
    void end_turn(const turn<T>& ended, const prepared_strategy<T>& strategy, solve_stop reason, chooser* choice);
    void explain(solve_stop stop);

    solve_state<T> state_;
    shared_iterate<T> best_;
    /// The share of b outside the range of A.
    double outside_ = 0;
    /// What exact factors that failed have shown of A's rank, which may be nothing worth saying.
    std::optional<std::string> on_rank_;
};

}  // namespace trivet::solvers
