#pragma once

#include "core/product/spmv.hpp"
#include "gpu/product/slices.hpp"

namespace trivet::gpu {

/// `partial_sums` has a place for each piece. Dots need a pattern without pieces.
template <class V>
void multiply_packed(const backend& gpu, sliced_pattern& a, const V* values, V* partial_sums, core::row_range rows,
                     const core::fused_product<V>& job, core::sum_space space);

}  // namespace trivet::gpu
