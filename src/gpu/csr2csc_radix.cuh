// The path of csr2csc.cu for any matrix: a radix sort by column, lowest digit first, that carries rows and values.
#pragma once

#include "core/search.hpp"
#include "gpu/csr2csc_tile.cuh"

namespace trivet::gpu::transposing {

constexpr int most_radix = 1 << most_digit_bits;
static_assert(most_radix == radix_threads * digits_each);

template <class I>
struct pass {
    const int* scattered;
    std::int64_t nnz, tiles;
    int shift, bits, base;
    /// The input: whole column indices, or only their digits for the second of two passes. The first pass has no
    /// `rows`.
    const I* keys;
    const std::uint16_t* digits;
    const I* rows;
    /// The output; null where nothing needs it.
    I* keys_out;
    std::uint16_t* digits_out;
    I* rows_out;
    cargo_words values;
    /// By tile and digit: the entries there, and once scanned those in earlier tiles.
    I* counts;
    I* totals;

    __device__ int radix() const { return 1 << bits; }
    __device__ int count(std::int64_t t) const {
        return static_cast<int>(min(std::int64_t{radix_tile}, nnz - t * radix_tile));
    }
    __device__ unsigned digit(std::int64_t k) const {
        return digits ? digits[k] : static_cast<unsigned>((keys[k] - base) >> shift) & (radix() - 1);
    }
};

/// Counts by digit the first `count` entries of tile `t`.
template <class I>
__device__ void count_digits(const pass<I>& p, std::int64_t t, int count, int* histogram) {
    unsigned digits[items];
#pragma unroll
    for (int i = 0; i < items; ++i)
        if (const int e = i * radix_threads + threadIdx.x; e < count) digits[i] = p.digit(t * radix_tile + e);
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

template <class I>
__global__ void __launch_bounds__(radix_threads, 3) count_tiles(pass<I> p) {
    if (!*p.scattered) return;
    __shared__ int histogram[most_radix];
    for (std::int64_t t = blockIdx.x; t < p.tiles; t += gridDim.x) {
        count_digits(p, t, p.count(t), histogram);
        for (int d = static_cast<int>(threadIdx.x); d < p.radix(); d += radix_threads)
            p.counts[(t << p.bits) + d] = histogram[d];
    }
}

constexpr int scan_digits = 8, scan_parts = 64;

/// Scans the counts over the tiles. A block takes `scan_digits` digits, and cuts the tiles into `scan_parts` parts.
template <class I>
__global__ void __launch_bounds__(scan_digits* scan_parts) scan_tiles(pass<I> p) {
    if (!*p.scattered) return;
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

template <class I>
struct scatter_memory {
    std::uint64_t of_tile[tile<radix_threads>::shared_bytes / 8];
    std::uint16_t digit_at[radix_tile];
    /// For each digit: where it starts in the output, and what takes its places in this tile to theirs there.
    I starts[most_radix], shifts[most_radix];
};

/// `first_rows` has the row of every `segment`-th entry of `a`, and then of its last.
template <class I>
__global__ void __launch_bounds__(radix_threads, 2)
    scatter(pass<I> p, core::pattern<I> a, const I* first_rows, int row_base, int knobs) {
    if (!*p.scattered) return;
    auto& memory = *dynamic_shared<scatter_memory<I>>();
    scan_totals(p.totals, p.radix(), memory.starts);
    for (std::int64_t t = blockIdx.x; t < p.tiles; t += gridDim.x) {
        const tile<radix_threads> entries(p.count(t));
        const I origin = t * radix_tile;
        const auto source = [&](int i) { return origin + entries.entry(i); };
        unsigned digits[items], ranks[items];
#pragma unroll
        for (int i = 0; i < items; ++i) digits[i] = entries.has(i) ? p.digit(source(i)) : 0;
        const int first_digit = digits_each * static_cast<int>(threadIdx.x);
        const I* earlier = p.counts + (t << p.bits);
        if (first_digit < p.radix()) gpu::prefetch(earlier + first_digit);
        if (knobs & 1)
            for (int e = 8 * static_cast<int>(threadIdx.x); e < entries.count; e += 8 * radix_threads) {
                prefetch(p.values, origin + e);
                if (p.rows) gpu::prefetch(p.rows + origin + e);
            }

        int starts[digits_each];
        __syncthreads();
        entries.rank(
            p.radix(), [&](int i) { return digits[i]; }, ranks, starts);
#pragma unroll
        for (int q = 0; q < digits_each; ++q)
            if (const int d = first_digit + q; d < p.radix())
                memory.shifts[d] = memory.starts[d] + earlier[d] - starts[q];
#pragma unroll
        for (int i = 0; i < items; ++i)
            if (entries.has(i)) memory.digit_at[ranks[i]] = digits[i];

        const auto rank = [&](int i) { return ranks[i]; };
        const auto destination = [&](int place) { return memory.shifts[memory.digit_at[place]] + place; };
        I rows[items];
        if (p.rows) {
#pragma unroll
            for (int i = 0; i < items; ++i) rows[i] = entries.has(i) ? p.rows[source(i)] - row_base : 0;
        } else if (entries.has(0)) {
            const auto clamped = [&](int e) { return origin + min(e, entries.count - 1); };
            find_rows(
                a.offsets, first_rows[source(0) / segment],
                first_rows[clamped(entries.entry(entries.rounds - 1)) / segment + 1],
                [&](int i) { return clamped(entries.entry(i)) + a.base; }, rows);
        }
        entries.template move<I>(
            rank, [&](int i) { return rows[i]; },
            [&](int place, I row) { p.rows_out[destination(place)] = row + row_base; });
        if (p.keys_out || p.digits_out)
            entries.template move<I>(
                rank, [&](int i) { return p.keys[source(i)]; },
                [&](int place, I key) {
                    if (p.keys_out)
                        p.keys_out[destination(place)] = key;
                    else
                        p.digits_out[destination(place)] = (key - p.base) >> p.bits;
                });
        entries.move(p.values, rank, source, destination);
    }
}

/// The offsets after one pass or two, without any sorted keys. The last pass's input is in the order of the low digit,
/// so column (high, low) starts where that pass puts the first entry with `high` from the start of `low` on.
template <class I>
__global__ void __launch_bounds__(radix_threads)
    offsets_from_counts(pass<I> p, const I* low_totals, core::transposition<I> job) {
    if (!*p.scattered) return;
    __shared__ int histogram[most_radix];
    __shared__ I high_starts[most_radix], low_starts[most_radix];
    scan_totals(p.totals, p.radix(), high_starts);
    if (low_totals) scan_totals(low_totals, p.radix(), low_starts);
    __syncthreads();
    if (thread_index() == 0) job.offsets[job.a.cols] = p.nnz + job.base;
    for (int low = static_cast<int>(blockIdx.x); low < 1 << p.shift; low += gridDim.x) {
        const std::int64_t start = low_totals ? low_starts[low] : 0, t = min(start / radix_tile, p.tiles - 1);
        count_digits(p, t, static_cast<int>(start - t * radix_tile), histogram);
        for (int high = static_cast<int>(threadIdx.x); (high << p.shift | low) < job.a.cols; high += radix_threads)
            job.offsets[high << p.shift | low] =
                high_starts[high] + p.counts[(t << p.bits) + high] + histogram[high] + job.base;
    }
}

template <class I>
__global__ void offsets_from_keys(const int* scattered, const I* keys, core::transposition<I> job) {
    if (!*scattered) return;
    for (std::int64_t column = thread_index(); column <= job.a.cols; column += std::int64_t{gridDim.x} * blockDim.x)
        job.offsets[column] = job.base + core::first_not(I{0}, static_cast<I>(job.a.nnz),
                                                         [&](I k) { return keys[k] - job.a.base < column; });
}

}  // namespace trivet::gpu::transposing
