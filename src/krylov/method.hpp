// CG, BiCGStab and restarted GMRES. Each solves its system from zero, and nothing here waits but `read_state`.
#pragma once

#include <memory>

#include "core/krylov/state.hpp"
#include "precond/system.hpp"
#include "trivet/solve.hpp"

namespace trivet::solvers {

struct method_options {
    krylov method;
    std::int64_t restart;
    /// CG stops when it meets curvatures of both signs.
    bool must_be_definite;
};

template <class V>
class krylov_method {
public:
    explicit krylov_method(linear_system<V>& system) : system_(system), add_(system.ctx), state_(system.ctx, 1) {}
    krylov_method(const krylov_method&) = delete;
    krylov_method& operator=(const krylov_method&) = delete;
    virtual ~krylov_method() = default;

    /// Starts on the right-hand side `r`. A `seed` other than 0 asks for another path than the one that broke down.
    void start(const V* r, double unit, double aim, std::uint64_t seed);
    /// Queues iteration `number`, counted from the start.
    virtual void step(std::int64_t number) = 0;
    /// The state after the queued iterations.
    const core::krylov_progress& read_state();
    /// Goes on after an aim was reached. `unit` and the estimate change by `correction`.
    void resume(double correction, double aim);
    /// Queues the copy of the solution after `steps` iterations.
    virtual void solution(std::int64_t steps, V* y) = 0;
    /// The iterations after which it must start again, and then it cannot resume either; 0 if there are none.
    virtual std::int64_t cycle() const { return 0; }

protected:
    virtual void begin(const V* r, std::uint64_t seed) = 0;

    core::krylov_step<V> at(std::int64_t number) { return {state_.data(), number, system_.weights}; }
    core::product_request<V> request(const V* w, core::product_dots<V> core::krylov_state<V>::*dots) {
        return {w, w ? &(state_.data()->*dots) : nullptr, &state_.data()->stop};
    }
    buffer<V> vector(bool needed = true) const { return buffer<V>(system_.ctx, needed ? system_.size() : 0); }
    /// M^-1 r in `z`, or `r` itself.
    const V* preconditioned(const V* r, buffer<V>& z) {
        if (!system_.precondition) return r;
        system_.precondition(r, z.data());
        return z.data();
    }

    linear_system<V>& system_;
    reducer add_;

private:
    buffer<core::krylov_state<V>> state_;
    core::krylov_state<V> seen_{};
};

template <scalar T>
std::unique_ptr<krylov_method<core::native<T>>> make_method(linear_system<core::native<T>>& system,
                                                            method_options options);

}  // namespace trivet::solvers
