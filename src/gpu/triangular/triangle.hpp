#pragma once

#include "core/pattern.hpp"
#include "core/triangular/triangle.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// `a` is square, with fewer than 2^31 - 1 rows. Waits.
template <class I>
core::triangle<I> extract_triangle(const backend& gpu, core::pattern<I> a, core::triangle_choice choice);

/// Up to so many entries, carrying along those outside the triangle costs less than a wait for their number.
inline constexpr std::int64_t hasty_entries = 1 << 20;

/// The same without a wait, for one solve. The arrays run on past the last offset, `missing_diagonal` is not set, and
/// a repeated diagonal entry shows as a missing one in some row.
template <class I>
core::triangle<I> extract_hastily(const backend& gpu, core::pattern<I> a, core::triangle_choice choice);

}  // namespace trivet::gpu
