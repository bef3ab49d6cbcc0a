#pragma once

#include "core/dense/gemv.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

template <class V>
void gemv(const backend& device, const core::gemv_problem<V>& problem);

}  // namespace trivet::gpu
