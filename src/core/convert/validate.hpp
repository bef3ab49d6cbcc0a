#pragma once

#include <algorithm>
#include <limits>

#include "core/pattern.hpp"

namespace trivet::core {

inline constexpr std::int64_t no_fault = INT64_MAX;

/// A bound in the width of the indices, of which SIMD then compares more at once.
template <class I>
TRIVET_HD I at_most(std::int64_t bound) {
    return static_cast<I>(std::min<std::int64_t>(bound, std::numeric_limits<I>::max()));
}

/// Whether offset i, of rows + 1, is out of order or out of range.
template <class I>
struct offset_is_bad {
    pattern<I> a;

    TRIVET_HD bool operator()(std::int64_t i) const {
        const std::int64_t offset = a.offsets[i];
        return (i == 0 ? offset != a.base : inner(i)) || (i == a.rows && offset != a.nnz + a.base);
    }
    /// The same for any but the first and the last, without a branch.
    TRIVET_HD bool inner(std::int64_t i) const {
        return (a.offsets[i] < a.offsets[i - 1]) | (a.offsets[i] > at_most<I>(a.nnz + a.base));
    }
};

template <class I>
struct index_is_bad {
    const I* indices;
    std::int64_t size;
    int base;

    TRIVET_HD bool operator()(std::int64_t k) const { return inner(k); }
    TRIVET_HD bool inner(std::int64_t k) const {
        return (indices[k] < base) | (indices[k] > at_most<I>(size - 1 + base));
    }
};

/// A test, and how many places it applies to.
template <class IsBad>
struct check {
    std::int64_t count;
    IsBad is_bad;
};

}  // namespace trivet::core
