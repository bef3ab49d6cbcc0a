#pragma once

#include "core/product/spmv.hpp"
#include "gpu/product/slices.hpp"

namespace trivet::gpu {

/// Dots need a pattern without pieces.
template <class V>
void multiply_packed(const backend& gpu, sliced_pattern& a, const V* values, core::row_range rows,
                     const core::fused_product<V>& job, core::sum_space space);

/// For blocks of 1 x 1, without `sources` or `skip_diagonal`, and with a row at least.
template <class V, class I>
void multiply_balanced(const backend& gpu, const core::direct_product<V, I>& job);

/// Without dots, for a matrix that counts from 0, and which the last launch did not write.
template <class V>
void multiply_plain(const backend& gpu, core::pattern<std::int32_t> a, const V* values,
                    const core::fused_product<V>& job);

}  // namespace trivet::gpu
