#include "eigen/inverses.hpp"

#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

template <class T>
constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();

[[noreturn]] void refuse_singular() {
    fail(errc::invalid_input, "eigs", "the pencil is singular: K and M have a null vector in common");
}

template <class T>
class solving final : public basic_operator<T> {
public:
    solving(const pencil<T>& problem, std::optional<double> sigma)
        : problem_(problem), sigma_(sigma), work_(problem.ctx(), sigma ? problem.rows() : 0) {
        const auto* stored = sigma ? nullptr : dynamic_cast<stored_operator<T>*>(problem.m());
        if (stored) kept_.emplace(problem.ctx(), stored->matrix().view(), options_);
        options_.strategy.method = krylov::minres;
    }

    std::int64_t rows() const override { return problem_.rows(); }
    void apply(vector_view<const T> x, vector_view<T> y) override {
        const linear_operator<T> product = [&](vector_view<const T> from, vector_view<T> to) {
            if (!sigma_) return problem_.m()->apply(from, to);
            problem_.k().apply(from, to);
            if (problem_.m()) problem_.m()->apply(from, work_);
            update_vector<T>(problem_.ctx(), core::update_kind::axpy, static_cast<real_of<T>>(-*sigma_),
                             problem_.m() ? work_.cview() : from, to);
        };
        const solve_result r = kept_ ? kept_->solve(x, y) : solve<T>(problem_.ctx(), product, x, y, options_);
        check_inner_solve<T>(r, sigma_.has_value());
    }

private:
    const pencil<T>& problem_;
    std::optional<double> sigma_;
    buffer<T> work_;
    solve_options options_{.rtol = 8 * epsilon<T>};
    std::optional<solver<T>> kept_;
};

}  // namespace

template <scalar T>
bool factored_shift<T>::factor(double sigma) {
    sigma_ = sigma;
    const csr_matrix<T> shifted = problem_.combination(1, -sigma);
    const sorted_matrix<T, std::int32_t> a(problem_.ctx(), shifted.cview(), {}, ownership::borrow);
    factors_.take(a);
    const matrix_inertia signs = factors_.inertia().value();
    negative_ = signs.negative;
    return signs.zero == 0 && is_regular<T>(factors_.report(), rows());
}

template <scalar T>
void factored_shift<T>::factor_near(double sigma, shift_side side) {
    const double nudge = shift_nudge<T>(), size = std::max(problem_.scale(), std::abs(sigma));
    const double step = (side == shift_side::below ? -nudge : nudge) * size;
    if (std::exchange(seeks_metric_, false)) seek_metric();
    if (!factor(sigma) && !factor(sigma + step) && !factor(sigma + step / std::sqrt(nudge))) refuse_singular();
}

/// Unless K has multipliers, M + K / tau is definite for a tau beyond the lowest eigenvalue.
template <scalar T>
void factored_shift<T>::seek_metric() {
    const double tau = problem_.below_all();
    if (factor(-tau) && negative_ == 0)
        metric_.emplace(problem_.ctx(), problem_.combination(1 / tau, 1).cview(), ownership::copy);
}

template <scalar T>
std::unique_ptr<basic_operator<T>> solving_inverse(const pencil<T>& problem, std::optional<double> sigma) {
    return std::make_unique<solving<T>>(problem, sigma);
}

#define INSTANTIATE(T)                \
    template class factored_shift<T>; \
    template decltype(solving_inverse<T>) solving_inverse<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
