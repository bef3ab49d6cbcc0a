// Restarted GMRES.
// Source: Saad and Schultz, SIAM J. Sci. Stat. Comput. 7(3), 1986.
#include "core/krylov/gmres_steps.hpp"
#include "krylov/method.hpp"
#include "trivet/gemv.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

/// Preconditioned on the right. Classical Gram-Schmidt, twice, is four calls of gemv.
template <class T>
class gmres final : public krylov_method<T> {
public:
    using V = core::native<T>;

    explicit gmres(const krylov_problem<T>& problem)
        : krylov_method<T>(problem),
          restart_(std::max<int64_t>(1, std::min(problem.restart, this->size_))),
          ld_(core::round_up(this->size_ + 1, 32)),
          basis_(this->ctx_, ld_ * (restart_ + 1)),
          small_(this->ctx_, (restart_ + 1) * (restart_ + 10) / 2) {
        this->clear(basis_);
        V* next = small_.data();
        for (V** part : {&h_.cosines, &h_.sines, &h_.right, &h_.first_pass, &h_.second_pass})
            *part = std::exchange(next, next + restart_ + 1);
        h_.triangle = next;
    }

    void step(int64_t number) override {
        V* w = column(number + 1);
        this->multiply(this->preconditioned(column(number), z_), w);
        for (V* pass : {h_.first_pass, h_.second_pass}) {
            gemv<T>(this->ctx_, op::conjugate_transpose, 1, basis(number + 1), long_view(w), 0, view(pass, number + 1));
            gemv<T>(this->ctx_, op::none, -1, basis(number + 1), view(pass, number + 1), 1, long_view(w));
        }
        complete(number);
    }
    void solution(int64_t steps, V* y) override {
        run(this->ctx_, 1, core::gmres_coefficients<V>{h_, steps});
        gemv<T>(this->ctx_, op::none, 1, basis(steps), view(h_.first_pass, steps), 0,
                long_view(this->m_ ? z_.data() : y));
        if (this->m_) this->m_(z_.data(), y, {}, this->add_);
    }
    int64_t cycle() const override { return restart_; }

private:
    void begin(const V* r, std::uint64_t /*seed*/) override {
        this->copy(r, column(0));
        complete(-1);
    }
    void complete(int64_t number) {
        const int64_t size = this->size_;
        this->add_(size, core::gmres_column<V>{this->at(number), column(number + 1), h_});
        run(this->ctx_, size, core::gmres_normalise<V>{this->at(number), column(number + 1)});
    }
    V* column(int64_t j) { return basis_.data() + j * ld_; }
    matrix_view<const T> basis(int64_t columns) { return {long_view(column(0)).data, this->size_, columns, ld_}; }
    static vector_view<T> view(V* data, int64_t size) { return {reinterpret_cast<T*>(data), size}; }
    vector_view<T> long_view(V* data) const { return view(data, this->size_); }

    int64_t restart_, ld_;
    buffer<V> basis_, small_, z_ = this->vector(bool(this->m_));
    core::hessenberg<V> h_{};
};

const method_registration<gmres> listed({.kind = krylov::gmres, .name = "gmres", .title = "GMRES"});

}  // namespace
}  // namespace trivet::solvers
