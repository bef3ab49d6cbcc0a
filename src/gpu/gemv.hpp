#pragma once

#include "core/gemv.hpp"
#include "gpu/backend.hpp"

namespace trivet::gpu {

template <class V>
void gemv(const backend& device, const core::gemv_problem<V>& problem);

}  // namespace trivet::gpu
