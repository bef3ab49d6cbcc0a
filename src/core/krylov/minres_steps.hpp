// The vector work of MINRES, fused. The Lanczos vectors q, and z = M^-1 q, are kept beta times too long.
#pragma once

#include "core/krylov/state.hpp"

namespace trivet::core {

struct minres_scalars {
    /// Of M^-1, which may be negative definite.
    double sign;
    double alpha, beta, earlier_beta;
    /// The last rotation, and what it left for the next column, next to the diagonal and two above it.
    double cosine, sine, near, far;
    /// The residual's norm in M^-1.
    double norm;
    /// A lower bound on |A|, and the least |A r| / (|A| |r|) so far, which is negative once that is final.
    double a_norm = 0, least_normal = 1;
};

/// After the second dots hold q^H z for the first vector. It has one index.
template <class V>
struct minres_start : krylov_step<V> {
    minres_scalars* m;
    bool preconditioned;

    TRIVET_HD void operator()(std::int64_t /*i*/) const {
        krylov_state<V>& s = *this->state;
        const double squares = preconditioned ? real_part(s.second.with_w) : s.squares;
        const double beta = std::sqrt(std::abs(squares));
        *m = {squares < 0 ? -1.0 : 1.0, 0, beta, 0, -1, 0, 0, 0, beta};
    }
};

/// The next q, in the place of the one before the present, where the first dots hold z^H A z.
template <class V>
struct minres_lanczos : krylov_step<V> {
    static constexpr int sums = 1, blocks = is_complex<V> ? 4 : 6;
    minres_scalars* m;
    const V *product, *present;
    V* other;
    bool preconditioned;
    real<V> of_product = 0, of_present = 0, of_earlier = 0;

    TRIVET_HD double alpha() const { return real_part(this->state->first.with_w) / m->beta / m->beta; }
    TRIVET_HD bool prepare() {
        of_product = static_cast<real<V>>(m->sign / m->beta);
        of_present = static_cast<real<V>>(alpha() / m->beta);
        of_earlier = this->number == 0 ? 0 : static_cast<real<V>>(m->beta / m->earlier_beta);
        return this->running();
    }
    TRIVET_HD void operator()(std::int64_t i, double* total) const {
        const V next = scaled(product[i], of_product) - scaled(present[i], of_present) - scaled(other[i], of_earlier);
        other[i] = next;
        *total += squared(next);
    }
    TRIVET_HD void finish(const double* total) const {
        m->alpha = alpha();
        if (!preconditioned) this->state->second.with_w = *total;
    }
};

/// Rotates the new column, where the second dots hold the next q^H z, and takes the step. The residual follows its own
/// recurrence, so that its 2-norm is known whatever M is (Choi, thesis, Stanford, 2006).
template <class V>
struct minres_update : krylov_step<V> {
    static constexpr int sums = 2, blocks = 4;
    minres_scalars* m;
    const V *z, *next_q, *last_direction;
    V *direction, *y, *r;
    real<V> of_z = 0, of_last = 0, of_earlier = 0, length = 0, of_r = 0, of_q = 0;
    bool is_sound = false;

    TRIVET_HD double next_squares() const { return m->sign * real_part(this->state->second.with_w); }
    /// Also gives the pivot.
    TRIVET_HD minres_scalars rotated(double& pivot) const {
        const minres_scalars& was = *m;
        const double beta = std::sqrt(std::abs(next_squares())),
                     diagonal = was.sine * was.near - was.cosine * was.alpha;
        pivot = std::hypot(diagonal, beta);
        return {was.sign,           was.alpha,        beta,
                was.beta,           diagonal / pivot, beta / pivot,
                -was.cosine * beta, was.sine * beta,  was.norm * (beta / pivot)};
    }
    TRIVET_HD bool prepare() {
        double pivot = 0;
        const minres_scalars now = rotated(pivot);
        const double step = now.cosine * m->norm;
        of_z = static_cast<real<V>>(m->sign / (m->beta * pivot));
        of_last = static_cast<real<V>>((m->cosine * m->near + m->sine * m->alpha) / pivot);
        of_earlier = static_cast<real<V>>(m->far / pivot);
        length = static_cast<real<V>>(step);
        of_r = static_cast<real<V>>(now.sine * now.sine);
        of_q = static_cast<real<V>>(step / pivot);
        is_sound = sound();
        return this->running();
    }
    /// A pivot that is only rounding comes from a singular A. A q^H z of the wrong sign comes from an indefinite M,
    /// unless it is only rounding too.
    TRIVET_HD bool sound() const {
        constexpr double epsilon = std::numeric_limits<real<V>>::epsilon();
        const double row = std::abs(m->alpha) + (this->number > 0 ? m->beta : 0);
        return std::abs(of_z) * m->beta * row * epsilon < 0.1 && next_squares() >= -epsilon * row * row;
    }
    /// Where there is no solution, |A r| / (|A| |r|) falls to about the root of eps. Then it rises again, and x runs
    /// away while the recurrence for the residual still falls. This column shows that ratio for the last iterate.
    TRIVET_HD void watch_normal_equations(minres_scalars& now, double pivot) const {
        constexpr double steep_rise = 100;
        const double small = 10 * std::sqrt(double{std::numeric_limits<real<V>>::epsilon()});
        now.a_norm = std::max(m->a_norm, pivot);
        const double ratio = std::hypot(now.cosine * pivot, now.near) / now.a_norm, least = m->least_normal;
        now.least_normal = least < small && ratio > steep_rise * least ? -1 : std::min(least, ratio);
        if (ratio < std::min(least, small)) this->state->least_squares_steps = this->state->steps;
    }
    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        if (!is_sound) return;
        const V next = scaled(z[i], of_z) - scaled(last_direction[i], of_last) - scaled(direction[i], of_earlier);
        direction[i] = next;
        y[i] += scaled(next, length);
        this->add_norms(totals, r[i] = scaled(r[i], of_r) - scaled(next_q[i], of_q), this->weight(i));
    }
    TRIVET_HD void finish(const double* totals) const {
        krylov_state<V>& s = *this->state;
        if (!is_sound) return void(s.stop = s.broke_down);
        double pivot = 0;
        minres_scalars now = rotated(pivot);
        watch_normal_equations(now, pivot);
        *m = now;
        s.squares = totals[0];
        s.record(std::sqrt(totals[1]));
    }
};

}  // namespace trivet::core
