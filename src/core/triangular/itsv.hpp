// What both back ends' Jacobi sweeps share.
#pragma once

#include <cstdint>

#include "core/scalar.hpp"
#include "core/triangular/triangle.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::core {

/// One update, to = D^-1 (alpha b - N from), with the residual of `from` on the way.
template <class V>
struct sweep {
    const V* values;    ///< of N, in the layout's order
    const V* diagonal;  ///< null for ones
    native_multiplier<V> alpha;
    const V *b, *from;
    V* to;
    /// If set, it holds 0 and becomes max |alpha b - (D + N) from|, or NaN.
    double* residual = nullptr;
};

/// The sweeps of one pass over the matrix. Each starts from the result of the one before, and all their vectors are
/// distinct. A row needs only rows on one side of it, so it can take them all while its entries are in the cache.
template <class V>
struct sweep_pass {
    static constexpr int most = 8;
    sweep<V> sweeps[most];
    int count = 0;
    /// If any of these is at most `tolerance`, the pass does nothing. So passes can be queued past the one that
    /// converges.
    const double* earlier_residuals = nullptr;
    int earlier_count = 0;
    double tolerance = 0;
    /// Passes of one sweep alternate, so that each may start where the last one left the cache warm.
    bool backwards = false;

    TRIVET_HD bool needless() const {
        bool passed = false;
        for (int k = 0; k < earlier_count; ++k) passed |= earlier_residuals[k] <= tolerance;
        return passed;
    }
};

/// The row that `take_values` reports when no diagonal entry is zero: what filling with bytes of 0xff leaves.
inline constexpr std::uint32_t no_zero_pivot = 0xffffffffU;

/// One pass from the caller's values to a plan's.
template <class V, class I>
struct new_values {
    const V* given;
    bool conjugate;
    std::int64_t entries;
    const I* sources;
    V* values;
    /// 0 under diag::unit.
    std::int64_t diagonal_rows;
    const I *diagonal_sources, *repeats;
    V* diagonal;
    /// Holds no_zero_pivot, and is lowered to the first row whose diagonal is zero.
    std::uint32_t* zero_pivot;

    TRIVET_HD V entry(std::int64_t k) const { return conjugate ? conj(given[sources[k]]) : given[sources[k]]; }

    /// Returns false if the row's diagonal is zero.
    TRIVET_HD bool take_diagonal(std::int64_t row) const {
        const V d = diagonal_value(given, diagonal_sources[row], repeats);
        diagonal[row] = conjugate ? conj(d) : d;
        return !(d == V{0});
    }
};

}  // namespace trivet::core

// The instances of a back end's templates, inside its namespace.
#define TRIVET_SWEEP_LAYOUT(I) \
    template sweep_layout lay_out_sweeps(const backend&, core::dependencies, int, buffer<I>&);
#define TRIVET_SWEEP_VALUES(T, I) \
    template void take_values(const backend&, const core::new_values<core::native<T>, I>&);
#define TRIVET_SWEEP(T) template void run_pass(const backend&, sweep_layout&, const core::sweep_pass<core::native<T>>&);
#define TRIVET_INSTANTIATE_SWEEPS                         \
    TRIVET_FOR_EACH_SCALAR_AND_INDEX(TRIVET_SWEEP_VALUES) \
    TRIVET_FOR_EACH_SCALAR(TRIVET_SWEEP)
