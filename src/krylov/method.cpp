#include "krylov/method.hpp"

#include "matrix/contiguous.hpp"
#include "runtime/device.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/gemv.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

template <class V>
void copy(const linear_system<V>& system, const V* from, V* to) {
    copy_values(system.ctx, vector_view(from, system.size()), vector_view(to, system.size()));
}

template <class V>
void clear(buffer<V>& v) {
    v.context().fill_bytes(v.data(), 0, v.bytes());
}

/// Source: Hestenes and Stiefel, J. Res. Nat. Bur. Standards 49(6), 1952.
template <class V>
class conjugate_gradients : public krylov_method<V> {
public:
    conjugate_gradients(linear_system<V>& system, bool must_be_definite)
        : krylov_method<V>(system), must_be_definite_(must_be_definite) {}

    void step(int64_t number) override {
        linear_system<V>& s = this->system_;
        const auto now = this->at(number);
        s.multiply(p_.data(), q_.data(), this->request(p_.data(), &core::krylov_state<V>::first));
        this->add_(s.size(), core::cg_residual<V>{now, q_.data(), r_.data(), bool(s.precondition), must_be_definite_});
        run(s.ctx, s.size(), core::cg_direction<V>{now, precondition(number), p_.data(), y_.data()});
    }
    void solution(int64_t /*steps*/, V* y) override { copy(this->system_, y_.data(), y); }

private:
    void begin(const V* r, std::uint64_t /*seed*/) override {
        clear(y_);
        copy(this->system_, r, r_.data());
        copy(this->system_, precondition(-1), p_.data());
    }
    /// z shares the memory of q, which has served by then.
    const V* precondition(int64_t number) {
        const V* z = this->preconditioned(r_.data(), q_);
        if (z != r_.data()) this->add_(r_.size(), core::krylov_rho<V>{this->at(number), r_.data(), z});
        return z;
    }

    bool must_be_definite_;
    buffer<V> y_ = this->vector(), r_ = this->vector(), p_ = this->vector(), q_ = this->vector();
};

template <class V>
class bicgstab : public krylov_method<V> {
public:
    using krylov_method<V>::krylov_method;

    void step(int64_t number) override {
        linear_system<V>& s = this->system_;
        const auto now = this->at(number);
        const V* applied_p = this->preconditioned(p_.data(), applied_p_);
        s.multiply(applied_p, v_.data(), this->request(shadow_.data(), &core::krylov_state<V>::first));
        run(s.ctx, s.size(), core::bicgstab_half<V>{now, v_.data(), r_.data()});
        const V* applied_r = this->preconditioned(r_.data(), applied_r_);
        s.multiply(applied_r, t_.data(), this->request(r_.data(), &core::krylov_state<V>::second));
        this->add_(s.size(), core::bicgstab_residual<V>{now, applied_p, applied_r, t_.data(), shadow_.data(), r_.data(),
                                                        y_.data()});
        run(s.ctx, s.size(), core::bicgstab_direction<V>{now, r_.data(), v_.data(), p_.data()});
    }
    void solution(int64_t /*steps*/, V* y) override { copy(this->system_, y_.data(), y); }

private:
    void begin(const V* r, std::uint64_t seed) override {
        linear_system<V>& s = this->system_;
        clear(y_);
        copy(s, r, r_.data());
        copy(s, r, p_.data());
        if (seed == 0) return copy(s, r, shadow_.data());
        run(s.ctx, s.size(), core::fill_with_noise<V>{shadow_.data(), seed});
        this->add_(s.size(), core::krylov_rho<V>{this->at(-1), r_.data(), shadow_.data()});
    }

    buffer<V> y_ = this->vector(), r_ = this->vector(), p_ = this->vector(), v_ = this->vector(), t_ = this->vector(),
              shadow_ = this->vector();
    buffer<V> applied_p_ = this->vector(bool(this->system_.precondition)),
              applied_r_ = this->vector(bool(this->system_.precondition));
};

