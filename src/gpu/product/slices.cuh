// A `sliced_pattern` as kernels write and read it.
#pragma once

#include "gpu/launch.cuh"
#include "gpu/product/slices.hpp"

namespace trivet::gpu::slicing {

inline constexpr int long_row = 255;
inline constexpr int block_warps = 8;
/// The entries that a lane loads at once.
inline constexpr int batch = 4;
inline constexpr int warp_batch = batch * warp_size;

/// The low bits of a slice's head: its longest short row, and two flags.
enum : int { length_mask = 0xff, needs_high = 0x100, by_rows = 0x200, head_bits = 10 };

struct layout_view {
    int rows, slice_count, piece_count, side;
    std::int64_t* slices;
    std::int32_t* origins;
    std::uint8_t* lengths;
    std::uint16_t *low, *high;
    row_piece* pieces;
    piece_result* results;
};

inline layout_view view_of(sliced_pattern& l) {
    return {static_cast<int>(l.rows),
            static_cast<int>(l.slices.size()),
            static_cast<int>(l.pieces.size()),
            l.side,
            l.slices.data(),
            l.origins.data(),
            l.lengths.data(),
            l.low.data(),
            l.high.data(),
            l.pieces.data(),
            l.results.data()};
}

inline launch_shape warps_for(std::int64_t count) { return threads_for(count * warp_size, block_warps * warp_size); }
/// A warp takes one slice or one piece.
__device__ inline std::int64_t task_index() { return thread_index() / warp_size; }

/// The column from which a row's slice counts its own, so that the 2^16 nearest need no high half.
__device__ inline int origin(int row, int side) {
    return side < 0 ? (row | (warp_size - 1)) - 0xffff : row & -warp_size;
}

/// The sum of `count` over the lanes up to this one.
__device__ inline int running_sum(int count) {
    for (int step = 1; step < warp_size; step *= 2)
        if (const int below = __shfl_up_sync(full_warp, count, step); lane_index() >= step) count += below;
    return count;
}

/// Steps through interleaved rows. The whole warp calls `next`.
struct slice_cursor {
    int taken = 0;

    /// The place in the slice of this lane's next entry, or 0 unless it `has` one.
    __device__ int next(bool has) {
        const unsigned lanes = __ballot_sync(full_warp, has);
        const int place = taken + __popc(lanes & ((1U << lane_index()) - 1));
        taken += __popc(lanes);
        return has ? place : 0;
    }
};

}  // namespace trivet::gpu::slicing
