// The vector work of CG, BiCGStab and GMRES, fused. The scalars stay where the vectors are, and the step that finds the
// residual also decides whether to go on. After that the queued steps do nothing, so the host need not wait for each.
#pragma once

#include <limits>

#include "core/product/spmv.hpp"

namespace trivet::core {

struct krylov_progress {
    enum : int { running, reached, broke_down, indefinite };
    /// The most iterations that may be queued between two looks.
    static constexpr int window = 32;

    int stop;
    std::int64_t steps;
    /// The estimate of the relative residual is `unit` times a norm. The iteration stops at `aim`.
    double unit, aim, estimate;
    /// Of the residual as the method sees it.
    double squares;
    double history[window];

    TRIVET_HD void record(double norm) {
        estimate = history[steps++ % window] = unit * norm;
        if (!is_finite(estimate)) stop = broke_down;
        if (estimate <= aim) stop = reached;
    }
};

template <class V>
struct krylov_state : krylov_progress {
    using wide = in_precision<V, double>;
    product_dots<V> first, second;
    wide rho, alpha, beta, omega;
    double shadow_squares;
};

template <class V>
struct krylov_step {
    using wide = in_precision<V, double>;
    static constexpr int blocks = is_complex<V> ? 4 : 8;
    krylov_state<V>* state;
    std::int64_t number;  ///< of the iteration, from 0
    /// The true residual is about the root of the sum of these times the squares of the method's. Null for ones.
    const real<V>* weights;

    TRIVET_HD bool running() const { return state->stop == krylov_progress::running; }
    /// Whether this iteration has been counted, so that it must be completed even if it is the last.
    TRIVET_HD bool counted() const { return state->steps == number + 1; }
    TRIVET_HD real<V> weight(std::int64_t i) const { return weights ? weights[i] : 1; }
    TRIVET_HD static void add_norms(double* totals, V r, real<V> weight) {
        totals[0] += squared(r), totals[1] += weight * squared(r);
    }
};

/// Takes the norms of the first residual.
template <class V>
struct krylov_start : krylov_step<V> {
    static constexpr int sums = 2;
    const V* r;

    TRIVET_HD void operator()(std::int64_t i, double* totals) const { this->add_norms(totals, r[i], this->weight(i)); }
    TRIVET_HD void finish(const double* totals) const {
        krylov_state<V>& s = *this->state;
        s.rho = s.squares = s.shadow_squares = totals[0];
        s.estimate = s.unit * std::sqrt(totals[1]);
        if (totals[0] == 0) s.stop = s.reached;
    }
};

/// r -= alpha q, where the first dots hold p^H q.
template <class V>
struct cg_residual : krylov_step<V> {
    static constexpr int sums = 2;
    const V* q;
    V* r;
    bool preconditioned, must_be_definite;
    real<V> alpha = 0;

    TRIVET_HD double step_length() const { return real_part(this->state->rho) / real_part(this->state->first.with_w); }
    TRIVET_HD bool prepare() { return alpha = static_cast<real<V>>(step_length()), this->running(); }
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
        if (!preconditioned) s.beta = totals[0] / real_part(s.rho), s.rho = totals[0];
        s.squares = totals[0];
        s.record(std::sqrt(totals[1]));
    }
};

/// y += alpha p, and p = z + beta p.
template <class V>
struct cg_direction : krylov_step<V> {
    const V* z;
    V *p, *y;
    real<V> alpha = 0, beta = 0;

    TRIVET_HD bool prepare() {
        alpha = static_cast<real<V>>(real_part(this->state->alpha));
        beta = static_cast<real<V>>(real_part(this->state->beta));
        return this->counted();
    }
    TRIVET_HD void operator()(std::int64_t i) const {
        const V old = p[i], solution = y[i], residual = z[i];
        y[i] = solution + scaled(old, alpha);
        p[i] = residual + scaled(old, beta);
    }
};

/// rho = r^H z, which gives CG's beta and BiCGStab's start. Number -1 is the start.
template <class V>
struct krylov_rho : krylov_step<V> {
    static constexpr int sums = product_dots<V>::sums;
    const V *r, *z;

