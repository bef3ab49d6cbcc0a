// LSQR and LSMR, on Golub and Kahan's bidiagonalisation. Their recurrences only propose a stop. The residuals are then
// taken from x, and if those miss the tolerance, the iteration starts again from them.
// Sources: Paige and Saunders, ACM TOMS 8(1), 1982; Fong and Saunders, SIAM J. Sci. Comput. 33(5), 2011.
#include "krylov/least_squares.hpp"

#include "core/krylov/least_squares_steps.hpp"
#include "core/krylov/state.hpp"
#include "matrix/rectangular.hpp"
#include "matrix/runner.hpp"
#include "matrix/vector.hpp"
#include "runtime/checks.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;
using stop = least_squares_stop;
using enum core::update_kind;

template <class T>
class iteration {
public:
    iteration(const context& ctx, basic_operator<T>& a, double most_norm, vector_view<const T> b, vector_view<T> x,
              const least_squares_options& options, vector_view<real_of<T>> variances)
        : ctx_(ctx), a_(a), most_norm_(most_norm), b_(b), x_(x), options_(options), variances_(variances) {}

    least_squares_result run() {
        update_vector<R>(ctx_, fill, 0, {}, variances_);
        // Undamped, b = 0 has the solution 0, which no relative tolerance would find.
        if (!options_.use_guess || (b_norm_ == 0 && damping_ == 0)) update_vector<T>(ctx_, fill, 0, {}, x_);
        if (guess_.size() > 0) update_vector<T>(ctx_, copy, 0, x_, guess_);
        measure();
        if (alpha_ == 0) return result_;
        unit_of_b_ = std::max(b_norm_, result_.residual);
        for (double before = HUGE_VAL;;) {
            if (result_.iterations >= limit_ || cancelled_) return ended(stop::limit);
            const bool ill_conditioned = iterate();
            variances_ = {};
            measure();
            const double to_solve = excess_of_residual(of_a_, of_b_), to_minimise = excess_of_normal_residual(of_a_, 0);
            if (to_solve <= 1) return ended(stop::solved);
            if (to_minimise <= 1) return ended(stop::minimised);
            if (ill_conditioned) return ended(stop::ill_conditioned);
            if (result_.iterations >= limit_ || cancelled_) return ended(stop::limit);
            const double now = std::min(excess_of_residual(std::max(of_a_, epsilon), std::max(of_b_, epsilon)),
                                        excess_of_normal_residual(std::max(of_a_, epsilon), 0));
            if (now <= 1 || now > std::exchange(before, now) / 2) break;
        }
        constexpr double rounding = 10 * epsilon;
        return ended(excess_of_residual(rounding, rounding) <= 1          ? stop::solved_but_rounded
                     : excess_of_normal_residual(rounding, rounding) <= 1 ? stop::minimised_but_rounded
                                                                          : stop::stagnated);
    }

private:
    using R = real_of<T>;
    using V = core::native<T>;
    static constexpr double epsilon = std::numeric_limits<R>::epsilon(), usual_tolerance = sizeof(R) == 4 ? 1e-4 : 1e-8;

    least_squares_result ended(stop why) { return result_.stop = why, result_; }
    double size_of_terms(double of_a, double of_b) const {
        return of_b * b_norm_ + of_a * result_.norm * result_.solution_norm;
    }
    double excess_of_residual(double of_a, double of_b) const {
        return result_.residual == 0 ? 0 : result_.residual / size_of_terms(of_a, of_b);
    }
    /// `in_r` is the share of its terms that r may be wrong by.
    double excess_of_normal_residual(double of_a, double in_r) const {
        const double allowed = of_a + size_of_terms(in_r, in_r) / result_.residual;
        return alpha_ == 0 ? 0 : alpha_ * unit_ / (result_.norm * allowed);
    }

    vector_view<T> upper(buffer<T>& all) const { return {all.data(), rows_}; }
    vector_view<T> products(int64_t count) { return {product_.data(), count}; }
    void rescale(vector_view<T> y, double by) const { update_vector<T>(ctx_, scale, static_cast<R>(by), {}, y); }

    /// Leaves r / |r| in u, and A^H u in v.
    void measure() {
        const vector_view<T> lower(u_.data() + rows_, u_.size() - rows_);
        result_.solution_norm = norm2<T>(ctx_, x_);
        update_vector<T>(ctx_, copy, 0, b_, upper(u_));
        if (result_.solution_norm != 0) {
            a_.apply(x_, products(rows_));
            update_vector<T>(ctx_, axpy, -1, products(rows_), upper(u_));
        }
        result_.residual = result_.undamped_residual = norm2<T>(ctx_, upper(u_));
        if (damping_ > 0) {
            update_vector<T>(ctx_, guess_.size() > 0 ? copy : fill, 0, guess_, lower);
            update_vector<T>(ctx_, axpy, -1, x_, lower);
            rescale(lower, damping_);
            result_.residual = norm2<T>(ctx_, u_);
        }
        // In two steps, since the inverse of a tiny norm may overflow.
        for (int half = 0; half < 2 && result_.residual > 0; ++half) rescale(u_, 1 / std::sqrt(result_.residual));
        a_.apply_adjoint(upper(u_), v_);
        if (damping_ > 0) update_vector<T>(ctx_, axpy, static_cast<R>(damping_), lower, v_);
        rescale(v_, 1 / unit_);
        alpha_ = norm2<T>(ctx_, v_);
        if (!std::isfinite(result_.residual + alpha_))
            fail(errc::invalid_input, "least_squares", "a product with A holds NaN or Inf, or x overflows");
        result_.normal_residual = alpha_ * unit_ * result_.residual;
    }

