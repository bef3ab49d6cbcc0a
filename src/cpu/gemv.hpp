#pragma once

#include "core/gemv.hpp"
#include "cpu/backend.hpp"

namespace trivet::cpu {

template <class V>
void gemv(const backend& device, const core::gemv_problem<V>& problem);

}  // namespace trivet::cpu
