// Element-wise updates and the 2-norm of strided vectors.
#pragma once

#include "core/scalar.hpp"

namespace trivet::core {

/// What becomes of y: alpha, x, x + alpha, alpha y, or y + alpha x.
enum class update_kind { fill, copy, shift, scale, axpy };

template <class V>
struct vector_update {
    update_kind kind;
    V alpha;
    vector_view<const V> x;
    vector_view<V> y;

    TRIVET_HD void operator()(std::int64_t i) const {
        switch (kind) {
            case update_kind::fill:
                y[i] = alpha;
                break;
            case update_kind::copy:
                y[i] = x[i];
                break;
            case update_kind::shift:
                y[i] = x[i] + alpha;
                break;
            case update_kind::scale:
                y[i] *= alpha;
                break;
            case update_kind::axpy:
                y[i] += alpha * x[i];
                break;
        }
    }
};

/// A sum of squares in three ranges, each scaled so that it neither overflows nor underflows.
/// Source: Blue, ACM TOMS 4(1), 1978.
struct sum_of_squares {
    static constexpr double large_from = 0x1p480, small_below = 0x1p-480, scale = 0x1p600;

    double small, medium, large;

    template <class V>
    TRIVET_HD void add(V value) {
        if constexpr (is_complex<V>) {
            add(value.re);
            add(value.im);
        } else if (const double a = std::abs(double{value}); a >= large_from) {
            large += (a / scale) * (a / scale);
        } else if (a < small_below) {
            small += (a * scale) * (a * scale);
        } else {
            medium += a * a;
        }
    }
    TRIVET_HD void merge(const sum_of_squares& other) {
        small += other.small;
        medium += other.medium;
        large += other.large;
    }
    double root() const {
        if (std::isnan(medium)) return medium;
        return std::hypot(std::sqrt(large) * scale, std::hypot(std::sqrt(medium), std::sqrt(small) / scale));
    }
};

}  // namespace trivet::core
