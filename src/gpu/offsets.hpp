#pragma once

#include "core/product/spgemm_steps.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// Up to so many, one block adds lengths up in less time than the launches of a scan by the whole device take.
inline constexpr std::int64_t few_lengths = 1 << 14;

/// Turns a few lengths into one more offsets, which are not valid if their total is too large for I.
template <class I>
void scan_few_lengths(const backend& gpu, I* offsets, std::int64_t rows, core::length_totals* totals);

}  // namespace trivet::gpu
