// The vector work of BiCGStab, fused.
#pragma once

#include "core/krylov/state.hpp"

namespace trivet::core {

/// rho = shadow^H r, for a shadow vector that is not r itself.
template <class V>
struct bicgstab_start : krylov_step<V> {
    static constexpr int sums = product_dots<V>::sums;
    const V *r, *shadow;

    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        add_dot(totals, shadow[i], r[i]);
        totals[sums - 1] += squared(shadow[i]);
    }
    TRIVET_HD void finish(const double* totals) const {
        this->state->rho = dot_of<V>(totals);
        this->state->shadow_squares = totals[sums - 1];
    }
};

/// r -= alpha v, where the first dots hold shadow^H v.
template <class V>
struct bicgstab_half : krylov_step<V> {
    const V* v;
    V* r;
    V alpha = 0;

    TRIVET_HD bool prepare() {
        alpha = convert<V>(this->state->rho / this->state->first.with_w);
        return this->running();
    }
    TRIVET_HD void operator()(std::int64_t i) const { r[i] -= alpha * v[i]; }
};

/// y += alpha M^-1 p + omega M^-1 r, and r -= omega t, where the second dots hold r^H t and t^H t.
/// Source: van der Vorst, SIAM J. Sci. Stat. Comput. 13(2), 1992.
template <class V>
struct bicgstab_residual : krylov_step<V> {
    static constexpr int sums = 2 + dot_sums<V>, blocks = is_complex<V> ? 3 : 5;
    using wide = in_precision<V, double>;
    const V *applied_p, *applied_r, *t, *shadow;
    V *r, *y;
    V alpha = 0, omega = 0;
    bool sound = false;

    TRIVET_HD bool prepare() {
        const krylov_state<V>& s = *this->state;
        alpha = convert<V>(s.rho / s.first.with_w);
        omega = s.second.with_y == 0 ? V{0} : convert<V>(scaled(conj(s.second.with_w), 1 / s.second.with_y));
        sound = is_finite(alpha) && is_finite(omega);
        return this->running();
    }
    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        if (!sound) return;
        const V solution = y[i] + alpha * applied_p[i] + omega * applied_r[i], residual = r[i] - omega * t[i];
        this->add_norms(totals, residual, this->weight(i));
        add_dot(totals + 2, shadow[i], residual);
        y[i] = solution, r[i] = residual;
    }
    TRIVET_HD void finish(const double* totals) const {
        krylov_state<V>& s = *this->state;
        if (!sound) return void(s.stop = s.broke_down);
        const wide rho = dot_of<V>(totals + 2);
        s.omega = convert<wide>(omega);
        s.beta = rho / s.rho * (convert<wide>(alpha) / s.omega);
        s.rho = rho;
        s.squares = totals[0];
        constexpr double epsilon = std::numeric_limits<real<V>>::epsilon();
        if (!is_finite(s.beta) || abs1(rho) <= epsilon * epsilon * std::sqrt(totals[0]) * std::sqrt(s.shadow_squares))
            s.stop = s.broke_down;
        s.record(std::sqrt(totals[1]));
    }
};

/// p = r + beta (p - omega v).
template <class V>
struct bicgstab_direction : krylov_step<V> {
    const V *r, *v;
    V* p;
    V beta = 0, omega = 0;

    TRIVET_HD bool prepare() {
        beta = convert<V>(this->state->beta);
        omega = convert<V>(this->state->omega);
        return this->counted();
    }
    TRIVET_HD void operator()(std::int64_t i) const { p[i] = r[i] + beta * (p[i] - omega * v[i]); }
};

}  // namespace trivet::core
