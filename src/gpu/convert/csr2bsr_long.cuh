// The path of csr2bsr.cu for block rows of any length, and blocks of any size.
#pragma once

#include <limits>

#include "core/search.hpp"
#include "gpu/convert/csr2bsr_plan.cuh"

namespace trivet::gpu::blocking {

/// Odd, so that the threads' runs of words start in different banks.
constexpr int words_each = 15, window_words = threads * words_each, window_keys = 32 * window_words;

/// The launch that counts has no `before`.
template <class I>
struct window_memory {
    unsigned marks[window_words];
    /// For each piece of the block row, the least block column that no window has covered yet. A window passes over
    /// the pieces that lie beyond it, so sorted rows are read about once however many windows there are.
    I least[threads / 2];
    /// The marks in all earlier words.
    int before[window_words];
};
static_assert(offsetof(window_memory<std::int64_t>, before) <= count_bytes &&
              sizeof(window_memory<std::int64_t>) <= fill_bytes);

template <class I>
struct long_row {
    static constexpr I none = std::numeric_limits<I>::max();
    static constexpr int stride = items * warp_size;

    const layout_plan<I>& plan;
    std::int64_t top;
    std::int64_t begin = plan.start_of(top) - plan.a.base, end = plan.start_of(top + plan.block.rows) - plan.a.base;
    std::int64_t piece = core::round_up((end - begin) / (threads / 2) + 1, stride);
    int pieces = static_cast<int>(core::ceil_div(end - begin, piece));
    window_memory<I>& memory = *dynamic_shared<window_memory<I>>();

    /// Calls body(position, column, bit) for the entries in the window of block columns from `low` on.
    template <class Body>
    __device__ void visit(I low, bool last_time, Body body) const {
        for (int p = warp_index(); p < pieces; p += threads / warp_size) {
            if (memory.least[p] - low >= window_keys) continue;
            const std::int64_t stop = min(begin + (p + 1) * piece, end);
            I least = none;
            for (std::int64_t k = begin + p * piece + lane_index(); k < stop; k += stride) {
                I columns[items];
#pragma unroll
                for (int i = 0; i < items; ++i)
                    columns[i] = k + i * warp_size < stop ? plan.a.indices[k + i * warp_size] - plan.a.base : -1;
#pragma unroll
                for (int i = 0; i < items; ++i) {
                    if (columns[i] < 0) continue;
                    const I key = plan.by_width(columns[i]);
                    if (key - low >= window_keys)
                        least = min(least, key);
                    else if (key >= low)
                        body(k + i * warp_size, columns[i], static_cast<int>(key - low));
                }
            }
            least = min_over_lanes(least);
            if (last_time && lane_index() == 0) memory.least[p] = least;
        }
    }

    /// Marks the window's block columns and returns how many they are.
    template <bool Fills>
    __device__ int mark(I low) const {
        unsigned* mine = memory.marks + threadIdx.x * words_each;
        for (int w = 0; w < words_each; ++w) mine[w] = 0;
        __syncthreads();
        visit(low, !Fills, [&](std::int64_t, I, int bit) { atomicOr(&memory.marks[bit / 32], 1U << bit % 32); });
        __syncthreads();
        int found = 0;
        for (int w = 0; w < words_each; ++w) found += __popc(mine[w]);
        auto [before, total] = sum_over_block(found);
        if constexpr (Fills)
            for (int w = 0; w < words_each; before += __popc(mine[w++]))
                memory.before[threadIdx.x * words_each + w] = before;
        return total;
    }

    __device__ I next_window() const {
        I low = none;
        for (int p = lane_index(); p < pieces; p += warp_size) low = min(low, memory.least[p]);
        return min_over_lanes(low);
    }

    __device__ std::int64_t rows() const { return min(std::int64_t{plan.block.rows}, plan.a.rows - top); }

