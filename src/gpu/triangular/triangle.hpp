#pragma once

#include "core/pattern.hpp"
#include "core/triangular/triangle.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// `a` is square, with fewer than 2^31 - 1 rows. Waits.
template <class I>
core::triangle<I> extract_triangle(const backend& gpu, core::pattern<I> a, core::triangle_choice choice);

}  // namespace trivet::gpu
