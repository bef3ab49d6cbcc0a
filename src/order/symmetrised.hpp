#pragma once

#include <cstdint>

#include "core/pattern.hpp"
#include "order/graph.hpp"
#include "trivet/buffer.hpp"

namespace trivet::order {

/// The graph of A + A^T in the host's memory, with sorted lists.
struct symmetrised {
    /// `a` is square and in the context's memory. Its rows may be unsorted, and may hold duplicates. Waits.
    template <class I>
    symmetrised(const context& ctx, core::pattern<I> a);

    graph_view view() const { return {offsets, neighbours}; }

    buffer<std::int64_t> offsets;
    buffer<std::int32_t> neighbours;
};

}  // namespace trivet::order