    /// Writes the `count` blocks of the window, from block `first` on. Returns whether this thread saw only order.
    template <class V>
    __device__ bool place(I low, std::int64_t first, int count, source<V> from, const bsr_view<V, I>& out) const {
        const std::int64_t size = plan.block.size();
        V* blocks = out.values + first * size;
        auto* reals = reinterpret_cast<core::real<V>*>(blocks);
        for (std::int64_t e = threadIdx.x; e < count * size * (core::is_complex<V> ? 2 : 1); e += threads) reals[e] = 0;
        __syncthreads();
        bool ascending = true;
        visit(low, true, [&](std::int64_t k, I column, int bit) {
            const int rank = memory.before[bit / 32] + __popc(memory.marks[bit / 32] & ((1U << bit % 32) - 1));
            const int r =
                core::first_not(0, static_cast<int>(rows()) - 1, [&](int i) { return plan.a.end(top + i) <= k; });
            if (k > plan.a.begin(top + r)) ascending &= plan.a.column(k - 1) < column;
            out.indices[first + rank] = low + bit + out.base;
            blocks[rank * size + std::int64_t{r} * from.row_stride +
                   (column - std::int64_t{low + bit} * plan.block.cols) * from.col_stride] = from.values[k];
        });
        return ascending;
    }

    /// Goes over rows that may hold duplicates again, a warp a row, once blocks `first` to `last` are written.
    template <class V>
    __device__ void combine(std::int64_t first, std::int64_t last, source<V> from, const bsr_view<V, I>& out) const {
        for (std::int64_t r = warp_index(); r < rows(); r += threads / warp_size)
            combine_row(from.values, plan.a.begin(top + r), plan.a.end(top + r), from.rule, [&](std::int64_t k) {
                const std::int64_t column = plan.a.column(k), key = plan.by_width(static_cast<I>(column));
                const std::int64_t p =
                    core::first_not(first, last, [&](std::int64_t q) { return out.indices[q] - out.base < key; });
                return out.values + p * plan.block.size() + r * from.row_stride +
                       (column - key * plan.block.cols) * from.col_stride;
            });
    }
};

template <class I, class Values, class Out>
__device__ void convert_long_row(const layout_plan<I>& plan, std::int64_t block_row, Values values, const Out& out) {
    const long_row<I> row{plan, block_row * plan.block.rows};
    __syncthreads();
    if (static_cast<int>(threadIdx.x) < row.pieces) row.memory.least[threadIdx.x] = 0;
    std::int64_t first = 0, found = 0;
    if constexpr (fills<Values>) first = out.offsets[block_row] - out.base;
    bool ascending = true;
    for (I low = 0; low != row.none; low = row.next_window()) {
        const int count = row.template mark<fills<Values>>(low);
        if constexpr (fills<Values>)
            ascending &= __syncthreads_and(row.place(low, first + found, count, values, out)) != 0;
        found += count;
    }
    if constexpr (fills<Values>) {
        if (!ascending) row.combine(first, first + found, values, out);
    } else if (threadIdx.x == 0) {
        out[block_row] = found;
    }
}

/// Converts the long ones among every `long_blocks`-th block row.
template <class I, class Values, class Out>
__device__ void convert_long_rows(const layout_plan<I>& plan, Values values, const Out& out) {
    __shared__ unsigned long_lanes[threads / warp_size];
    const std::int64_t step = plan.long_blocks;
    for (std::int64_t first = blockIdx.x; first < plan.block_rows; first += threads * step) {
        const std::int64_t top = (first + threadIdx.x * step) * plan.block.rows;
        const bool is_long = top < plan.a.rows &&
                             (plan.group == 0 || plan.start_of(top + plan.block.rows) - plan.start_of(top) > capacity);
        if (!__syncthreads_or(is_long)) continue;
        if (const unsigned lanes = __ballot_sync(full_warp, is_long); lane_index() == 0)
            long_lanes[warp_index()] = lanes;
        __syncthreads();
        for (int w = 0; w < threads / warp_size; ++w)
            for (unsigned lanes = long_lanes[w]; lanes; lanes &= lanes - 1)
                convert_long_row(plan, first + (w * warp_size + __ffs(lanes) - 1) * step, values, out);
    }
}

}  // namespace trivet::gpu::blocking
