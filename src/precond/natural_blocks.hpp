// A matrix whose pattern consists of full square blocks, as those blocks.
#pragma once

#include <array>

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
        if (m.rows == 0 || (given == 0 && !a.ctx().is_gpu())) return {};
        if (given > 0) return of_size(a, given);
        // The first rows rule out most sizes, with no pass over the matrix.
        std::array<I, largest_sought + 1> offsets{};
        a.ctx().copy(offsets.data(), m.offsets, (std::min<std::int64_t>(m.rows, largest_sought) + 1) * sizeof(I));
        a.ctx().synchronize();
        for (int size = largest_sought; size >= 2; --size) {
            const std::int64_t length = offsets[1] - offsets[0];
            if (length % size != 0 || offsets[size] - offsets[0] != size * length) continue;
            if (auto found = of_size(a, size)) return found;
        }
        return {};
    }

    core::block_storage storage() const { return {blocks_.block.rows, blocks_.order}; }
    core::sorted_pattern<I> pattern() const { return middles_.of(plain_pattern()); }
    bsr_view<const T, I> view() const { return blocks_.cview(); }

    core::native<T>* values() { return core::to_native(blocks_.values.data()); }

    /// Queues a copy of a matrix with this pattern.
    void take(csr_view<const T, I> m) { csr2bsr(ctx(), m, blocks_.view()); }
    /// Queues the copy back.
    void write(buffer<T>& values) const {
        const std::int64_t rows = blocks_.block_rows * blocks_.block.rows;
        buffer<I> offsets(ctx(), rows + 1), indices(ctx(), values.size());
        bsr2csr(ctx(), view(),
                csr_view<T, I>{rows, rows, values.size(), offsets.data(), indices.data(), values.data()});
    }

private:
    static std::optional<natural_blocks> of_size(const sorted_matrix<T, I>& a, block_shape shape) {
        const csr_view<const T, I> m = a.view();
        if (m.rows % shape.rows != 0 || m.nnz % shape.size() != 0) return {};
        const std::int64_t rows = m.rows / shape.rows;
        buffer<I> offsets(a.ctx(), rows + 1);
        const std::int64_t count = count_blocks(a.ctx(), m, shape, offsets.view(), 0);
        if (count * shape.size() != m.nnz) return {};
        bsr_matrix<T, I> blocks{rows,
                                rows,
                                shape,
                                layout::row_major,
                                std::move(offsets),
                                buffer<I>(a.ctx(), count),
                                buffer<T>(a.ctx(), m.nnz)};
        csr2bsr(a.ctx(), m, blocks.view());
        return natural_blocks(a.ctx(), std::move(blocks));
    }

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
