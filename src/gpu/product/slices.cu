#include "gpu/product/slices.cuh"

#include <algorithm>

#include "gpu/primitives.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

using namespace slicing;

constexpr int piece_length = 512;
/// A slice is ragged if interleaving takes more than this many extra rounds of loads.
constexpr int tolerated_rounds = 2;

/// A slice takes as long as its longest row, and only many other slices hide that.
int longest_short_row(const backend& gpu, std::int64_t rows) {
    return static_cast<int>(std::clamp<std::int64_t>(rows / (16 * gpu.limits().multiprocessors), 16, 96));
}

__global__ void classify_rows(core::dependencies n, layout_view a, int longest_short, std::int32_t* piece_counts) {
    const std::int64_t row = thread_index(), length = row < n.rows ? n.length(row) : 0;
    const bool is_long = length > longest_short;
    const int pieces = sum_over_lanes(is_long ? static_cast<int>(core::ceil_div(length, piece_length)) : 0);
    int least = INT32_MAX;
    if (a.origins) {
        for (std::int64_t k = 0; k < (is_long ? 1 : length); ++k) least = min(least, n.columns[n.offsets[row] + k]);
        least = min_over_lanes(least);
    }
    if (row >= n.rows) return;
    if (a.origins && lane_index() == 0) a.origins[task_index()] = least == INT32_MAX ? 0 : least;
    a.lengths[row] = static_cast<std::uint8_t>(is_long ? long_row : length);
    if (lane_index() == 0) piece_counts[task_index()] = pieces;
}

template <class I>
struct entry_mover {
    core::dependencies n;
    layout_view a;
    const I* sources;
    I* moved_sources;
    /// Gathers the flags of all slices and pieces.
    int* flags;

    __device__ int origin_of(std::int64_t row) const {
        return a.origins ? a.origins[row / warp_size] : origin(static_cast<int>(row), a.side);
    }
    /// Returns whether the entry needs its high half.
    __device__ bool store(int column, I source, std::int64_t to) const {
        a.low[to] = static_cast<std::uint16_t>(column);
        a.high[to] = static_cast<std::uint16_t>(column >> 16);
        moved_sources[to] = source;
        return column >> 16 != 0;
    }
    __device__ bool move(int first_column, std::int64_t from, std::int64_t to) const {
        return store(n.columns[from] - first_column, sources[from], to);
    }
};

template <class I>
__global__ void pack_slices(entry_mover<I> m, const std::int32_t* first_pieces) {
    const std::int64_t slice = task_index(), row = thread_index();
    if (slice >= m.a.slice_count) return;
    const int length = row < m.n.rows ? m.a.lengths[row] : 0, steps = length == long_row ? 0 : length;
    const std::int64_t start = m.n.offsets[slice * warp_size], from = steps > 0 ? m.n.offsets[row] : 0;
    const int end = running_sum(steps), total = shuffle(end, warp_size - 1);
    const int longest = max_over_lanes(steps);
    const bool ragged = core::ceil_div(longest, batch) > core::ceil_div(total, warp_batch) + tolerated_rounds;
    slice_cursor cursor;
    bool high = false;
    const int first_column = m.origin_of(slice * warp_size);
    for (int owner = 0; owner < warp_size && ragged; ++owner) {
        const std::int64_t source = shuffle(from, owner), target = start + shuffle(end - steps, owner);
        for (int k = lane_index(), count = shuffle(steps, owner); k < count; k += warp_size)
            high |= m.move(first_column, source + k, target + k);
    }
    // A lane reads a whole sector of its row at a time, which would not stay in the cache from one entry to the next.
    constexpr int sector = 8;
    for (int k = 0; k < longest && !ragged; k += sector) {
        int columns[sector];
        I sources[sector];
#pragma unroll
        for (int u = 0; u < sector; ++u) {
            columns[u] = k + u < steps ? m.n.columns[from + k + u] : 0;
            sources[u] = k + u < steps ? m.sources[from + k + u] : 0;
        }
#pragma unroll
        for (int u = 0; u < sector; ++u) {
            const int place = cursor.next(k + u < steps);
            if (k + u < steps) high |= m.store(columns[u] - first_column, sources[u], start + place);
        }
    }
    const int flags = (__any_sync(full_warp, high) ? needs_high : 0) | (ragged ? by_rows : 0);
    if (lane_index() == 0) m.a.slices[slice] = start << head_bits | flags | longest;
    if (lane_index() == 0 && flags != 0) atomicOr(m.flags, flags);

    std::int64_t next = start + total;
    std::int32_t first = first_pieces[slice];
    for (unsigned left = __ballot_sync(full_warp, length == long_row); left != 0; left &= left - 1) {
        const auto owner = static_cast<std::int32_t>(slice * warp_size + __ffs(left) - 1);
        const std::int64_t entries = m.n.length(owner);
        const auto siblings = static_cast<std::int32_t>(core::ceil_div(entries, piece_length));
        for (std::int64_t p = lane_index(); p < siblings; p += warp_size) {
            const auto count = static_cast<std::int32_t>(min(std::int64_t{piece_length}, entries - p * piece_length));
            m.a.pieces[first + p] = {next + p * piece_length, count, owner, first, siblings};
        }
        next += entries;
        first += siblings;
    }
}

