// A triangle of blocks, as a triangle of numbers with one level for each level of block rows. Each block row is divided
// by its diagonal block, after which its rows do not depend on one another. Everything is numbered as in `triangle`.
#pragma once

#include "core/row_step.hpp"
#include "core/triangular/small_blocks.hpp"
#include "core/triangular/trsv.hpp"

namespace trivet::core {

/// The lower triangles of the diagonal blocks. The same entry of all blocks lies together.
template <class V>
struct diagonal_blocks {
    V* entries;
    std::int64_t count;
    int size;

    TRIVET_HD static std::int64_t entries_of_each(std::int64_t size) { return size * (size + 1) / 2; }
    TRIVET_HD V& at(std::int64_t block, int row, int column) const {
        return entries[(entries_of_each(row) + column) * count + block];
    }
    template <class Given, class Unknown>
    TRIVET_HD void divide(std::int64_t block, const Given& given, const Unknown& x) const {
        substitute_small(
            size, [&](int r, int c) { return at(block, r, c); }, [&](int r) { return at(block, r, r); }, given, x);
    }
};

/// The caller's blocks, as the triangle has them.
template <class V>
struct given_blocks {
    vector_view<const V> values;
    block_storage storage;
    triangle_choice choice;
    bool conjugate;

    TRIVET_HD small_block<const V> operator[](std::int64_t source) const {
        small_block<const V> block = storage.at(values.data, source, values.stride);
        if (choice.backwards)
            block = {&block.place(storage.size - 1, storage.size - 1), -block.row_stride, -block.column_stride};
        block.conjugated = conjugate;
        return choice.transposed ? block.transposed() : block;
    }
};

/// An index is a row of numbers, or one more.
struct expand_block_rows {
    static constexpr int blocks = 6;
    dependencies of_blocks;
    int size;
    std::int64_t* offsets;

    TRIVET_HD void operator()(std::int64_t row) const {
        const std::int64_t block_row = row / size, inside = row - block_row * size;
        offsets[row] =
            (of_blocks.offsets[block_row] * size + (inside > 0 ? inside * of_blocks.length(block_row) : 0)) * size;
    }
};

/// An entry's source is its place among the quotients, where each block is stored by rows.
template <class I>
struct expand_blocks {
    static constexpr int blocks = 4;
    entry_walk<std::int64_t> walk;
    const std::int32_t* block_columns;
    int size;
    const std::int64_t* offsets;
    std::int32_t *block_rows, *columns;
    I* sources;

    TRIVET_HD void operator()(std::int64_t index) const {
        walk(index, [&](std::int64_t block_row, std::int64_t block) {
            block_rows[block] = static_cast<std::int32_t>(block_row);
            for (int r = 0; r < size; ++r) {
                const std::int64_t first = offsets[block_row * size + r] + (block - walk.a.begin(block_row)) * size;
                for (int c = 0; c < size; ++c) {
                    columns[first + c] = block_columns[block] * size + c;
                    sources[first + c] = static_cast<I>((block * size + r) * size + c);
                }
            }
        });
    }
};

/// An index is a block row.
template <class V, class I>
struct take_diagonal_blocks {
    static constexpr int blocks = 4;
    given_blocks<V> given;
    const I *places, *repeats;
    bool zero_counts_as_one;
    diagonal_blocks<V> to;
    std::uint32_t* zero_pivot;

    /// One entry of every block.
    struct entries {
        const given_blocks<V>& of;
        int row, column;

        TRIVET_HD V operator[](std::int64_t source) const { return of[source](row, column); }
    };

    TRIVET_HD void operator()(std::int64_t block) const {
        for (int r = 0; r < to.size; ++r)
            for (int c = 0; c <= r; ++c) {
                V entry = r == c && given.choice.diagonal == diag::unit
                              ? V{1}
                              : diagonal_value(entries{given, r, c}, places[block], repeats);
                if (r == c && entry == V{0}) {
                    name_row(zero_pivot, given.choice.renumber(block * to.size + r, to.count * to.size));
                    if (zero_counts_as_one) entry = 1;
                }
                to.at(block, r, c) = entry;
            }
    }
};

/// An index is a column of a block off the diagonal.
template <class V, class I>
struct divide_blocks {
    static constexpr int blocks = is_complex<V> ? 2 : 4;
    given_blocks<V> given;
    const I* sources;
    const std::int32_t* block_rows;
    diagonal_blocks<V> diagonal;
    V* quotients;

    TRIVET_HD void operator()(std::int64_t index) const {
        const std::int64_t block = index / diagonal.size;
        const auto column = static_cast<int>(index - block * diagonal.size);
        const small_block<const V> from = given[sources[block]];
        const small_block<V> to = block_storage{diagonal.size}.at(quotients, block);
        diagonal.divide(
            block_rows[block], [&](int r) { return from(r, column); },
            [&](int r) -> V& { return to.place(r, column); });
    }
};

/// x = alpha D^-1 b. An index is a block row of a column.
template <class V>
struct divide_sides {
    static constexpr int blocks = is_complex<V> ? 2 : 4;
    diagonal_blocks<V> diagonal;
    trsv_operands<V> io;

    TRIVET_HD void operator()(std::int64_t index) const {
        const bool columns_adjoin = io.x.column_stride == 1 || io.columns == 1;
        const std::int64_t fast = columns_adjoin ? io.columns : diagonal.count, slow = fast == 1 ? index : index / fast;
        const std::int64_t block = columns_adjoin ? slow : index - slow * fast,
                           column = columns_adjoin ? index - slow * fast : slow;
        const std::int64_t top = block * diagonal.size;
        const V alpha = io.alpha.get();
        diagonal.divide(
            block, [&](int r) { return alpha * io.b(top + r, column); },
            [&](int r) -> V& { return io.x(top + r, column); });
    }
};

}  // namespace trivet::core
