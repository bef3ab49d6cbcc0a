// Block sparse rows, from CSR and back.
#pragma once

#include <cstdint>
#include <type_traits>

#include "trivet/buffer.hpp"
#include "trivet/csr.hpp"

namespace trivet {

struct block_shape {
    int rows = 1;
    int cols = 1;

    constexpr block_shape() = default;
    constexpr block_shape(int side) : rows(side), cols(side) {}
    constexpr block_shape(int height, int width) : rows(height), cols(width) {}
    constexpr std::int64_t size() const { return std::int64_t{rows} * cols; }
};

/// A CSR matrix of dense blocks: `block_rows` x `block_cols` of them, of which `blocks` are stored. Block p is the
/// block.size() values from values[p * block.size()] on, in the layout `order`.
template <class T, sparse_index I>
struct bsr_view {
    using index_type = std::conditional_t<std::is_const_v<T>, const I, I>;

    std::int64_t block_rows = 0;
    std::int64_t block_cols = 0;
    std::int64_t blocks = 0;
    block_shape block;
    layout order = layout::row_major;
    index_type* offsets = nullptr;
    index_type* indices = nullptr;
    T* values = nullptr;
    int base = 0;

    template <std::same_as<const T> U>
    constexpr operator bsr_view<U, I>() const {
        return {block_rows, block_cols, blocks, block, order, offsets, indices, values, base};
    }
};

/// The same arrays, as blocks of 1 x 1.
template <class T, sparse_index I>
constexpr bsr_view<T, I> as_blocks(csr_view<T, I> a) {
    return {a.rows, a.cols, a.nnz, 1, layout::row_major, a.offsets, a.indices, a.values, a.base};
}

/// Owns the arrays of a `bsr_view`.
template <scalar T, sparse_index I = std::int32_t>
struct bsr_matrix {
    std::int64_t block_rows;
    std::int64_t block_cols;
    block_shape block;
    layout order;
    buffer<I> offsets;
    buffer<I> indices;
    buffer<T> values;
    int base = 0;

    std::int64_t blocks() const { return indices.size(); }
    bsr_view<T, I> view() {
        return {block_rows, block_cols, blocks(), block, order, offsets.data(), indices.data(), values.data(), base};
    }
    bsr_view<const T, I> cview() const {
        return {block_rows, block_cols, blocks(), block, order, offsets.data(), indices.data(), values.data(), base};
    }
};

/// What becomes of entries with the same row and column: their sum in storage order, or the last of them.
enum class duplicates { sum, keep_last };

/// The blocks that hold a stored entry of `a`, be it zero. The values of `a` may be null. Waits.
template <scalar T, sparse_index I>
std::int64_t count_blocks(const context& ctx, csr_view<const T, I> a, block_shape block);

/// The same, and the first step of a conversion: writes the ceil(a.rows / block.rows) + 1 offsets of the result, which
/// are contiguous and start at `base`.
template <scalar T, sparse_index I>
std::int64_t count_blocks(const context& ctx, csr_view<const T, I> a, block_shape block, in<vector_view<I>> offsets,
                          int base);

/// Queues the second step: reads the offsets that `count_blocks` wrote to `out`, and writes its indices, ascending in
/// each block row, and every value of every block. What `a` does not store, or what lies past its edge, is zero.
/// Rows need not be sorted. An entry without a duplicate moves bit for bit.
template <scalar T, sparse_index I>
void csr2bsr(const context& ctx, csr_view<const T, I> a, in<bsr_view<T, I>> out, duplicates rule = duplicates::sum);

/// Both steps, into new arrays with the base of `a`. Waits for the first.
template <scalar T, sparse_index I>
bsr_matrix<T, I> csr2bsr(const context& ctx, csr_view<const T, I> a, block_shape block,
                         layout order = layout::row_major);

/// Queues the expansion of every block, zeros included; sorted block rows give sorted rows. `out` has its own base, so
/// with 1 x 1 blocks this is a copy with a change of base.
/// @throws error unless `out` has the padded shape and a.blocks * a.block.size() entries.
template <scalar T, sparse_index I>
void bsr2csr(const context& ctx, bsr_view<const T, I> a, in<csr_view<T, I>> out);

/// The same into new arrays, with the base of `a`.
/// @throws error with errc::too_large if I cannot count the entries.
template <scalar T, sparse_index I>
csr_matrix<T, I> bsr2csr(const context& ctx, bsr_view<const T, I> a);

}  // namespace trivet
