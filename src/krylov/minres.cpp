// MINRES, for a Hermitian A of any signs and a definite M.
// Source: Paige and Saunders, SIAM J. Numer. Anal. 12(4), 1975.
#include <array>

#include "core/krylov/minres_steps.hpp"
#include "krylov/method.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

template <class T>
class minres final : public krylov_method<T> {
public:
    using V = core::native<T>;
    using krylov_method<T>::krylov_method;

    void step(int64_t number) override {
        const auto now = this->at(number);
        const int present = static_cast<int>(number % 2), next = 1 - present;
        const V* z = (this->m_ ? z_ : q_)[present].data();
        // Lanczos: the next q is A z, less its parts along the last two;  z = M^-1 q
        this->multiply(z, product_.data(), z, &core::krylov_state<V>::first);
        this->add_(this->size_, core::minres_lanczos<V>{now, scalars_.data(), product_.data(), q_[present].data(),
                                                        q_[next].data(), bool(this->m_)});
        this->preconditioned(q_[next].data(), z_[next], &core::krylov_state<V>::second);
        // A rotation; a direction from z and the last two;  y and r
        this->add_(this->size_, core::minres_update<V>{now, scalars_.data(), z, q_[next].data(), w_[present].data(),
                                                       w_[next].data(), y_.data(), r_.data()});
    }
    void solution(int64_t /*steps*/, V* y) override { this->copy(y_.data(), y); }

private:
    void begin(const V* r, std::uint64_t /*seed*/) override {
        for (buffer<V>* v : {&y_, &w_.front(), &w_.back(), &q_.back()}) this->clear(*v);
        this->copy(r, r_.data());
        this->copy(r, q_[0].data());
        this->preconditioned(r, z_[0], &core::krylov_state<V>::second);
        run(this->ctx_, 1, core::minres_start<V>{this->at(-1), scalars_.data(), bool(this->m_)});
    }
    std::array<buffer<V>, 2> pair(bool needed = true) const { return {this->vector(needed), this->vector(needed)}; }

    buffer<V> y_ = this->vector(), r_ = this->vector(), product_ = this->vector();
    std::array<buffer<V>, 2> q_ = pair(), z_ = pair(bool(this->m_)), w_ = pair();
    buffer<core::minres_scalars> scalars_{this->ctx_, 1};
};

const method_registration<minres> listed(
    {.kind = krylov::minres, .name = "minres", .title = "MINRES", .needs_hermitian = true});

}  // namespace
}  // namespace trivet::solvers
