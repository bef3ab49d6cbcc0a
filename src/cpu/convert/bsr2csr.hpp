#pragma once

#include "runtime/cpu.hpp"
#include "trivet/csr2bsr.hpp"

namespace trivet::cpu {

template <class V, class I>
void expand_blocks(const backend& device, bsr_view<const V, I> a, csr_view<V, I> out);

}  // namespace trivet::cpu
