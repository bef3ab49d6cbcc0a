// A fill-reducing order of a sparse matrix's rows and columns.
#pragma once

#include "trivet/context.hpp"
#include "trivet/views.hpp"

namespace trivet {

enum class dissection_effort {
    least_fill,  ///< for factors that are kept, or made many times
    quick,       ///< for one solve: it works only on the separators whose flops repay that
};

/// Orders the graph of A + A^T by nested dissection: row and column order[k] of A come k-th, counted from 0.
/// Only the pattern is read, with any stored zeros, and `a.values` may be null. Rows need not be sorted, and one
/// triangle serves as well as both. The order is the same on every run, on every device and for any number of threads.
/// Time and memory grow about as the entries do. It reports to the context's monitor, and waits.
/// @throws error unless A is square and `order` is contiguous with an entry for each row; with errc::too_large for
///         2^31 - 1 rows, or for a graph of over 954 million edges once identical rows are merged.
template <scalar T, sparse_index I>
void nested_dissection(const context& ctx, csr_view<const T, I> a, in<vector_view<I>> order,
                       dissection_effort effort = dissection_effort::least_fill);

}  // namespace trivet
