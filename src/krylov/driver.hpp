// Drives Krylov methods, and believes only the true residual.
#pragma once

#include <algorithm>
#include <string>

#include "krylov/method.hpp"
#include "krylov/residual.hpp"
#include "precond/system.hpp"

namespace trivet::solvers {

/// How a method is to take its turn.
struct turn {
    krylov method;
    /// It gives up early, since another is waiting or this one does not suit the matrix.
    bool impatient = false;
    /// M is A but for rounding, so one iteration will probably do.
    bool nearly_exact = false;
    /// Its x counts only if it converges.
    bool on_trial = false;
    /// Is told the turn's iterations so far, those that it seems to need, and those that it may take. True ends it.
    std::function<bool(std::int64_t spent, double remaining, std::int64_t left)> gives_way = {};
};

/// A guess, and the account of the iterations that led to it.
template <scalar T>
struct head_start {
    vector_view<const T> x;
    solve_result so_far;
    /// It only needs its verdict.
    bool is_final = false;
};

/// One solve. Methods take turns on it, each from the best x so far.
template <scalar T>
class iteration {
public:
    using V = core::native<T>;

    /// Takes the first residual.
    iteration(const context& ctx, residual_meter<T>& meter, vector_view<const T> b, vector_view<T> x,
              const solve_options& options, const head_start<T>* start = nullptr);

    bool converged() const { return passes(best_); }
    /// Whether the residual is no more than what rounding x leaves, so that no other method can do better. May wait.
    bool at_floor();
    solve_stop run(precond::linear_system<T>& system, const turn& rules);
    std::int64_t iterations() const { return result_.iterations; }
    bool found_indefinite() const { return indefinite_; }
    bool ran_away() const { return singular_; }
    /// What exact factors have shown of A's rank, which may be nothing worth saying. `finish` then does not guess.
    void note_on_failure(std::string text) { on_rank_ = std::move(text); }
    void note(std::string text) { result_.notes.push_back(std::move(text)); }
    void note_once(std::string text) {
        if (std::ranges::count(result_.notes, text) == 0) note(std::move(text));
    }
    /// Also writes x.
    solve_result finish(solve_stop stop, const solve_strategy& strategy, const preconditioner_report& report);

private:
    class attempt;
    struct iterate : residual_norms {
        iterate(const context& ctx, std::int64_t rows) : x(ctx, rows), r(ctx, rows) {}
        buffer<V> x, r;
    };

    typename residual_meter<T>::right_side side() const { return {b_.data(), b_norm_, tolerance_}; }
    void measure(iterate& it, std::optional<bool> careful);
    bool passes_plain(const iterate& it) const { return it.plain <= tolerance_; }
    bool passes(const iterate& it) const;
    void show(const buffer<V>& x) const;

    context ctx_;
    residual_meter<T>& meter_;
    vector_view<T> output_;
    const solve_options& options_;
    buffer<V> b_;
    iterate best_;
    double b_norm_ = 0, tolerance_ = 0;
    /// Whether an iterate has run away along a vector that A nearly annihilates.
    bool singular_ = false;
    bool indefinite_ = false;
    std::optional<std::string> on_rank_;
    std::int64_t limit_;
    solve_result result_;
};

}  // namespace trivet::solvers
