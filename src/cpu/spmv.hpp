#pragma once

#include "core/spmv.hpp"
#include "core/triangle.hpp"
#include "cpu/backend.hpp"

namespace trivet::cpu {

template <class V>
void multiply_packed(const backend& cpu, core::dependencies a, const V* values, core::row_range rows,
                     core::fused_product<V> job);

template <class V, class I>
void multiply_directly(const backend& cpu, const core::direct_product<V, I>& job);

}  // namespace trivet::cpu
