#include "gpu/product/slices.cuh"

#include <algorithm>
#include <bit>

#include "gpu/primitives.hpp"
#include "gpu/triangular/handoff.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

using namespace slicing;

/// Up to here a row would leave most of a warp's batch empty.
constexpr int longest_plain = 3 * warp_batch / 8;

struct findings {
    unsigned long long middling;
    int flags;
};

/// Which rows get warps of their own, and in what pieces.
struct row_rules {
    /// A slice takes as long as its longest row, and only many other slices hide that.
    int longest_short;
    /// Pieces are as long as leaves one for each resident warp.
    int piece_length;
    /// The entries in rows that are short, but longer than `longest_plain`.
    unsigned long long* middling;

    row_rules(const backend& gpu, core::dependencies n, unsigned long long* count) : middling(count) {
        const std::int64_t multiprocessors = gpu.limits().multiprocessors,
                           warps = multiprocessors * gpu.limits().resident_threads / warp_size;
        longest_short = static_cast<int>(std::clamp<std::int64_t>(n.rows / (16 * multiprocessors), 16, 96));
        piece_length =
            static_cast<int>(std::clamp<std::int64_t>(core::round_up(2 * n.entries / warps, warp_batch), 512, 2048));
    }
    /// Where the middling rows are few, they are the slices that end last. With a warp each they waste some lanes.
    __device__ bool is_long(std::int64_t length, std::int64_t entries) const {
        return length > longest_short || (length > longest_plain && 4 * static_cast<std::int64_t>(*middling) < entries);
    }
};

__global__ void count_middling(core::dependencies n, row_rules rules) {
    std::int64_t entries = 0;
    for (std::int64_t row = thread_index(); row < n.rows; row += gridDim.x * blockDim.x)
        if (const std::int64_t length = n.length(row); length > longest_plain && length <= rules.longest_short)
            entries += length;
    entries = sum_over_lanes(entries);
    if (lane_index() == 0 && entries > 0) atomicAdd(rules.middling, entries);
}

__global__ void classify_rows(core::dependencies n, layout_view a, row_rules rules, std::int32_t* piece_counts) {
    const std::int64_t row = thread_index(), length = row < n.rows ? n.length(row) : 0;
    const bool is_long = rules.is_long(length, n.entries);
    const int pieces = sum_over_lanes(is_long ? static_cast<int>(core::ceil_div(length, rules.piece_length)) : 0);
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
    /// Gathers the flags of all slices and pieces, and the bits of their last steps.
    int* flags;
    int piece_length;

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
    // Interleaving lets neighbouring rows share lines of x, which is worth two more rounds of loads unless they lie far
    // apart there.
    const int middle = steps > 0 ? m.n.columns[from + steps / 2] : 0;
    const bool scattered = max_over_lanes(middle) - min_over_lanes(steps > 0 ? middle : INT32_MAX) > UINT16_MAX;
    const bool ragged = core::ceil_div(longest, batch) > core::ceil_div(total, warp_batch) + (scattered ? 0 : 2);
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
            sources[u] = k + u < steps ? m.sources[from + k + u] : I{0};
        }
#pragma unroll
        for (int u = 0; u < sector; ++u) {
            const int place = cursor.next(k + u < steps);
            if (k + u < steps) high |= m.store(columns[u] - first_column, sources[u], start + place);
        }
    }
    const int flags = (__any_sync(full_warp, high) ? needs_high : 0) | (ragged ? by_rows : 0);
    if (lane_index() == 0) m.a.slices[slice] = start << head_bits | flags | longest;
    if (const int news = flags | max(longest - 1, 0); lane_index() == 0 && (news & ~__ldcg(m.flags)) != 0)
        atomicOr(m.flags, news);

    std::int64_t next = start + total;
    std::int32_t first = first_pieces[slice];
    for (unsigned left = __ballot_sync(full_warp, length == long_row); left != 0; left &= left - 1) {
        const auto owner = static_cast<std::int32_t>(slice * warp_size + __ffs(left) - 1);
        const std::int64_t entries = m.n.length(owner);
        const auto siblings = static_cast<std::int32_t>(core::ceil_div(entries, m.piece_length));
        for (std::int64_t p = lane_index(); p < siblings; p += warp_size) {
            const auto count =
                static_cast<std::int32_t>(min(std::int64_t{m.piece_length}, entries - p * m.piece_length));
            m.a.pieces[first + p] = {next + p * m.piece_length, count, owner, first, siblings};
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
sliced_pattern slice_pattern(const backend& gpu, core::dependencies n, int side, const I* sources, I* moved) {
    const std::int64_t slices = core::ceil_div(n.rows, warp_size);
    sliced_pattern layout{n.rows,
                          side,
                          false,
                          0,
                          buffer<std::int64_t>(gpu, slices),
                          buffer<std::int32_t>(gpu, side == 0 ? slices : 0),
                          buffer<std::uint8_t>(gpu, n.rows),
                          buffer<std::uint16_t>(gpu, n.entries),
                          buffer<std::uint16_t>(gpu, n.entries),
                          buffer<row_piece>(gpu),
                          buffer<piece_result>(gpu)};
    buffer<std::int32_t> first_pieces(gpu, slices + 1);
    buffer<findings> report(gpu, 1);
    gpu.fill_bytes(first_pieces.data(), 0, first_pieces.bytes());
    gpu.fill_bytes(report.data(), 0, report.bytes());
    int* flags = &report.data()->flags;
    const row_rules rules(gpu, n, &report.data()->middling);
    if (rules.longest_short > longest_plain)
        launch(gpu, count_middling, {core::ceil_div(n.rows, 256), 256, 0, false, 4}, n, rules);
    launch(gpu, classify_rows, warps_for(slices), n, view_of(layout), rules, first_pieces.data());
    exclusive_sum(gpu, first_pieces.data(), first_pieces.data(), slices + 1);
    const std::int64_t pieces = detail::read_value(gpu, first_pieces.data() + slices);
    layout.pieces = buffer<row_piece>(gpu, pieces);
    layout.results = buffer<piece_result>(gpu, pieces);
    gpu.fill_bytes(layout.results.data(), not_yet_byte, layout.results.bytes());

    const entry_mover<I> mover{n, view_of(layout), sources, moved, flags, rules.piece_length};
    launch(gpu, pack_slices<I>, warps_for(slices), mover, first_pieces.data());
    launch(gpu, pack_pieces<I>, warps_for(pieces), mover);
    const int found = detail::read_value(gpu, flags);
    layout.ragged = (found & by_rows) != 0;
    layout.short_bound = static_cast<int>(std::bit_ceil<unsigned>((found & length_mask) + 1));
    if ((found & needs_high) == 0) layout.high = buffer<std::uint16_t>(gpu);
    return layout;
}

#define INSTANTIATE(I) template sliced_pattern slice_pattern(const backend&, core::dependencies, int, const I*, I*);
#define INSTANTIATE_VALUES(T) INSTANTIATE(core::native<T>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_VALUES)
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
