// Restarted GMRES, plain and flexible.
// Sources: Saad and Schultz, SIAM J. Sci. Stat. Comput. 7(3), 1986; Saad, SIAM J. Sci. Comput. 14(2), 1993.
#include "core/krylov/gmres_steps.hpp"
#include "krylov/method.hpp"
#include "trivet/gemv.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

/// Preconditioned on the right. Classical Gram-Schmidt, twice, is four calls of gemv. The flexible form keeps
/// M^-1 times each basis vector, and makes the solution of those.
template <class T>
class gmres : public krylov_method<T> {
public:
    using V = core::native<T>;

    explicit gmres(const krylov_problem<T>& problem, bool flexible = false)
        : krylov_method<T>(problem),
          flexible_(flexible && problem.m),
          restart_(std::max<int64_t>(1, std::min(problem.restart, this->size_))),
          ld_(core::round_up(this->size_ + 1, 32)),
          basis_(this->ctx_, ld_ * (restart_ + 1)),
          small_(this->ctx_, (restart_ + 1) * (restart_ + 10) / 2),
          applied_(this->ctx_, flexible_   ? ld_ * restart_
                               : problem.m ? this->size_
                                           : 0) {
        V* next = small_.data();
        for (V** part : {&h_.cosines, &h_.sines, &h_.right, &h_.first_pass, &h_.second_pass})
            *part = std::exchange(next, next + restart_ + 1);
        h_.triangle = next;
    }

    void step(int64_t number) override {
        V* w = column(number + 1);
        V* z = !this->m_ ? column(number) : applied_.data() + (flexible_ ? number * ld_ : 0);
        // A GPU's products may leave these alone once the iteration has ended, and a caller's operator then sees them.
        if (this->ctx_.is_gpu() && number == used_) {
            this->ctx_.fill_bytes(w, 0, this->size_ * sizeof(V));
            if (this->m_) this->ctx_.fill_bytes(z, 0, this->size_ * sizeof(V));
            ++used_;
        }
        if (this->m_) this->precondition(column(number), z);
        this->multiply(z, w);
        for (V* pass : {h_.first_pass, h_.second_pass}) {
            gemv<T>(this->ctx_, op::conjugate_transpose, 1, basis(number + 1), long_view(w), 0, view(pass, number + 1));
            gemv<T>(this->ctx_, op::none, -1, basis(number + 1), view(pass, number + 1), 1, long_view(w));
        }
        complete(number);
    }
    void solution(int64_t steps, V* y) override {
        run(this->ctx_, 1, core::gmres_coefficients<V>{h_, steps});
        const bool last_application = this->m_ && !flexible_;
        matrix_view<const T> directions = basis(steps);
        if (flexible_) directions.data = long_view(applied_.data()).data;
        gemv<T>(this->ctx_, op::none, 1, directions, view(h_.first_pass, steps), 0,
                long_view(last_application ? applied_.data() : y));
        if (last_application) this->m_(applied_.data(), y, {}, this->add_);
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

    bool flexible_;
    int64_t restart_, ld_, used_ = 0;
    buffer<V> basis_, small_, applied_;
    core::hessenberg<V> h_{};
};

template <class T>
struct flexible_gmres final : gmres<T> {
    explicit flexible_gmres(const krylov_problem<T>& problem) : gmres<T>(problem, true) {}
};

const method_registration<gmres> plain({.kind = krylov::gmres, .name = "gmres", .title = "GMRES", .restarts = true});
const method_registration<flexible_gmres> flexible(
    {.kind = krylov::fgmres, .name = "fgmres", .title = "flexible GMRES", .restarts = true, .flexible = true});

}  // namespace
}  // namespace trivet::solvers
