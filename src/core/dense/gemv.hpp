#pragma once

#include "core/scalar.hpp"
#include "trivet/gemv.hpp"

namespace trivet::core {

/// Any gemv, in terms of the `lines` contiguous lines of its matrix, be they rows or columns. Either y[j] takes the dot
/// product of line j with x, or y takes the sum of the lines, each scaled by its x[j].
template <class V>
struct gemv_problem {
    const V* a;
    std::int64_t length, lines, ld;
    bool dots;
    bool conjugate;
    vector_view<const V> x;
    vector_view<V> y;
    native_multiplier<V> alpha, beta;
    gemv_batch batch;

    /// Product `index` of the batch.
    TRIVET_HD void advance(std::int64_t index) {
        a += index * batch.a_stride;
        x.data += index * batch.x_stride;
        y.data += index * batch.y_stride;
    }
    /// The terms in each sum: none if alpha is 0, since nothing may be read then.
    TRIVET_HD std::int64_t terms() const { return alpha.get() == V{0} ? 0 : x.size; }
    /// conj(A) x is conj(A conj(x)), so kernels conjugate the short operands and never A.
    TRIVET_HD V oriented(V value) const { return conjugate ? conj(value) : value; }
    /// Writes y[i], given the sum of its terms a * oriented(x).
    TRIVET_HD void finish(std::int64_t i, V sum) const {
        const V product = alpha.get() * oriented(sum), scale = beta.get();
        y[i] = scale == V{0} ? product : product + scale * y[i];
    }
};

}  // namespace trivet::core
