#pragma once

#include "core/product/spmm_steps.hpp"
#include "trivet/context.hpp"

namespace trivet {

/// Whether some rows may be far longer than the others. A GPU then takes them in pieces, which costs a launch.
enum class row_lengths { even, any };

/// Queues a product, whose `pieces` are null.
template <class V, class I>
void multiply_block(const context& ctx, core::block_product<V, I> product, row_lengths rows);

}  // namespace trivet
