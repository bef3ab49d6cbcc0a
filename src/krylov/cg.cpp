// Preconditioned conjugate gradients.
// Source: Hestenes and Stiefel, J. Res. Nat. Bur. Standards 49(6), 1952.
#include "core/krylov/cg_steps.hpp"
#include "krylov/method.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

template <class T>
class conjugate_gradients final : public krylov_method<T> {
public:
    using V = core::native<T>;

    explicit conjugate_gradients(const krylov_problem<T>& problem)
        : krylov_method<T>(problem), must_be_definite_(problem.must_be_definite) {}

    void step(int64_t number) override {
        const auto now = this->at(number);
        // q = A p;  alpha = r^H z / p^H q;  r -= alpha q
        this->multiply(p_.data(), q_.data(), p_.data(), &core::krylov_state<V>::first);
        this->add_(this->size_, core::cg_residual<V>{now, q_.data(), r_.data(), bool(this->m_), must_be_definite_});
        // z = M^-1 r;  y += alpha p;  p = z + beta p
        run(this->ctx_, this->size_, core::cg_direction<V>{now, z(), p_.data(), y_.data(), bool(this->m_)});
    }
    void solution(int64_t /*steps*/, V* y) override { this->copy(y_.data(), y); }

private:
    void begin(const V* r, std::uint64_t /*seed*/) override {
        this->clear(y_);
        this->copy(r, r_.data());
        this->copy(z(), p_.data());
    }
    void go_on(int64_t steps) override {
        if (!this->m_) return;
        run(this->ctx_, this->size_, core::cg_direction<V>{this->at(steps - 1), z(), p_.data(), y_.data(), true, true});
    }
    /// It shares the memory of q, which has served by then.
    const V* z() { return this->preconditioned(r_.data(), q_, &core::krylov_state<V>::second); }

    bool must_be_definite_;
    buffer<V> y_ = this->vector(), r_ = this->vector(), p_ = this->vector(), q_ = this->vector();
};

const method_registration<conjugate_gradients> listed(
    {.kind = krylov::cg, .name = "cg", .title = "CG", .needs_hermitian = true, .lowers_error = true});

}  // namespace
}  // namespace trivet::solvers
