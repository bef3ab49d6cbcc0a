#pragma once

#include "core/pattern.hpp"

namespace trivet::core {

inline constexpr std::int64_t no_fault = INT64_MAX;

/// Whether offset i, of rows + 1, is out of order or out of range.
template <class I>
struct offset_is_bad {
    pattern<I> a;

    TRIVET_HD bool operator()(std::int64_t i) const {
        const std::int64_t offset = a.offsets[i], last = a.nnz + a.base;
        return (i == 0 ? offset != a.base : offset < a.offsets[i - 1]) ||
               (i == a.rows ? offset != last : offset > last);
    }
};

template <class I>
struct index_is_bad {
    const I* indices;
    std::int64_t size;
    int base;

    TRIVET_HD bool operator()(std::int64_t k) const { return indices[k] < base || indices[k] - base >= size; }
};

/// A test, and how many places it applies to.
template <class IsBad>
struct check {
    std::int64_t count;
    IsBad is_bad;
};

}  // namespace trivet::core
