#pragma once

#include "runtime/gpu.hpp"
#include "trivet/csr2bsr.hpp"

namespace trivet::gpu {

template <class V, class I>
void expand_blocks(const backend& device, bsr_view<const V, I> a, csr_view<V, I> out);

}  // namespace trivet::gpu
