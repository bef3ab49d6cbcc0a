#pragma once

#include "core/dense/gemv.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

template <class V>
void gemv(const backend& device, const core::gemv_problem<V>& problem);

}  // namespace trivet::cpu
