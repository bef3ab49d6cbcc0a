// Drives Krylov methods, and believes only the true residual.
#pragma once

#include "krylov/method.hpp"
#include "precond/system.hpp"

namespace trivet::solvers {

/// One solve. Methods take turns on it, each from the best x so far.
template <scalar T>
class iteration {
public:
    using V = core::native<T>;
    /// Queues r = b - A x.
    using residual_of = std::function<void(const V* b, const V* x, V* r)>;

    /// Takes the first residual, and puts the start in x.
    iteration(const context& ctx, residual_of residual, vector_view<const T> b, vector_view<T> x,
              const solve_options& options);

    bool converged() const { return relative_ <= tolerance_; }
    /// Whether the residual is no more than what rounding x leaves, so that no other method can do better. Waits.
    bool at_floor();
    /// An `impatient` run gives up early, since another method is waiting or this one does not suit the matrix.
    solve_stop run(precond::linear_system<T>& system, krylov method, bool impatient);
    void note(std::string text) { result_.notes.push_back(std::move(text)); }
    void note_once(std::string text) {
        if (std::ranges::count(result_.notes, text) == 0) note(std::move(text));
    }
    /// Also writes x.
    solve_result finish(solve_stop stop, const solve_strategy& strategy, const preconditioner_report& report);

private:
    class attempt;

    double relative_residual(const buffer<V>& x, buffer<V>& r) const;
    void show(const buffer<V>& x) const;

    context ctx_;
    residual_of residual_;
    vector_view<T> output_;
    const solve_options& options_;
    buffer<V> b_, x_, r_;
    double b_norm_ = 0, tolerance_ = 0, relative_ = 0;
    std::int64_t limit_;
    solve_result result_;
};

}  // namespace trivet::solvers
