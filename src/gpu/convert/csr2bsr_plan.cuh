// What the two paths of csr2bsr.cu share.
#pragma once

#include "core/convert/divider.hpp"
#include "core/pattern.hpp"
#include "gpu/collectives.cuh"

namespace trivet::gpu::blocking {

constexpr int threads = 256, items = 8;
/// The entries of a batch. A block row with more is long.
constexpr int capacity = threads * items;
/// The dynamic shared memory of the two launches. With the static part, each stays within 48 KiB.
constexpr int count_bytes = 16 << 10, fill_bytes = 32 << 10;

template <class I>
struct layout_plan {
    core::pattern<I> a;
    block_shape block;
    std::int64_t block_rows;
    core::divider by_height, by_width;
    /// The block rows of each thread block after the first `long_blocks`; 0 if all block rows count as long.
    int group = 0;
    unsigned long_blocks = 0;

    /// The offset of a row, which may lie past the last.
    __device__ I start_of(std::int64_t row) const { return a.offsets[min(row, a.rows)]; }
};

/// The values of the input, and the steps that a row and a column make inside a block.
template <class V>
struct source {
    const V* values;
    duplicates rule;
    int row_stride, col_stride;
};

/// Stands for the values in the launch that only counts.
struct no_values {};

template <class Values>
constexpr bool fills = !std::is_same_v<Values, no_values>;

}  // namespace trivet::gpu::blocking
