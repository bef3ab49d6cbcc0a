// The vector work of LSQR and LSMR, fused, and their scalars, which stay where the vectors are. The names are those of
// Fong and Saunders, SIAM J. Sci. Comput. 33(5), 2011. u and v are stored with the lengths beta and alpha.
#pragma once

#include "core/step.hpp"

namespace trivet::core {

/// A and b are in units that make them about 1.
struct bidiagonal_state {
    enum : int { running, reached, ill_conditioned };

    bool lsmr;
    /// The tolerances, the limit on the condition, |b|, and an upper bound on |A|.
    double of_a, of_b, most_condition, b_norm, most_norm;
    /// The estimate of |A| from before a restart.
    double norm;

    int stop = running;
    std::int64_t steps = 0;
    double alpha = 1, beta = 1, alpha_bar = 0, beta_ddot = 0;
    double rho = 1, rho_bar = 1, c_bar = 1, s_bar = 0, zeta = 0, zeta_bar = 0;
    double beta_dot = 0, rho_dot = 1, theta_tilde = 0, tau_tilde = 0;
    /// h_bar = h - of_h_bar h_bar;  x += step h_bar;  h = v - of_h h.
    double of_h_bar = 0, step = 0, of_h = 0;
    double bidiagonal_squares = 0, inverse_squares = 0, least_rho_bar = HUGE_VAL, most_rho_bar = 0;
    double residual = 0, normal_residual = 0, condition = 0;

    TRIVET_HD static double inverse(double x) { return x > 0 ? 1 / x : 0; }

    /// Takes the next alpha into the QR factors of the bidiagonal matrix.
    TRIVET_HD void rotate(double next_alpha) {
        bidiagonal_squares += alpha * alpha + beta * beta;
        alpha = next_alpha;
        const double last_rho = rho;
        rho = std::hypot(alpha_bar, beta);
        const double c = alpha_bar / rho, s = beta / rho, theta = s * alpha, beta_hat = c * beta_ddot;
        alpha_bar = c * alpha;
        beta_ddot *= -s;
        of_h = theta / rho;
        if (lsmr) return rotate_again(last_rho, theta, beta_hat);
        step = beta_hat / rho;
        residual = std::abs(beta_ddot);
        normal_residual = std::abs(beta_ddot * alpha_bar);
    }

    /// LSMR factors the transpose of R in turn, and that factor once more for |r|.
    TRIVET_HD void rotate_again(double last_rho, double theta, double beta_hat) {
        const double theta_bar = s_bar * rho, last_zeta = zeta, last_pivot = c_bar * rho;
        of_h_bar = theta_bar * rho / (last_rho * rho_bar);
        rho_bar = std::hypot(last_pivot, theta);
        c_bar *= rho / rho_bar;
        s_bar = theta / rho_bar;
        zeta = c_bar * zeta_bar;
        zeta_bar *= -s_bar;
        step = zeta / (rho * rho_bar);
        normal_residual = std::abs(zeta_bar);
        condition = std::fmax(most_rho_bar, last_pivot) / std::fmin(least_rho_bar, last_pivot);
        least_rho_bar = std::fmin(least_rho_bar, rho_bar);
        most_rho_bar = std::fmax(most_rho_bar, rho_bar);

        const double rho_tilde = std::hypot(rho_dot, theta_bar), c = rho_dot / rho_tilde, s = theta_bar / rho_tilde;
        tau_tilde = (last_zeta - theta_tilde * tau_tilde) / rho_tilde;
        theta_tilde = s * rho_bar;
        rho_dot = c * rho_bar;
        beta_dot = c * beta_hat - s * beta_dot;
        residual = std::hypot(beta_dot - (zeta - theta_tilde * tau_tilde) / rho_dot, beta_ddot);
    }

