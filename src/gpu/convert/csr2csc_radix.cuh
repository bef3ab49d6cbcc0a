// The path of csr2csc.cu for any matrix: a radix sort by column, lowest digit first, that carries rows and values.
#pragma once

#include "core/search.hpp"
#include "gpu/convert/csr2csc_tile.cuh"

namespace trivet::gpu::transposing {

constexpr int most_radix = 1 << most_digit_bits;
static_assert(most_radix <= radix_threads * digits_each);

template <class I, int Tile>
struct pass {
    const route* taken;
    unsigned* tickets;
    std::int64_t nnz, tiles;
    int shift, bits, base;
    /// The input. Digits are in `digits`, or else in `keys`, from bit `shift` on, once `base` is taken off.
    /// The first pass has no `rows`.
    const I* keys;
    const std::uint16_t* digits;
    const I* rows;
    /// The output; null where nothing needs it.
    I* keys_out;
    std::uint16_t* digits_out;
    I* rows_out;
    core::cargo values;
    /// The first pass may put the other digit in the bits of its rows from here on, and the last then masks it off.
    int rider_shift;
    I row_mask, row_base;
    /// By tile and digit: the entries there, and once scanned those in earlier tiles.
    I* counts;
    I* totals;

    __device__ int radix() const { return 1 << bits; }
    __device__ int count(std::int64_t t) const { return static_cast<int>(min(std::int64_t{Tile}, nnz - t * Tile)); }

    /// The digits of entries first + i * Stride of tile `t`, and the last digit for those from `count` on.
    template <int Stride>
    __device__ void load_digits(std::int64_t t, int first, int count, unsigned (&found)[items]) const {
        const std::int64_t k = t * Tile + first;
        if (digits) {
#pragma unroll
            for (int i = 0; i < items; ++i)
                found[i] = i * Stride < count - first ? digits[k + i * Stride] : radix() - 1;
        } else {
            I loaded[items];
#pragma unroll
            for (int i = 0; i < items; ++i) loaded[i] = i * Stride < count - first ? keys[k + i * Stride] : 0;
#pragma unroll
            for (int i = 0; i < items; ++i)
                found[i] = (i * Stride < count - first ? static_cast<std::make_unsigned_t<I>>(loaded[i] - base) >> shift
                                                       : ~0U) &
                           (radix() - 1);
        }
    }
};

/// Counts by digit the first `count` entries of tile `t`.
template <class I, int Tile>
__device__ void count_digits(const pass<I, Tile>& p, std::int64_t t, int count, int* histogram) {
    unsigned digits[items];
    p.template load_digits<radix_threads>(t, threadIdx.x, count, digits);
    __syncthreads();
    for (int d = static_cast<int>(threadIdx.x); d < p.radix(); d += radix_threads) histogram[d] = 0;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < items; ++i)
        if (const int e = i * radix_threads + threadIdx.x; e < count) atomicAdd(&histogram[digits[i]], 1);
    __syncthreads();
}

/// Writes the exclusive sums of `radix` totals to shared memory, which the next barrier publishes.
template <class I>
__device__ void scan_totals(const I* totals, int radix, I* starts) {
    const int first = digits_each * static_cast<int>(threadIdx.x);
    I sum = 0;
    for (int d = first; d < min(first + digits_each, radix); ++d) sum += totals[d];
    I next = sum_over_block(sum).before;
    for (int d = first; d < min(first + digits_each, radix); next += totals[d++]) starts[d] = next;
}

template <class I, int Tile>
__global__ void TRIVET_LAUNCH_BOUNDS(radix_threads, 1536 / radix_threads) count_tiles(pass<I, Tile> p) {
    follow_previous_kernel();
    if (*p.taken != route::radix) return;
    if (thread_index() == 0) *p.tickets = 0;
    __shared__ int histogram[most_radix];
    for (std::int64_t t = blockIdx.x; t < p.tiles; t += gridDim.x) {
        count_digits(p, t, p.count(t), histogram);
        for (int d = static_cast<int>(threadIdx.x); d < p.radix(); d += radix_threads)
            p.counts[(t << p.bits) + d] = histogram[d];
    }
}

constexpr int scan_digits = 8, scan_parts = 64;

