// The kernels that run the row steps of core/row_step.hpp.
// Method:   a few lanes take a short row, and a warp a longer one. The entries are also cut into equal pieces, and a
//           first launch gives a warp to each piece that starts inside a long row. That needs no analysis and no wait.
// Rounding: every merge has a fixed order.
#pragma once

#include <bit>
#include <cstring>

#include "core/row_step.hpp"
#include "gpu/step.cuh"
#include "trivet/buffer.hpp"

namespace trivet::gpu {

/// Leaves the merge over each aligned group of `lanes` lanes in the first of them. The whole warp calls it.
template <class Partial>
__device__ Partial merge_over_lanes(Partial own, int lanes) {
    static_assert(sizeof(Partial) % sizeof(unsigned) == 0);
    for (int step = lanes / 2; step > 0; step /= 2) {
        unsigned words[sizeof(Partial) / sizeof(unsigned)];
        memcpy(words, &own, sizeof own);
#pragma unroll
        for (unsigned& word : words) word = shuffle_xor(word, step);
        Partial other;
        memcpy(&other, words, sizeof other);
        own.merge(other);
    }
    return own;
}

/// Each lane looks for the row of one piece. Neighbouring pieces go to different warps.
template <class Step>
__global__ void __launch_bounds__(step_threads)
    gather_row_pieces(std::int64_t rows, Step step, typename Step::partial* pieces, std::int64_t count) {
    constexpr int length = core::row_piece_length;
    follow_previous_kernel();
    if (!core::prepare(step)) return;
    const std::int64_t warps = std::int64_t{gridDim.x} * (step_threads / warp_size);
    for (std::int64_t first = thread_index() / warp_size; first < count; first += warps * warp_size) {
        const std::int64_t own = first + lane_index() * warps;
        const std::int64_t own_row = own < count ? core::row_holding(step.a, own * length, 0, rows) : 0;
        const bool is_long = own < count && step.a.end(own_row) - step.a.begin(own_row) > length;
        for (unsigned left = __ballot_sync(full_warp, is_long); left != 0; left &= left - 1) {
            const int lane = __ffs(left) - 1;
            const std::int64_t piece = first + lane * warps, row = shuffle(own_row, lane);
            const std::int64_t end = min((piece + 1) * length, step.a.end(row));
            const auto whole =
                merge_over_lanes(step.gather(row, {piece * length + lane_index(), end, warp_size}), warp_size);
            if (lane_index() == 0) pieces[piece] = whole;
        }
    }
}

/// The whole warp calls it, and the first lane has the result. `pieces` may be null.
template <class Step>
__device__ typename Step::partial gather_by_warp(const Step& step, std::int64_t row,
                                                 const typename Step::partial* pieces) {
    constexpr int length = core::row_piece_length;
    const std::int64_t begin = step.a.begin(row), end = step.a.end(row);
    const std::int64_t cut = pieces && end - begin > length ? core::round_up(begin, length) : end;
    auto own = step.gather(row, {begin + lane_index(), cut, warp_size});
    if (cut < end) {
        follow_previous_kernel();
        for (std::int64_t p = cut / length + lane_index(); p * length < end; p += warp_size) own.merge(pieces[p]);
    }
    return merge_over_lanes(own, warp_size);
}

template <class Step>
__global__ void TRIVET_LAUNCH_BOUNDS(step_threads, step_blocks<Step>)
    row_step_kernel(std::int64_t rows, Step step, int lane_bits, const typename Step::partial* pieces,
                    core::sum_space space) {
    // The kernel of the pieces has followed all before it, so this one runs beside it until a long row needs a piece.
    // One block waits in any case, or later work could overtake that kernel.
    if (!pieces || blockIdx.x == gridDim.x - 1) follow_previous_kernel();
    if (!core::prepare(step)) return;
    const int lanes = 1 << lane_bits, lane = lane_index() & (lanes - 1);
    const auto take_rows = [&](auto... totals) {
        const std::int64_t stride = std::int64_t{gridDim.x} * step_threads;
#pragma unroll 1
        for (std::int64_t i = thread_index(); (i - lane_index()) >> lane_bits < rows; i += stride) {
            const std::int64_t row = i >> lane_bits;
            const std::int64_t begin = row < rows ? step.a.begin(row) : 0, end = row < rows ? step.a.end(row) : 0;
            const bool needs_warp = end - begin > min(warp_size * lanes, core::row_piece_length);
            typename Step::partial whole{};
            if (row < rows && !needs_warp) whole = step.gather(row, {begin + lane, end, lanes});
            whole = merge_over_lanes(whole, lanes);
            if (row < rows && !needs_warp && lane == 0) step(row, whole, totals...);
            for (unsigned left = __ballot_sync(full_warp, needs_warp && lane == 0); left != 0; left &= left - 1) {
                const std::int64_t longer = shuffle(row, __ffs(left) - 1);
                whole = gather_by_warp(step, longer, pieces);
                if (lane_index() == 0) step(longer, whole, totals...);
            }
        }
    };
    if constexpr (core::adds_up<Step>) {
        double sums[Step::sums] = {};
        take_rows(+sums);
        if (total_in_grid(sums, space)) step.finish(sums);
    } else {
        take_rows();
    }
}

template <class Step>
void run_row_step(const backend& gpu, std::int64_t rows, Step step, core::sum_space space) {
    // One warp is through so few pieces in the time of a few launches.
    constexpr int few_pieces = 16;
    const std::int64_t entries = step.a.nnz, count = core::ceil_div(entries, core::row_piece_length);
    buffer<typename Step::partial> pieces(gpu, count > few_pieces ? count : 0);
    constexpr int piece_blocks = core::searches<Step> ? step_blocks<Step> : 2;
    if (pieces.size() > 0)
        launch(gpu, gather_row_pieces<Step>,
               resident_grid(core::ceil_div(count, step_threads / warp_size), piece_blocks), rows, step, pieces.data(),
               count);
    const auto mean = static_cast<std::uint64_t>(entries / std::max<std::int64_t>(rows, 1));
    const int lane_bits = std::min<int>(5, std::bit_width(mean / 8));
    const std::int64_t blocks = core::ceil_div(rows << lane_bits, step_threads);
    const launch_shape shape =
        core::adds_up<Step> ? resident_grid(blocks, step_blocks<Step>) : launch_shape{blocks, step_threads, 0, true};
    launch(gpu, row_step_kernel<Step>, shape, rows, step, lane_bits, pieces.data(), space);
}

#define TRIVET_GPU_ROW_STEP(...) \
    template void run_row_step(const backend&, std::int64_t, core::__VA_ARGS__, core::sum_space);

}  // namespace trivet::gpu
