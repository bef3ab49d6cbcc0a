// A method on a system, which turns a residual into a correction to x. It hides the system's change of variables and
// the range of the numbers.
#pragma once

#include <optional>

#include "krylov/method.hpp"
#include "krylov/scaled_operator.hpp"
#include "precond/system.hpp"

namespace trivet::solvers {

template <scalar T>
class correction {
public:
    using V = core::native<T>;

    correction(precond::linear_system<T>& system, const method_entry& kind, std::int64_t restart, bool must_be_definite)
        : system_(system), kind_(kind), restart_(restart), must_be_definite_(must_be_definite) {}

    const core::krylov_progress& now() const { return now_; }
    /// The iterations after which it must start again, or 0.
    std::int64_t cycle() const { return method_->cycle(); }

    /// The norm of `r` is `relative` times `b_norm`. The method pauses once its estimate of the first reaches `aim`.
    void start(const V* r, double relative, double b_norm, double aim, std::uint64_t seed) {
        relative_ = relative;
        scale_ = static_cast<real_of<T>>(relative * b_norm);
        seed_ = seed;
        enter(r, entered_);
        rewind(aim);
    }
    /// Goes back to the last start. Every run gives the same bits, so the same iterates follow.
    void rewind(double aim) {
        method_->start(entered_.data() + system_.solved_rows, relative_ * system_.unit, aim, seed_);
        now_ = method_->read_state();
    }
    void take_steps(std::int64_t count) {
        for (std::int64_t k = 0; k < count; ++k) method_->step(now_.steps + k);
        now_ = method_->read_state();
    }
    /// Goes on after a pause, at which the true relative residual was `actual`.
    void resume(double actual, double aim) {
        method_->resume(actual / now_.estimate, aim);
        now_ = method_->read_state();
    }

    /// to = x + the present correction.
    void add(const V* x, V* to) {
        const std::int64_t solved = system_.solved_rows;
        if (solved > 0) copy_values(ctx(), vector_view(entered_.data(), solved), vector_view(work_.data(), solved));
        method_->solution(now_.steps, work_.data() + solved);
        if (scaled_) scaled_->scale(of_method(work_));
        system_.backward(work_.data());
        add_again(x, to);
    }
    /// The same, with the correction that `add` formed.
    void add_again(const V* x, V* to) {
        run(ctx(), work_.size(), core::leave_system<V>{x, work_.data(), system_.right, system_.numbers, scale_, to});
    }

    /// Whether the method's recurrence has parted from the true residual `r`. Waits.
    bool drifted(const V* r) {
        constexpr double slack = 1.5;
        if (!(now_.estimate > 0)) return true;
        buffer<V> entered(ctx(), system_.unknowns);
        enter(r, entered);
        const double norm = norm2<T>(ctx(), of_method(entered));
        return !(norm > 0 && norm <= slack * std::sqrt(now_.squares));
    }

    /// A method squares the entries of A M^-1 v. Returns whether those are out of range, and will be scaled from the
    /// next start on. Only the first call looks. Waits.
    bool rescale() {
        if (std::exchange(scale_checked_, true)) return false;
        buffer<V> applied(ctx(), system_.unknowns);
        const vector_view<T> v = of_method(entered_), w = of_method(work_), z = of_method(applied);
        if (system_.m) system_.m->apply(v, z);
        system_.apply(system_.m ? z : v, w);
        const real_of<T> size = norm2<T>(ctx(), w) / norm2<T>(ctx(), v);
        if (!std::isnormal(size) || std::abs(std::ilogb(size)) < std::numeric_limits<real_of<T>>::max_exponent / 4)
            return false;
        method_.reset();
        method_ = method_on(scaled_.emplace(ctx(), system_, std::ldexp(real_of<T>{1}, -std::ilogb(size))));
        return true;
    }

private:
    const context& ctx() const { return system_.ctx; }
    std::unique_ptr<krylov_method<T>> method_on(basic_operator<T>& a) const {
        return kind_.make<T>({ctx(), a, system_.m, system_.weights, restart_, must_be_definite_});
    }
    vector_view<T> of_method(buffer<V>& v) const {
        return {reinterpret_cast<T*>(v.data()) + system_.solved_rows, system_.rows()};
    }
    void enter(const V* r, buffer<V>& to) {
        run(ctx(), to.size(), core::enter_system<V>{r, system_.left, system_.numbers, scale_, to.data()});
        system_.forward(to.data());
    }

    precond::linear_system<T>& system_;
    const method_entry& kind_;
    std::int64_t restart_;
    bool must_be_definite_, scale_checked_ = false;
    std::optional<scaled_operator<T>> scaled_;
    std::unique_ptr<krylov_method<T>> method_ = method_on(system_);
    buffer<V> entered_{ctx(), system_.unknowns}, work_{ctx(), system_.unknowns};
    core::krylov_progress now_{};

    // Of the last start. The residual is divided by its norm, so that the method's numbers are near 1.
    double relative_ = 0;
    real_of<T> scale_ = 1;
    std::uint64_t seed_ = 0;
};

}  // namespace trivet::solvers