/// Scans the counts over the tiles. A block takes `scan_digits` digits, and cuts the tiles into `scan_parts` parts.
template <class I, int Tile>
__global__ void __launch_bounds__(scan_digits* scan_parts) scan_tiles(pass<I, Tile> p) {
    follow_previous_kernel();
    if (*p.taken != route::radix) return;
    __shared__ I sums[scan_parts][scan_digits];
    const int lane = threadIdx.x % scan_digits, part = threadIdx.x / scan_digits,
              digit = blockIdx.x * scan_digits + lane;
    const std::int64_t each = core::ceil_div(p.tiles, scan_parts), begin = part * each,
                       end = min(begin + each, p.tiles);
    I* counts = p.counts + digit;
    I sum = 0;
#pragma unroll 16
    for (std::int64_t t = begin; t < end; ++t) sum += counts[t << p.bits];
    sums[part][lane] = sum;
    __syncthreads();
    I next = 0;
    for (int other = 0; other < part; ++other) next += sums[other][lane];
    if (part == scan_parts - 1) p.totals[digit] = next + sum;
    for (std::int64_t t = begin; t < end; t += items) {
        I loaded[items];
#pragma unroll
        for (int i = 0; i < items; ++i) loaded[i] = t + i < end ? counts[(t + i) << p.bits] : 0;
#pragma unroll
        for (int i = 0; i < items; next += loaded[i++])
            if (t + i < end) counts[(t + i) << p.bits] = next;
    }
}

template <class I, int Tile>
struct scatter_memory {
    static constexpr int radix = 1 << digit_bits_for(Tile, sizeof(I));

    /// The counters of `rank_tile`, and then each array in turn, in sorted order.
    std::uint64_t exchange[Tile];
    std::uint16_t digit_at[Tile];
    /// For each digit: where it starts in the output, and what takes its ranks in this tile to its places there.
    I starts[radix], shifts[radix];
    unsigned ticket;
};

/// A ranked tile, which sorts one array after another through shared memory.
template <class I, int Tile>
struct sorter {
    scatter_memory<I, Tile>& memory;
    std::int64_t first;
    int count;
    unsigned keys[items];

    __device__ bool has(int i) const { return tile_entry(i) < count; }
    __device__ std::int64_t source(int i) const { return first + i * warp_size; }
    __device__ I destination(int rank) const { return memory.shifts[memory.digit_at[rank]] + rank; }

    /// Calls put(i, rank) for this thread's entries, padding included, between two barriers.
    template <class Put>
    __device__ void arrange(Put put) {
        __syncthreads();
        if (warp_has_entries(count)) {
#pragma unroll
            for (int i = 0; i < items; ++i) forget(keys[i]), put(i, keys[i] & 0xffff);
        }
        finish_copies();
        __syncthreads();
    }

    __device__ I* indices() const { return reinterpret_cast<I*>(memory.exchange); }
    __device__ void arrange_indices(const I* from) {
        arrange([&](int i, int rank) { start_copy(indices() + rank, from + source(i), has(i)); });
    }
    template <class Out, class Change>
    __device__ void write_indices(Out* to, Change change) const {
#pragma unroll 4
        for (int rank = static_cast<int>(threadIdx.x); rank < count; rank += radix_threads)
            to[destination(rank)] = change(indices()[rank]);
    }

    /// Values too large for the exchange go in two turns, each of whole values: a store to part of a sector is slow.
    template <class Carrier>
    __device__ void move_values(Carrier c) {
        using word = typename Carrier::word;
        constexpr unsigned room = sizeof(word) * c.words > 8 ? Tile / 2 : Tile;
        word* staged = reinterpret_cast<word*>(memory.exchange);
        for (int low = 0; low < (room == Tile ? 1 : count); low += room) {
            arrange([&](int i, unsigned rank) {
                c.fetch(staged + (rank - low) * c.words, source(i), has(i) && (room == Tile || rank - low < room));
            });
#pragma unroll 4
            for (unsigned w = threadIdx.x; w < min(unsigned(count - low), room) * c.words; w += radix_threads)
                c.to[std::int64_t{destination(low + w / c.words)} * c.words + w % c.words] = staged[w];
        }
    }
};

/// The first pass finds the rows. `first_rows` has that of every `segment`-th entry of `a`, and then of its last.
template <class I, int Tile>
__device__ void arrange_first_rows(const pass<I, Tile>& p, const core::pattern<I>& a, const I* first_rows,
                                   sorter<I, Tile>& tile) {
    constexpr int at_once = 32 / sizeof(I);
    const auto position = [&](int i) { return static_cast<I>(min(tile.source(i), a.nnz - 1)); };
    I rows[at_once] = {}, riders[at_once] = {};
    tile.arrange([&](int i, int rank) {
        if (i % at_once == 0) {
            I offsets[at_once];
#pragma unroll
            for (int next = 0; next < at_once; ++next) {
                offsets[next] = position(i + next) + a.base;
                if (p.rider_shift)
                    riders[next] = static_cast<std::make_unsigned_t<I>>(a.column(position(i + next)) >> p.bits)
                                   << p.rider_shift;
            }
            const I* bounds = first_rows + position(i) / segment;
            find_rows(
                a.offsets, bounds[0], bounds[1], [&](int next) { return offsets[next]; }, rows);
        }
        tile.indices()[rank] = rows[i % at_once] | riders[i % at_once];
    });
}