    TRIVET_HD void judge(double x_squares, double direction_squares) {
        ++steps;
        inverse_squares += direction_squares / (rho * rho);
        norm = std::fmin(std::fmax(norm, std::sqrt(bidiagonal_squares)), most_norm);
        if (!lsmr) condition = norm * std::sqrt(inverse_squares);
        if (condition >= most_condition) stop = ill_conditioned;
        // A NaN ends the iteration too.
        if (!(residual > of_b * b_norm + of_a * norm * std::sqrt(x_squares) &&
              normal_residual > of_a * norm * residual))
            stop = reached;
    }
};

/// Damping gives A the rows of a multiple of the identity, and u as many more entries.
template <class V>
struct bidiagonal_step {
    static constexpr int blocks = 4;
    bidiagonal_state* state;
    V *u, *v;
    /// A v or A^H u, without the damping, and not yet in A's unit.
    const V* product;
    std::int64_t rows;
    double unit, damping;
    real<V> of_product = 0, of_damped = 0, of_own = 0;

    /// The other vector has one of the two lengths, and the one that is written has the other.
    TRIVET_HD bool scale_for(double other, double own) {
        const double to_unit = bidiagonal_state::inverse(other) / unit;
        of_product = static_cast<real<V>>(to_unit);
        of_damped = static_cast<real<V>>(damping * to_unit);
        of_own = static_cast<real<V>>(other * bidiagonal_state::inverse(own));
        return state->stop == bidiagonal_state::running;
    }
};

/// beta u = A v - alpha u.
template <class V>
struct bidiagonal_left : bidiagonal_step<V> {
    static constexpr int sums = 1;

    TRIVET_HD bool prepare() { return this->scale_for(this->state->alpha, this->state->beta); }
    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        const V term = i < this->rows ? scaled(this->product[i], this->of_product)
                                      : scaled(this->v[i - this->rows], this->of_damped);
        totals[0] += squared(this->u[i] = term - scaled(this->u[i], this->of_own));
    }
    TRIVET_HD void finish(const double* totals) const { this->state->beta = std::sqrt(totals[0]); }
};

/// alpha v = A^H u - beta v.
template <class V>
struct bidiagonal_right : bidiagonal_step<V> {
    static constexpr int sums = 1;

    TRIVET_HD bool prepare() { return this->scale_for(this->state->beta, this->state->alpha); }
    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        V term = scaled(this->product[i], this->of_product);
        if (this->damping != 0) term += scaled(this->u[this->rows + i], this->of_damped);
        totals[0] += squared(this->v[i] = term - scaled(this->v[i], this->of_own));
    }
    TRIVET_HD void finish(const double* totals) const { this->state->rotate(std::sqrt(totals[0])); }
};

/// Moves x, and makes the next direction. LSQR has no h_bar, and the variances may be null.
template <class V>
struct least_squares_update {
    static constexpr int sums = 2, blocks = 4;
    bidiagonal_state* state;
    const V* v;
    V *h, *h_bar, *x;
    real<V>* variances;
    double unit_of_a, unit_of_x;
    real<V> of_v = 0, of_h = 0, of_h_bar = 0, step = 0, to_variance = 0, to_unit = 0;

    TRIVET_HD bool prepare() {
        const bidiagonal_state& s = *state;
        of_v = static_cast<real<V>>(s.inverse(s.alpha));
        of_h = static_cast<real<V>>(s.of_h);
        of_h_bar = static_cast<real<V>>(s.of_h_bar);
        step = static_cast<real<V>>(s.step * unit_of_x);
        to_variance = static_cast<real<V>>(1 / (s.rho * unit_of_a));
        to_unit = static_cast<real<V>>(1 / unit_of_x);
        return s.stop == s.running;
    }
    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        const V old = h[i], direction = h_bar ? h_bar[i] = old - scaled(h_bar[i], of_h_bar) : old;
        totals[0] += squared(scaled(x[i] += scaled(direction, step), to_unit));
        totals[1] += squared(old);
        h[i] = scaled(v[i], of_v) - scaled(old, of_h);
        if (variances) variances[i] += static_cast<real<V>>(squared(scaled(old, to_variance)));
    }
    TRIVET_HD void finish(const double* totals) const { state->judge(totals[0], totals[1]); }
};

}  // namespace trivet::core
