// The sparse side of a product on a caller's own arrays.
#pragma once

#include <optional>

#include "core/product/spmv.hpp"
#include "matrix/contiguous.hpp"
#include "runtime/checks.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet {

/// The pattern of a transpose, with the place that each entry had.
template <class I>
struct transposed_pattern {
    using carrier = std::conditional_t<sizeof(I) == 4, float, double>;  // csr2csc moves values bit for bit
    csr_matrix<carrier, I> m;

    static transposed_pattern of(const context& ctx, core::pattern<I> a) {
        buffer<I> places(ctx, a.nnz);
        run(ctx, a.nnz, core::copy_indices<I, I>{nullptr, 0, places.data()});
        const auto* carried = reinterpret_cast<const carrier*>(places.data());
        return {csr2csc(ctx, csr_view<const carrier, I>{a.rows, a.cols, a.nnz, a.offsets, a.indices, carried, a.base})};
    }
    core::pattern<I> pattern() const { return core::pattern_of(m.cview()); }
    const I* sources() const { return reinterpret_cast<const I*>(m.values.data()); }
};

/// The rows and the columns of op(A).
template <class T, class I>
std::pair<std::int64_t, std::int64_t> checked_shape(std::string_view routine, bsr_view<const T, I> a, op operation) {
    check_csr(routine, "A",
              csr_view<const T, I>{a.block_rows, a.block_cols, a.blocks, a.offsets, a.indices, a.values, a.base});
    require(a.block.rows > 0 && a.block.cols > 0, routine, "the blocks are {} x {}; both sizes must be positive",
            a.block.rows, a.block.cols);
    const std::int64_t rows = a.block_rows * a.block.rows, cols = a.block_cols * a.block.cols;
    return operation == op::none ? std::pair(rows, cols) : std::pair(cols, rows);
}

/// op(A), by rows. It owns the pattern of a transpose.
template <class T, class I>
class product_operand {
public:
    core::stored_blocks<core::native<T>, I> blocks;

    product_operand(const context& ctx, bsr_view<const T, I> a, op operation)
        : blocks{.blocks = {a.block_rows, a.block_cols, a.blocks, a.offsets, a.indices, a.base},
                 .values = core::to_native(a.values),
                 .shape = a.block,
                 .row_stride = a.order == layout::row_major ? a.block.cols : 1,
                 .column_stride = a.order == layout::row_major ? 1 : a.block.rows,
                 .conjugate = operation == op::conjugate_transpose} {
        if (operation == op::none) return;
        transposed_ = transposed_pattern<I>::of(ctx, blocks.blocks);
        blocks.blocks = transposed_->pattern();
        blocks.sources = transposed_->sources();
        std::swap(blocks.shape.rows, blocks.shape.cols);
        std::swap(blocks.row_stride, blocks.column_stride);
    }

private:
    std::optional<transposed_pattern<I>> transposed_;
};

}  // namespace trivet
