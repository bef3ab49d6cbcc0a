// The vector work of the Lanczos method.
#pragma once

#include "core/step.hpp"

namespace trivet::core {

struct lanczos_entry {
    double alpha, beta;
    /// The norm of what the last pass of Gram-Schmidt took off. Unless beta is well above it, one pass was too few.
    double removed;
};

/// Takes the norm of w, and the other numbers from the coefficients of the two passes.
template <class V>
struct lanczos_norm {
    static constexpr int sums = 2, blocks = is_complex<V> ? 4 : 8;
    const V* w;
    const V* local;  ///< of the latest vector
    const V* full;
    std::int64_t columns;
    lanczos_entry* entry;

    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        totals[0] += squared(w[i]);
        if (i < columns) totals[1] += squared(full[i]);
    }
    TRIVET_HD void finish(const double* totals) const {
        *entry = {real_part(*local + full[columns - 1]), std::sqrt(totals[0]), std::sqrt(totals[1])};
    }
};

template <class V>
struct lanczos_normalise {
    const lanczos_entry* entry;
    V* w;
    real<V> scale = 0;

    TRIVET_HD bool prepare() {
        scale = static_cast<real<V>>(1 / entry->beta);
        if (!is_finite(scale)) scale = 0;
        return true;
    }
    TRIVET_HD void operator()(std::int64_t i) const { w[i] = scaled(w[i], scale); }
};

/// y = alpha A x + beta x + gamma c, where c may be null or y.
template <class V>
struct shifted_product {
    const V* x;
    V* y;
    real<V> alpha = 1, beta = 0, gamma = 0;
    const V* c = nullptr;
};

/// Completes that, given A x.
template <class V>
struct combine_product {
    shifted_product<V> job;
    const V* product;

    TRIVET_HD void operator()(std::int64_t i) const {
        job.y[i] =
            scaled(product[i], job.alpha) + scaled(job.x[i], job.beta) + (job.c ? scaled(job.c[i], job.gamma) : V{0});
    }
};

/// Copies `rows` rows of some columns, from an array that holds just those.
template <class V>
struct spread_rows {
    static constexpr int blocks = 6;
    const V* from;
    std::int64_t rows, columns, ld;
    V* to;

    TRIVET_HD void operator()(std::int64_t i) const {
        for (std::int64_t j = 0; j < columns; ++j) to[i + j * ld] = from[i + j * rows];
    }
};

}  // namespace trivet::core
