// BiCGStab, preconditioned on the right.
// Source: van der Vorst, SIAM J. Sci. Stat. Comput. 13(2), 1992.
#include "core/krylov/bicgstab_steps.hpp"
#include "krylov/method.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

template <class T>
class bicgstab final : public krylov_method<T> {
public:
    using V = core::native<T>;
    using krylov_method<T>::krylov_method;

    void step(int64_t number) override {
        const auto now = this->at(number);
        // v = A M^-1 p;  alpha = rho / shadow^H v;  r -= alpha v
        const V* applied_p = this->preconditioned(p_.data(), applied_p_);
        this->multiply(applied_p, v_.data(), shadow_.data(), &core::krylov_state<V>::first);
        run(this->ctx_, this->size_, core::bicgstab_half<V>{now, v_.data(), r_.data()});
        // t = A M^-1 r;  omega = t^H r / t^H t;  y += alpha M^-1 p + omega M^-1 r;  r -= omega t
        const V* applied_r = this->preconditioned(r_.data(), applied_r_);
        this->multiply(applied_r, t_.data(), r_.data(), &core::krylov_state<V>::second);
        this->add_(this->size_, core::bicgstab_residual<V>{now, applied_p, applied_r, t_.data(), shadow_.data(),
                                                           r_.data(), y_.data()});
        // p = r + beta (p - omega v)
        run(this->ctx_, this->size_, core::bicgstab_direction<V>{now, r_.data(), v_.data(), p_.data()});
    }
    void solution(int64_t /*steps*/, V* y) override { this->copy(y_.data(), y); }

private:
    void begin(const V* r, std::uint64_t seed) override {
        this->clear(y_);
        this->copy(r, r_.data());
        this->copy(r, p_.data());
        if (seed == 0) return this->copy(r, shadow_.data());
        run(this->ctx_, this->size_, core::fill_with_noise<V>{shadow_.data(), seed});
        this->add_(this->size_, core::bicgstab_start<V>{this->at(-1), r_.data(), shadow_.data()});
    }

    buffer<V> y_ = this->vector(), r_ = this->vector(), p_ = this->vector(), v_ = this->vector(), t_ = this->vector(),
              shadow_ = this->vector();
    buffer<V> applied_p_ = this->vector(bool(this->m_)), applied_r_ = this->vector(bool(this->m_));
};

const method_registration<bicgstab> listed(
    {.kind = krylov::bicgstab, .name = "bicgstab", .title = "BiCGStab", .has_shadow = true});

}  // namespace
}  // namespace trivet::solvers