/// Tiles are drawn in order, so that neighbours write their shares of a cache line at about the same time.
template <class I, int Tile>
__global__ void TRIVET_LAUNCH_BOUNDS(radix_threads, 1024 / radix_threads)
    scatter(pass<I, Tile> p, core::pattern<I> a, const I* first_rows) {
    follow_previous_kernel();
    if (*p.taken != route::radix) return;
    static_assert(sizeof(scatter_memory<I, Tile>) + sizeof(I) * warp_size <= radix_shared_bytes(Tile, sizeof(I)));
    auto& memory = *dynamic_shared<scatter_memory<I, Tile>>();
    scan_totals(p.totals, p.radix(), memory.starts);
    for (std::int64_t t = blockIdx.x; t < p.tiles; t = memory.ticket) {
        sorter<I, Tile> tile{memory, t * Tile + tile_entry(0), p.count(t), {}};
        p.template load_digits<warp_size>(t, tile_entry(0), tile.count, tile.keys);
#pragma unroll
        for (unsigned& key : tile.keys) key <<= 16;
        const int first_digit = digits_each * static_cast<int>(threadIdx.x);
        const I* earlier = p.counts + (t << p.bits);
        if (first_digit < p.radix()) prefetch(earlier + first_digit);

        int starts[digits_each];
        rank_tile<most_digit_bits>(tile.count, p.radix(), tile.keys, starts);
#pragma unroll
        for (int q = 0; q < digits_each; ++q)
            if (const int d = first_digit + q; d < p.radix())
                memory.shifts[d] = memory.starts[d] + earlier[d] - starts[q];
        if (warp_has_entries(tile.count)) {
#pragma unroll
            for (const unsigned key : tile.keys) memory.digit_at[key & 0xffff] = key >> 16;
        }

        p.rows ? tile.arrange_indices(p.rows) : arrange_first_rows(p, a, first_rows, tile);
        tile.write_indices(p.rows_out, [&](I row) { return (row & p.row_mask) + p.row_base; });
        if (p.keys_out || p.digits_out) tile.arrange_indices(p.keys);
        if (p.keys_out) tile.write_indices(p.keys_out, [](I key) { return key; });
        if (p.digits_out) tile.write_indices(p.digits_out, [&](I key) { return (key - p.base) >> p.bits; });
        with_carrier(p.values, [&](auto c) { tile.move_values(c); });
        if (threadIdx.x == 0) memory.ticket = gridDim.x + atomicAdd(p.tickets, 1U);
        __syncthreads();
    }
}

/// The offsets after one pass or two, without any sorted keys. The last pass's input is in the order of the low digit,
/// so column (high, low) starts where that pass puts the first entry with `high` from the start of `low` on.
template <class I, int Tile>
__global__ void __launch_bounds__(radix_threads)
    offsets_from_counts(pass<I, Tile> p, const I* low_totals, core::transposition<I> job) {
    follow_previous_kernel();
    if (*p.taken != route::radix) return;
    __shared__ int histogram[most_radix];
    __shared__ I high_starts[most_radix], low_starts[most_radix];
    scan_totals(p.totals, p.radix(), high_starts);
    if (low_totals) scan_totals(low_totals, p.radix(), low_starts);
    __syncthreads();
    if (thread_index() == 0) job.offsets[job.a.cols] = p.nnz + job.base;
    const int shift = low_totals ? p.bits : 0;
    for (int low = static_cast<int>(blockIdx.x); low < 1 << shift; low += gridDim.x) {
        const std::int64_t start = low_totals ? low_starts[low] : 0, t = min(start / Tile, p.tiles - 1);
        count_digits(p, t, static_cast<int>(start - t * Tile), histogram);
        for (int high = static_cast<int>(threadIdx.x); (high << shift | low) < job.a.cols; high += radix_threads)
            job.offsets[high << shift | low] =
                high_starts[high] + p.counts[(t << p.bits) + high] + histogram[high] + job.base;
    }
}

template <class I>
__global__ void offsets_from_keys(const route* taken, const I* keys, core::transposition<I> job) {
    follow_previous_kernel();
    if (*taken != route::radix) return;
    for (std::int64_t column = thread_index(); column <= job.a.cols; column += std::int64_t{gridDim.x} * blockDim.x)
        job.offsets[column] = job.base + core::first_not(I{0}, static_cast<I>(job.a.nnz),
                                                         [&](I k) { return keys[k] - job.a.base < column; });
}

}  // namespace trivet::gpu::transposing
