#pragma once

#include "core/pattern.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

/// ax = A x, and y = A^H (of_product ax + of_u u). Without x, ax counts as zero. Each of the other three may be null.
template <class V>
struct round_trip {
    const V* x = nullptr;
    V* ax = nullptr;
    core::real<V> of_product = 1;
    const V* u = nullptr;
    core::real<V> of_u = 1;
    V* y = nullptr;
};

/// `a` counts from 0. It works in `parts` shares of the rows. `spare` has room for a y of each share but the first.
template <class V, class I>
void multiply_both_ways(const backend& cpu, csr_view<const V, I> a, round_trip<V> job, int parts, V* spare);

}  // namespace trivet::cpu