    /// The next u and v.
    void extend(core::bidiagonal_left<V> left, core::bidiagonal_right<V> right) {
        if (in_one_pass_) {
            left.prepare();
            V* back = core::to_native(product_.data() + rows_);
            in_one_pass_->apply_both(
                {left.v, core::to_native(product_.data()), left.of_product, left.u, -left.of_own, back});
            right.product = back;
        } else {
            a_.apply(v_, products(rows_));
        }
        add_(u_.size(), left);
        if (!in_one_pass_) a_.apply_adjoint(upper(u_), products(cols_));
        add_(cols_, right);
    }

    /// From the residuals that were measured, until the recurrences stop. Returns whether the condition ended it.
    bool iterate() {
        core::bidiagonal_state s{.lsmr = h_bar_.size() > 0,
                                 .of_a = std::max(of_a_, epsilon),
                                 .of_b = std::max(of_b_, epsilon),
                                 .most_condition = options_.most_condition > 0 ? options_.most_condition : HUGE_VAL,
                                 .b_norm = b_norm_ / unit_of_b_,
                                 .most_norm = most_norm_ / unit_,
                                 .norm = result_.norm / unit_};
        s.alpha = s.alpha_bar = alpha_;
        s.beta_ddot = result_.residual / unit_of_b_;
        s.zeta_bar = s.alpha * s.beta_ddot;
        buffer<core::bidiagonal_state> state(ctx_, std::span(&s, 1));
        update_vector<T>(ctx_, copy, 0, v_, h_);
        rescale(h_, 1 / alpha_);
        update_vector<T>(ctx_, fill, 0, {}, h_bar_);

        const auto native = [](buffer<T>& b) { return b.size() > 0 ? core::to_native(b.data()) : nullptr; };
        const core::bidiagonal_step<V> both{state.data(), native(u_), native(v_), native(product_),
                                            rows_,        unit_,      damping_};
        const core::least_squares_update<V> update{state.data(),
                                                   native(v_),
                                                   native(h_),
                                                   native(h_bar_),
                                                   core::to_native(x_.data),
                                                   variances_.size > 0 ? variances_.data : nullptr,
                                                   unit_,
                                                   unit_of_b_ / unit_};
        const int64_t room = limit_ - result_.iterations;
        while (s.stop == s.running && s.steps < room && !cancelled_) {
            // A GPU is waited for after an eighth more work, so that little is in vain.
            const int64_t batch =
                ctx_.is_gpu() ? std::clamp<int64_t>(s.steps / 8, 4, core::krylov_progress::window) : 1;
            for (int64_t left = std::min(batch, room - s.steps); left > 0; --left) {
                extend({both}, {both});
                add_(cols_, update);
            }
            s = state.to_host()[0];
            cancelled_ = options_.progress && !options_.progress(result_.iterations + s.steps, s.residual * unit_of_b_);
        }
        result_.iterations += s.steps;
        result_.norm = s.norm * unit_;
        result_.condition = std::max(result_.condition, s.condition);
        return s.stop == s.ill_conditioned;
    }

    context ctx_;
    basic_operator<T>& a_;
    double most_norm_;
    vector_view<const T> b_;
    vector_view<T> x_;
    const least_squares_options& options_;
    vector_view<R> variances_;

    round_trip_operator<T>* in_one_pass_ = dynamic_cast<round_trip_operator<T>*>(&a_);
    int64_t rows_ = a_.rows(), cols_ = a_.cols();
    int64_t limit_ = options_.max_iterations.value_or(1000 + 10 * std::min(rows_, cols_));
    double damping_ = std::abs(options_.damping), of_a_ = options_.a_tolerance.value_or(usual_tolerance),
           of_b_ = options_.b_tolerance.value_or(usual_tolerance);
    double b_norm_ = norm2<T>(ctx_, b_), unit_ = std::max(unit_of("least_squares", ctx_, a_), damping_), unit_of_b_ = 1;
    /// The length of v after `measure`.
    double alpha_ = 0;
    buffer<T> u_{ctx_, rows_ + (damping_ > 0 ? cols_ : 0)}, v_{ctx_, cols_}, product_{ctx_, rows_ + cols_};
    buffer<T> h_{ctx_, cols_}, h_bar_{ctx_, options_.method == least_squares_method::lsmr ? cols_ : 0};
    buffer<T> guess_{ctx_, options_.use_guess&& damping_ > 0 ? cols_ : 0};
    reducer add_{ctx_};
    least_squares_result result_;
    bool cancelled_ = false;
};

}  // namespace

template <scalar T>
least_squares_result bidiagonalise(const context& ctx, basic_operator<T>& a, double most_norm, vector_view<const T> b,
                                   vector_view<T> x, const least_squares_options& options,
                                   vector_view<real_of<T>> variances) {
    return iteration<T>(ctx, a, most_norm, b, x, options, variances).run();
}

#define INSTANTIATE(T) template decltype(bidiagonalise<T>) bidiagonalise<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
