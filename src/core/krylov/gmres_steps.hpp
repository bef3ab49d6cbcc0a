// The vector work of GMRES, fused.
#pragma once

#include "core/krylov/state.hpp"

namespace trivet::core {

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
        if (j < 0) {
            h.right[0] = norm;
            s.unit = s.estimate / norm;
            return;
        }

        V top = h.first_pass[0] + h.second_pass[0];
        real<V> largest = 0;
        for (std::int64_t k = 0; k < j; ++k) {
            const V next = h.first_pass[k + 1] + h.second_pass[k + 1], cosine = h.cosines[k], sine = h.sines[k];
            h.column(j)[k] = conj(cosine) * top + sine * next;
            largest = std::max(largest, abs1(h.column(j)[k]));
            top = cosine * next - sine * top;
        }
        const real<V> length = std::hypot(abs(top), norm);
        // A pivot that is only rounding comes from a singular A or M, and would blow up the coefficients.
        if (length <= 8 * std::numeric_limits<real<V>>::epsilon() * largest || !is_finite(length))
            return void(s.stop = s.broke_down);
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

    TRIVET_HD bool prepare() {
        scale = static_cast<real<V>>(real_part(this->state->alpha));
        return this->counted();
    }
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

}  // namespace trivet::core
