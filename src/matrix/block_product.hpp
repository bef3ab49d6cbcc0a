#pragma once

#include "core/product/spmm_steps.hpp"
#include "trivet/context.hpp"

namespace trivet {

/// Queues a product, whose `pieces` are null.
template <class V, class I>
void multiply_block(const context& ctx, core::block_product<V, I> product);

/// The same with rows of about equal length, and blocks that are stored by rows. On a GPU, one column may have a `d`.
template <class V>
void multiply_even(const context& ctx, core::pattern<std::int32_t> a, const V* values,
                   const core::fused_product<V>& job, std::int32_t columns);

}  // namespace trivet
