#pragma once

#include "core/pattern.hpp"
#include "runtime/cpu.hpp"
#include "trivet/csr2bsr.hpp"

namespace trivet::cpu {

/// Returns the number of blocks. Waits.
template <class I>
std::int64_t block_offsets(const backend& device, core::pattern<I> a, block_shape block, I* offsets, int base);

template <class V, class I>
void fill_blocks(const backend& device, csr_view<const V, I> a, bsr_view<V, I> out, duplicates rule);

}  // namespace trivet::cpu