    TRIVET_HD bool prepare() const { return this->counted(); }
    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        add_dot(totals, z[i], r[i]), totals[sums - 1] += squared(z[i]);
    }
    TRIVET_HD void finish(const double* totals) const {
        krylov_state<V>& s = *this->state;
        s.beta = real_part(dot_of<V>(totals)) / real_part(s.rho);
        s.rho = dot_of<V>(totals);
        s.shadow_squares = totals[sums - 1];
    }
};

/// r -= alpha v, where the first dots hold shadow^H v.
template <class V>
struct bicgstab_half : krylov_step<V> {
    const V* v;
    V* r;
    V alpha = 0;

    TRIVET_HD bool prepare() {
        return alpha = convert<V>(this->state->rho / this->state->first.with_w), this->running();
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
        return beta = convert<V>(this->state->beta), omega = convert<V>(this->state->omega), this->counted();
    }
    TRIVET_HD void operator()(std::int64_t i) const { p[i] = r[i] + beta * (p[i] - omega * v[i]); }
};

/// The least-squares problem of one cycle of GMRES, reduced by Givens rotations.
/// Source: Saad and Schultz, SIAM J. Sci. Stat. Comput. 7(3), 1986.
template <class V>
struct hessenberg {
    V* triangle;  ///< packed, column after column
    V *cosines, *sines, *right;
    /// What the two passes of Gram-Schmidt took off the latest vector.
    V *first_pass, *second_pass;

    TRIVET_HD V* column(std::int64_t j) const { return triangle + j * (j + 1) / 2; }
};

/// Takes the norm of w, which completes column `number`, and rotates that column. Number -1 starts the cycle.
template <class V>
struct gmres_column : krylov_step<V> {
    static constexpr int sums = 1, blocks = 4;
    const V* w;
    hessenberg<V> h;

    TRIVET_HD bool prepare() const { return this->running(); }
    TRIVET_HD void operator()(std::int64_t i, double* totals) const { totals[0] += squared(w[i]); }
    TRIVET_HD void finish(const double* totals) const {
        krylov_state<V>& s = *this->state;
        const std::int64_t j = this->number;
        const auto norm = static_cast<real<V>>(std::sqrt(totals[0]));
        s.alpha = norm > 0 ? 1 / double{norm} : 0;
        if (j < 0) return void((h.right[0] = norm, s.unit = s.estimate / norm));

        V top = h.first_pass[0] + h.second_pass[0];
        for (std::int64_t k = 0; k < j; ++k) {
            const V next = h.first_pass[k + 1] + h.second_pass[k + 1], cosine = h.cosines[k], sine = h.sines[k];
            h.column(j)[k] = conj(cosine) * top + sine * next;
            top = cosine * next - sine * top;
        }
        const real<V> length = std::hypot(abs(top), norm);
        if (length == 0 || !is_finite(length)) return void(s.stop = s.broke_down);
        h.column(j)[j] = length;
        h.cosines[j] = top / V{length};
        h.sines[j] = norm / length;
        h.right[j + 1] = -h.sines[j] * h.right[j];
        h.right[j] = conj(h.cosines[j]) * h.right[j];
        s.record(abs(h.right[j + 1]));
    }
};

template <class V>
struct gmres_normalise : krylov_step<V> {
    V* w;
    real<V> scale = 0;

    TRIVET_HD bool prepare() { return scale = static_cast<real<V>>(real_part(this->state->alpha)), this->counted(); }
    TRIVET_HD void operator()(std::int64_t i) const { w[i] = scaled(w[i], scale); }
};

/// Leaves the coefficients of the first `columns` vectors in `first_pass`. It has one index.
template <class V>
struct gmres_coefficients {
    static constexpr int blocks = 4;
    hessenberg<V> h;
    std::int64_t columns;

    TRIVET_HD void operator()(std::int64_t /*i*/) const {
        for (std::int64_t j = columns - 1; j >= 0; --j) {
            V sum = h.right[j];
            for (std::int64_t k = j + 1; k < columns; ++k) sum -= h.column(k)[j] * h.first_pass[k];
            h.first_pass[j] = sum / h.column(j)[j];
        }
    }
};

template <class V>
struct fill_with_noise {
    V* x;
    std::uint64_t seed;

    TRIVET_HD void operator()(std::int64_t i) const {
        if constexpr (is_complex<V>)
            x[i] = convert<V>(complex<double>(noise(seed, 2 * i), noise(seed, 2 * i + 1)));
        else
            x[i] = convert<V>(noise(seed, i));
    }
};

}  // namespace trivet::core
