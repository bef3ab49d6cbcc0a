// Combining the entries that share a place, so that one which is alone there keeps its bits.
#pragma once

#include "core/scalar.hpp"
#include "trivet/csr2bsr.hpp"

namespace trivet::core {

/// Minus zero, which changes no sum: what a place holds before its first entry.
template <class V>
TRIVET_HD V vacant() {
    return -V{0};
}

template <class V>
TRIVET_HD bool is_vacant(V held) {
    if constexpr (is_complex<V>)
        return is_vacant(held.re) && is_vacant(held.im);
    else
        return held == 0 && std::signbit(held);
}

template <class V>
TRIVET_HD V combine(V held, V next, duplicates rule) {
    return rule == duplicates::keep_last || is_vacant(held) ? next : held + next;
}

}  // namespace trivet::core
