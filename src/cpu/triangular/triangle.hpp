#pragma once

#include "core/pattern.hpp"
#include "core/triangular/triangle.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

/// `a` is square, with fewer than 2^31 - 1 rows.
template <class I>
core::triangle<I> extract_triangle(const backend& cpu, core::pattern<I> a, core::triangle_choice choice);

}  // namespace trivet::cpu
