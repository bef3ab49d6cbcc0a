// A step is one pass over a range of indices, written once for both back ends. It is a struct with
//   operator()(i)                   the work of index i,
// or, if it adds things up,
//   sums, operator()(i, double*)    how many, and the work, which adds to them,
//   finish(const double*)           which runs once on the totals, where the step ran.
// An optional `bool prepare()` runs first in every thread. It may set members; false cancels the step.
#pragma once

#include <atomic>

#include "core/pattern.hpp"

namespace trivet::core {

template <class Step>
concept adds_up = requires {
    Step::sums;
};

template <class Step>
TRIVET_HD bool prepare(Step& step) {
    if constexpr (requires { step.prepare(); })
        return step.prepare();
    else
        return true;
}

/// Where a GPU's blocks leave their sums. `arrivals` is zero between steps.
struct sum_space {
    static constexpr int most_blocks = 2048, most_sums = 10;
    double* partials;
    unsigned* arrivals;
};

/// Adds conj(a) b to the first of `sums`, and its imaginary part to the second.
template <class V>
TRIVET_HD void add_dot(double* sums, V a, V b) {
    if constexpr (is_complex<V>) {
        sums[0] += double{a.re} * b.re + double{a.im} * b.im;
        sums[1] += double{a.re} * b.im - double{a.im} * b.re;
    } else {
        sums[0] += double{a} * b;
    }
}

/// The sums that one `add_dot` takes.
template <class V>
inline constexpr int dot_sums = is_complex<V> ? 2 : 1;

template <class V>
TRIVET_HD in_precision<V, double> dot_of(const double* sums) {
    if constexpr (is_complex<V>)
        return {sums[0], sums[1]};
    else
        return sums[0];
}

inline constexpr std::uint32_t no_row = 0xffffffff;

/// Keeps the least of the rows that any thread names.
TRIVET_HD void name_row(std::uint32_t* first, std::int64_t row) {
    const auto named = static_cast<std::uint32_t>(row);
#ifdef __CUDA_ARCH__
    if (named < __ldcg(first)) atomicMin(first, named);
#else
    const std::atomic_ref least(*first);
    for (std::uint32_t seen = least.load(); named < seen && !least.compare_exchange_weak(seen, named);) {
    }
#endif
}

/// A number in (-1, 1) that looks random. The mixer is SplitMix64's (Steele, Lea and Flood, OOPSLA 2014).
TRIVET_HD double noise(std::uint64_t seed, std::int64_t i) {
    std::uint64_t z = (seed << 40 ^ static_cast<std::uint64_t>(i)) * 0x9e3779b97f4a7c15 + 1;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (static_cast<double>(z >> 12) + 0.5) * 0x1p-51 - 1;
}

}  // namespace trivet::core