template <class I>
__global__ void pack_pieces(entry_mover<I> m) {
    if (task_index() >= m.a.piece_count) return;
    const row_piece piece = m.a.pieces[task_index()];
    const std::int64_t from = m.n.offsets[piece.row] + piece.start - m.a.pieces[piece.first].start;
    bool high = false;
    for (int k = lane_index(); k < piece.length; k += warp_size)
        high |= m.move(m.origin_of(piece.row), from + k, piece.start + k);
    if (__any_sync(full_warp, high) && lane_index() == 0) atomicOr(m.flags, int{needs_high});
}

}  // namespace

template <class I>
sliced_pattern slice_pattern(const backend& gpu, core::dependencies n, int side, buffer<I>& sources) {
    const std::int64_t slices = core::ceil_div(n.rows, warp_size);
    sliced_pattern layout{n.rows,
                          side,
                          false,
                          buffer<std::int64_t>(gpu, slices),
                          buffer<std::int32_t>(gpu, side == 0 ? slices : 0),
                          buffer<std::uint8_t>(gpu, n.rows),
                          buffer<std::uint16_t>(gpu, n.entries),
                          buffer<std::uint16_t>(gpu, n.entries),
                          buffer<row_piece>(gpu),
                          buffer<unsigned>(gpu)};
    buffer<std::int32_t> first_pieces(gpu, slices + 1), flags(gpu, 1);
    gpu.fill_bytes(first_pieces.data(), 0, first_pieces.bytes());
    gpu.fill_bytes(flags.data(), 0, flags.bytes());
    launch(gpu, classify_rows, warps_for(slices), n, view_of(layout), longest_short_row(gpu, n.rows),
           first_pieces.data());
    exclusive_sum(gpu, first_pieces.data(), first_pieces.data(), slices + 1);
    const std::int64_t pieces = detail::read_value(gpu, first_pieces.data() + slices);
    layout.pieces = buffer<row_piece>(gpu, pieces);
    layout.arrivals = buffer<unsigned>(gpu, pieces);
    gpu.fill_bytes(layout.arrivals.data(), 0, layout.arrivals.bytes());

    buffer<I> moved(gpu, n.entries);
    const entry_mover<I> mover{n, view_of(layout), sources.data(), moved.data(), flags.data()};
    launch(gpu, pack_slices<I>, warps_for(slices), mover, first_pieces.data());
    launch(gpu, pack_pieces<I>, warps_for(pieces), mover);
    const int found = detail::read_value(gpu, flags.data());
    layout.ragged = (found & by_rows) != 0;
    if ((found & needs_high) == 0) layout.high = buffer<std::uint16_t>(gpu);
    sources = std::move(moved);
    return layout;
}

#define INSTANTIATE(I) template decltype(slice_pattern<I>) slice_pattern<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
