// A cheap sign of how much exact factors will fill.
#pragma once

#include "core/pattern.hpp"
#include "trivet/context.hpp"

namespace trivet::precond::lu {

/// The size of the least separator among the middle levels of a breadth-first search from a far node, at most over the
/// graph's pieces. On a mesh that is about the first of a dissection; on a network it may be far more. It is 0 on a
/// GPU, where a search would wait for each level. Source: George and Liu, SIAM J. Numer. Anal. 15(5), 1978.
template <sparse_index I>
double level_separator(const context& ctx, const core::pattern<I>& a);

}  // namespace trivet::precond::lu
