// A matrix whose pattern consists of full square blocks, as those blocks.
#pragma once

#include "matrix/factoriser.hpp"
#include "matrix/sorted_matrix.hpp"

namespace trivet::precond {

template <class T, class I>
class natural_blocks {
public:
    /// Of the size `given` or, if that is 0 and the context a GPU's, of the largest size that fits. May wait.
    static std::optional<natural_blocks> find(const sorted_matrix<T, I>& a, int given) {
        constexpr int largest_sought = 8;
        const csr_view<const T, I> m = a.view();
        for (int size = given > 0          ? given
                        : a.ctx().is_gpu() ? largest_sought
                                           : 0;
             size >= std::max(given, 2) && m.rows > 0; --size) {
            const block_shape shape(size);
            if (m.rows % size == 0 && m.nnz % shape.size() == 0 &&
                count_blocks(a.ctx(), m, shape) * shape.size() == m.nnz)
                return natural_blocks(a.ctx(), csr2bsr(a.ctx(), m, shape));
        }
        return {};
    }

    core::block_storage storage() const { return {blocks_.block.rows, blocks_.order}; }
    core::sorted_pattern<I> pattern() const { return middles_.of(plain_pattern()); }
    bsr_view<const T, I> view() const { return blocks_.cview(); }

    /// Queues a copy of a matrix with this pattern, and returns the blocks' values.
    core::native<T>* take(csr_view<const T, I> m) {
        csr2bsr(ctx(), m, blocks_.view());
        return core::to_native(blocks_.values.data());
    }
    /// Queues the copy back.
    void write(buffer<T>& values) const {
        const std::int64_t rows = blocks_.block_rows * blocks_.block.rows;
        buffer<I> offsets(ctx(), rows + 1), indices(ctx(), values.size());
        bsr2csr(ctx(), view(),
                csr_view<T, I>{rows, rows, values.size(), offsets.data(), indices.data(), values.data()});
    }

private:
    natural_blocks(const context& ctx, bsr_matrix<T, I> blocks)
        : blocks_(std::move(blocks)), middles_(ctx, plain_pattern()) {}

    const context& ctx() const { return blocks_.values.context(); }
    core::pattern<I> plain_pattern() const {
        return {blocks_.block_rows,     blocks_.block_cols,     blocks_.blocks(),
                blocks_.offsets.data(), blocks_.indices.data(), 0};
    }

    bsr_matrix<T, I> blocks_;
    row_middles<I> middles_;
};

}  // namespace trivet::precond