/// Preconditioned on the right. Classical Gram-Schmidt, twice, is four calls of gemv.
template <class T, class V = core::native<T>>
class gmres : public krylov_method<V> {
public:
    gmres(linear_system<V>& system, int64_t restart)
        : krylov_method<V>(system),
          restart_(std::max<int64_t>(1, std::min(restart, system.size()))),
          ld_(core::round_up(system.size() + 1, 32)),
          basis_(system.ctx, ld_ * (restart_ + 1)),
          small_(system.ctx, (restart_ + 1) * (restart_ + 10) / 2) {
        clear(basis_);
        V* next = small_.data();
        for (V** part : {&h_.cosines, &h_.sines, &h_.right, &h_.first_pass, &h_.second_pass})
            *part = std::exchange(next, next + restart_ + 1);
        h_.triangle = next;
    }

    void step(int64_t number) override {
        V* w = column(number + 1);
        this->system_.multiply(this->preconditioned(column(number), z_), w, this->request(nullptr, nullptr));
        for (V* pass : {h_.first_pass, h_.second_pass}) {
            gemv<T>(this->system_.ctx, op::conjugate_transpose, 1, basis(number + 1), long_view(w), 0,
                    view(pass, number + 1));
            gemv<T>(this->system_.ctx, op::none, -1, basis(number + 1), view(pass, number + 1), 1, long_view(w));
        }
        complete(number);
    }
    void solution(int64_t steps, V* y) override {
        linear_system<V>& s = this->system_;
        run(s.ctx, 1, core::gmres_coefficients<V>{h_, steps});
        gemv<T>(s.ctx, op::none, 1, basis(steps), view(h_.first_pass, steps), 0,
                long_view(s.precondition ? z_.data() : y));
        if (s.precondition) s.precondition(z_.data(), y);
    }
    int64_t cycle() const override { return restart_; }

private:
    void begin(const V* r, std::uint64_t /*seed*/) override {
        copy(this->system_, r, column(0));
        complete(-1);
    }
    void complete(int64_t number) {
        const int64_t size = this->system_.size();
        this->add_(size, core::gmres_column<V>{this->at(number), column(number + 1), h_});
        run(this->system_.ctx, size, core::gmres_normalise<V>{this->at(number), column(number + 1)});
    }
    V* column(int64_t j) { return basis_.data() + j * ld_; }
    matrix_view<const T> basis(int64_t columns) {
        return {long_view(column(0)).data, this->system_.size(), columns, ld_};
    }
    static vector_view<T> view(V* data, int64_t size) { return {reinterpret_cast<T*>(data), size}; }
    vector_view<T> long_view(V* data) const { return view(data, this->system_.size()); }

    int64_t restart_, ld_;
    buffer<V> basis_, small_, z_ = this->vector(bool(this->system_.precondition));
    core::hessenberg<V> h_{};
};

}  // namespace

template <class V>
void krylov_method<V>::start(const V* r, double unit, double aim, std::uint64_t seed) {
    seen_ = {};
    seen_.unit = unit;
    resume(1, aim);
    add_(system_.size(), core::krylov_start<V>{at(-1), r});
    begin(r, seed);
}

template <class V>
const core::krylov_progress& krylov_method<V>::read_state() {
    return seen_ = detail::read_value(system_.ctx, state_.data());
}

template <class V>
void krylov_method<V>::resume(double correction, double aim) {
    seen_.stop = core::krylov_progress::running;
    seen_.unit *= correction;
    seen_.estimate *= correction;
    seen_.aim = aim;
    system_.ctx.copy(state_.data(), &seen_, sizeof seen_);
    system_.ctx.synchronize();
}

template <scalar T>
std::unique_ptr<krylov_method<core::native<T>>> make_method(linear_system<core::native<T>>& system,
                                                            method_options options) {
    using V = core::native<T>;
    if (options.method == krylov::cg) return std::make_unique<conjugate_gradients<V>>(system, options.must_be_definite);
    if (options.method == krylov::gmres) return std::make_unique<gmres<T>>(system, options.restart);
    return std::make_unique<bicgstab<V>>(system);
}

#define INSTANTIATE(T)                             \
    template class krylov_method<core::native<T>>; \
    template decltype(make_method<T>) make_method<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
