#pragma once

#include "core/pattern.hpp"
#include "runtime/gpu.hpp"
#include "trivet/csr2bsr.hpp"

namespace trivet::gpu {

/// Returns the number of blocks. Waits.
template <class I>
std::int64_t block_offsets(const backend& device, core::pattern<I> a, block_shape block, I* offsets, int base);

template <class V, class I>
void fill_blocks(const backend& device, csr_view<const V, I> a, bsr_view<V, I> out, duplicates rule);

}  // namespace trivet::gpu
