// The vector work of CG, fused.
#pragma once

#include "core/krylov/state.hpp"

namespace trivet::core {

/// r -= alpha q, where the first dots hold p^H q and, with a preconditioner, the second hold r^H z.
template <class V>
struct cg_residual : krylov_step<V> {
    static constexpr int sums = 2;
    const V* q;
    V* r;
    bool preconditioned, must_be_definite;
    real<V> alpha = 0;

    TRIVET_HD double rho() const { return real_part(preconditioned ? this->state->second.with_w : this->state->rho); }
    TRIVET_HD bool prepare() {
        alpha = static_cast<real<V>>(rho() / real_part(this->state->first.with_w));
        return this->running();
    }
    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        const real<V> weight = this->weight(i);
        this->add_norms(totals, r[i] -= scaled(q[i], alpha), weight);
    }
    TRIVET_HD void finish(const double* totals) const {
        krylov_state<V>& s = *this->state;
        // A residual that leaps by nearly 1 / eps comes from a curvature that is zero but for rounding.
        constexpr double leap = sizeof(real<V>) == 4 ? 0x1p20 : 0x1p46;
        if (alpha == 0 || !is_finite(totals[0]) || totals[0] > leap * leap * s.squares)
            return void(s.stop = s.broke_down);
        if (must_be_definite && s.steps > 0 && (alpha < 0) != (real_part(s.alpha) < 0))
            return void(s.stop = s.indefinite);
        s.alpha = alpha;
        s.beta = totals[0] / rho();
        s.rho = preconditioned ? rho() : totals[0];
        s.squares = totals[0];
        s.record(std::sqrt(totals[1]));
    }
};

/// y += alpha p, and p = z + beta p. After the last iteration a preconditioner has not made z, so p stays.
template <class V>
struct cg_direction : krylov_step<V> {
    const V* z;
    V *p, *y;
    bool preconditioned;
    /// Makes up for that, and leaves y alone.
    bool resuming = false;
    real<V> alpha = 0, beta = 0;

    TRIVET_HD bool prepare() {
        const krylov_state<V>& s = *this->state;
        alpha = resuming ? 0 : static_cast<real<V>>(real_part(s.alpha));
        beta = static_cast<real<V>>(preconditioned ? real_part(s.second.with_w) / real_part(s.rho) : real_part(s.beta));
        if (preconditioned && !this->running()) z = nullptr;
        return this->counted();
    }
    TRIVET_HD void operator()(std::int64_t i) const {
        const V old = p[i], solution = y[i], residual = z ? z[i] : V{0};
        y[i] = solution + scaled(old, alpha);
        if (z) p[i] = residual + scaled(old, beta);
    }
};

}  // namespace trivet::core
