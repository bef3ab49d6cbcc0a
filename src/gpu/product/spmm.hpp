#pragma once

#include "core/product/spmm_steps.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

template <class V, class I, bool Adjacent>
void multiply_lines(const backend& gpu, const core::multiply_block<V, I, Adjacent>& step);

}  // namespace trivet::gpu
