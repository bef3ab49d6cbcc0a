// Matrices that are packed for many products.
#pragma once

#include <optional>

#include "core/matrix/selection.hpp"
#include "cpu/product/spmv.hpp"
#include "gpu/product/slices.hpp"
#include "matrix/runner.hpp"

namespace trivet {

using core::selection;

/// The entries of a square matrix on one side of the diagonal, or on both. Waits.
template <class I>
selection<I> select_side(const context& ctx, core::pattern<I> a, core::side wanted, core::renumbering numbers = {},
                         std::int64_t first_column = 0);

template <class I>
selection<I> select_all(const context& ctx, core::pattern<I> a);

template <class V, class I>
class packed_matrix {
public:
    /// Waits. The values are yet to be taken.
    packed_matrix(const context& ctx, selection<I> entries);
    /// All of a matrix. This moves half the bytes, and keeps no sources, so it takes no other values. Waits.
    packed_matrix(const context& ctx, core::pattern<I> a, const V* values);

    /// Queues the gather from the values of the matrix that the entries came from.
    void take(vector_view<const V> values, bool conjugate = false);
    void multiply(const core::fused_product<V>& job) { multiply(job, {0, rows_}); }
    void multiply(const core::fused_product<V>& job, core::row_range rows);
    std::size_t bytes() const;

private:
    context ctx_;
    std::int64_t rows_;
    /// A GPU keeps only its sources, and `slices_` for the rest.
    selection<I> entries_;
    std::optional<gpu::sliced_pattern> slices_;
    buffer<cpu::row_window> windows_{ctx_};
    buffer<V> values_;
    reducer add_;
};

}  // namespace trivet
