// What the Krylov methods' fused steps share. The scalars stay where the vectors are, and the step that finds the
// residual also decides whether to go on. After that the queued steps do nothing, so the host need not wait for each.
#pragma once

#include <limits>

#include "core/product/spmv.hpp"

namespace trivet::core {

struct krylov_progress {
    enum : int { running, reached, broke_down, indefinite };
    /// The most iterations that may be queued before the host reads the state.
    static constexpr int window = 32;

    int stop;
    std::int64_t steps;
    /// The estimate of the relative residual is `unit` times a norm. The iteration stops at `aim`.
    double unit, aim, estimate;
    /// Of the residual as the method sees it.
    double squares;
    /// For MINRES: the steps to the iterate that best solved the normal equations, or 0 if none nearly did.
    std::int64_t least_squares_steps;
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
