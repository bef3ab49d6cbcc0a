// The path of csr2csc.cu for matrices whose neighbouring entries fall into few buckets of columns.
#pragma once

#include <limits>

#include "core/convert/divider.hpp"
#include "gpu/convert/csr2csc_tile.cuh"

namespace trivet::gpu::transposing {

/// What an entry needs beside its segment, in 32 bits: its row after the segment's first, its place in the segment, and
/// its column in its bucket.
namespace record {
constexpr int row_bits = 14, row_shift = 32 - row_bits;
__device__ inline unsigned of(unsigned row, unsigned place, unsigned column) {
    return row << row_shift | column * segment | place;
}
__device__ inline unsigned row(unsigned bits) { return bits >> row_shift; }
__device__ inline unsigned column(unsigned bits) { return bits / segment % (1 << most_width_bits); }
__device__ inline unsigned place(unsigned bits) { return bits % segment; }
static_assert(segment << most_width_bits == 1 << row_shift);
}  // namespace record

/// The records of one segment for one bucket.
struct alignas(8) run {
    unsigned segment;
    std::uint16_t first, count;
};

template <class I>
struct band {
    int width, capacity;
    core::divider by_width;
    std::int64_t segments, buckets;
    const I* first_rows;
    route* taken;
    unsigned* tickets;
    /// For each bucket, its runs in the high half and its entries in the low.
    unsigned long long* tallies;
    run* runs;
    unsigned* records;
};

/// A warp's hash table of the buckets in its segment, and its records in their new order.
struct survey_memory {
    static constexpr int slot_bits = 6, slots = 1 << slot_bits;
    static constexpr unsigned vacant = ~0U;
    unsigned buckets[slots];
    std::uint16_t counters[slots];
    unsigned staged[segment];

    /// Finds or makes the slot of a bucket. If the table is full, it returns another's.
    __device__ unsigned slot_of(unsigned bucket) {
        unsigned slot = bucket * golden_ratio >> (32 - slot_bits);
        for (int tries = 0; tries < slots; ++tries, slot = (slot + tries) % slots) {
            unsigned held = static_cast<volatile unsigned*>(buckets)[slot];
            if (held == vacant) held = atomicCAS(&buckets[slot], vacant, bucket);
            if (held == vacant || held == bucket) break;
        }
        return slot;
    }
};

/// Returns false if the segment has too many rows or buckets, or overfills a bucket.
template <class I>
__device__ bool survey_segment(const core::pattern<I>& a, const band<I>& b, I s, survey_memory& memory) {
    constexpr int each = segment / warp_size;
    const I origin = s * segment, first_row = b.first_rows[s], last_row = b.first_rows[s + 1];
    const int lane = lane_index(), last = static_cast<int>(min(I{segment}, static_cast<I>(a.nnz) - origin)) - 1;
    // Lanes past the end repeat the last entry, so they come last in its run, which is cut short below.
    const auto entry = [&](int i) { return min(i * warp_size + lane, last); };
    I columns[each];
#pragma unroll
    for (int i = 0; i < each; ++i) columns[i] = a.indices[origin + entry(i)] - a.base;
    if (last_row - first_row >= 1 << record::row_bits) return false;
    prefetch(a.offsets + first_row + min(I{8} * lane, last_row - first_row));
    __syncwarp();
    for (int slot = lane; slot < memory.slots; slot += warp_size)
        memory.buckets[slot] = memory.vacant, memory.counters[slot] = 0;
    __syncwarp();
    int rows[each];
    find_rows(
        a.offsets + first_row, 0, static_cast<int>(last_row - first_row),
        [&](int i) { return origin + a.base + entry(i); }, rows);

    unsigned records[each], slots[each], earlier[each];
#pragma unroll
    for (int i = 0; i < each; ++i) {
        const I bucket = b.by_width(columns[i]);
        records[i] = record::of(rows[i], entry(i), columns[i] - bucket * b.width);
        slots[i] = memory.slot_of(bucket);
        earlier[i] = count_in<survey_memory::slot_bits>(memory.counters, slots[i]);
        // Nearly a bucket a lane: a scattered matrix, on which the other rounds would be slow as well as useless.
        if (i == 0 && __popc(__ballot_sync(full_warp, earlier[0] == 0)) > 28) return false;
    }
    __syncwarp();
    const unsigned padded = shuffle(slots[each - 1], warp_size - 1);
    int counts[2];
#pragma unroll
    for (int h = 0; h < 2; ++h)
        counts[h] = memory.counters[2 * lane + h] - (2U * lane + h == padded ? segment - 1 - last : 0);
    if (__all_sync(full_warp, counts[0] > 0 && counts[1] > 0)) return false;  // the table is full
    const int start = sum_through_lane(counts[0] + counts[1]) - counts[0] - counts[1];
    unsigned long long before[2];
#pragma unroll
    for (int h = 0; h < 2; ++h) {
        memory.counters[2 * lane + h] = start + h * counts[0];
        before[h] = counts[h] > 0 ? atomicAdd(&b.tallies[memory.buckets[2 * lane + h]], 1ULL << 32 | counts[h]) : 0;
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < each; ++i)
        if (i * warp_size + lane <= last) memory.staged[memory.counters[slots[i]] + earlier[i]] = records[i];
    __syncwarp();
    unsigned* out = b.records + origin + lane;
#pragma unroll
    for (int i = 0; i < each; ++i) out[i * warp_size] = memory.staged[i * warp_size + lane];

    bool fits = true;
#pragma unroll
    for (int h = 0; h < 2; ++h) {
        fits &= before[h] >> 32 < band_threads && static_cast<int>(before[h]) + counts[h] <= b.capacity;
        if (fits && counts[h] > 0)
            b.runs[std::int64_t{memory.buckets[2 * lane + h]} * band_threads + (before[h] >> 32)] = {
                static_cast<unsigned>(s), static_cast<std::uint16_t>(start + h * counts[0]),
                static_cast<std::uint16_t>(counts[h])};
    }
    return __all_sync(full_warp, fits);
}

constexpr int survey_threads = 256, survey_warps = survey_threads / warp_size;

/// Groups the records of each segment by bucket, and tells each bucket where its runs are.
template <class I>
__global__ void TRIVET_LAUNCH_BOUNDS(survey_threads, 4) survey(core::pattern<I> a, band<I> b) {
    __shared__ survey_memory memory[survey_warps];
    follow_previous_kernel();
    if (current(b.taken) == route::mirror) return;
    const I step = gridDim.x * survey_warps;
    int round = 0;
    for (I s = blockIdx.x * survey_warps + warp_index(); s < b.segments; s += step) {
        if (const std::int64_t next = (std::int64_t{s} + step) * segment + 8 * lane_index(); next < a.nnz)
            prefetch(a.indices + next);
        if (!survey_segment(a, b, s, memory[warp_index()])) return switch_to(b.taken, route::radix);
        if (++round % 4 == 0 && __any_sync(full_warp, current(b.taken) == route::radix)) return;
    }
}

/// The values of the bucket's entries follow, in the order of the input.
template <class I>
struct alignas(16) bucket_memory {
    union {
        /// The run of each entry; then the counters of `rank_tile`; then the entry at each rank.
        std::uint8_t owners[band_tile];
        std::uint16_t counters[band_threads / warp_size << most_width_bits], order[band_tile];
    };
    /// For each entry: its run, and its row after that run's first.
    unsigned rows[band_tile];
    run runs[band_threads];
    /// For each run: its first row, and where its records lie less where they come in the bucket.
    I first_rows[band_threads], shifts[band_threads];
    unsigned ticket;
};

static_assert(sizeof(bucket_memory<std::int64_t>) + sizeof(std::int64_t) * warp_size <= band_shared_bytes);

/// Orders the `count` runs of a bucket by segment, which is the order of their entries in the input.
template <class I>
__device__ void line_up(const band<I>& b, int count, run mine, int base, bucket_memory<I>& memory) {
    const int t = static_cast<int>(threadIdx.x);
    int start = 0;
    if (t < count) {
        const I first_row = b.first_rows[mine.segment];
#pragma unroll 8
        for (int other = 0; other < count; ++other) {
            const run r = memory.runs[other];
            if (r.segment < mine.segment) start += r.count;
        }
        memory.first_rows[t] = first_row + base;
        memory.shifts[t] = static_cast<I>(mine.segment) * segment + mine.first - start;
    }
    // Each thread marks its own run, four entries at a time where it can.
    const int end = start + mine.count;
    for (; start < end && start % 4 != 0; ++start) memory.owners[start] = t;
    for (; start + 4 <= end; start += 4) reinterpret_cast<unsigned*>(memory.owners)[start / 4] = t * 0x01010101U;
    for (; start < end; ++start) memory.owners[start] = t;
    __syncthreads();
}

/// Brings the bucket's `count` entries to shared memory, and leaves their columns in `keys`.
template <class I>
__device__ void fetch_entries(const band<I>& b, int count, core::cargo values, bucket_memory<I>& memory,
                              unsigned (&keys)[items]) {
    I sources[items];
    unsigned owners[items];
#pragma unroll
    for (int i = 0; i < items; ++i) {
        const int e = min(tile_entry(i), count - 1);
        owners[i] = memory.owners[e];
        sources[i] = memory.shifts[owners[i]] + e;
        keys[i] = b.records[sources[i]];
    }
#pragma unroll
    for (int i = 0; i < items; ++i) {
        memory.rows[tile_entry(i)] = owners[i] << record::row_bits | record::row(keys[i]);
        sources[i] = (sources[i] & -segment) | record::place(keys[i]);
        keys[i] = (tile_entry(i) < count ? record::column(keys[i]) : b.width - 1) << 16;
    }
    with_carrier(values, [&]<class Carrier>(Carrier c) {
        auto* staged = reinterpret_cast<typename Carrier::word*>(&memory + 1);
#pragma unroll
        for (int i = 0; i < items; ++i) c.fetch(staged + tile_entry(i) * c.words, sources[i], true);
    });
}

/// A thread block collects a bucket's runs, sorts them by column, and writes that stretch of the result.
template <class I>
__global__ void TRIVET_LAUNCH_BOUNDS(band_threads, 3) collect(core::transposition<I> job, band<I> b) {
    follow_previous_kernel();
    if (*b.taken != route::banded) return;
    auto& memory = *dynamic_shared<bucket_memory<I>>();
    const int t = static_cast<int>(threadIdx.x);
    if (thread_index() == 0) job.offsets[job.a.cols] = job.a.nnz + job.base;
    I origin = 0;
    for (std::int64_t bucket = blockIdx.x, summed = 0; bucket < b.buckets; summed = bucket, bucket = memory.ticket) {
        const unsigned long long tally = b.tallies[bucket];
        const run listed = b.runs[bucket * band_threads + t];
        const unsigned next = t == 0 ? gridDim.x + atomicAdd(b.tickets, 1U) : 0;
        I skipped = 0;
        for (std::int64_t other = summed + t; other < bucket; other += band_threads)
            skipped += static_cast<int>(b.tallies[other]);
        const auto count = static_cast<int>(tally), run_count = static_cast<int>(tally >> 32);
        const run mine = t < run_count ? listed : run{};
        memory.runs[t] = mine;
        origin += sum_over_block(skipped).total;
        if (t == 0) memory.ticket = next;
        line_up(b, run_count, mine, job.base, memory);

        unsigned keys[items];
        if (warp_has_entries(count)) fetch_entries(b, count, job.values, memory, keys);
        __syncthreads();
        int starts[digits_each];
        if (b.width <= 1 << 7)
            rank_tile<7>(count, b.width, keys, starts);
        else
            rank_tile<most_width_bits>(count, b.width, keys, starts);
#pragma unroll
        for (int q = 0; q < digits_each; ++q)
            if (const int c = digits_each * t + q; c < b.width && bucket * b.width + c < job.a.cols)
                job.offsets[bucket * b.width + c] = origin + starts[q] + job.base;
        __syncthreads();
        if (warp_has_entries(count)) {
#pragma unroll
            for (int i = 0; i < items; ++i) memory.order[keys[i] & 0xffff] = tile_entry(i);
        }
        finish_copies();
        __syncthreads();

        I* indices = job.indices + origin;
#pragma unroll 4
        for (int p = t; p < count; p += band_threads) {
            const unsigned row = memory.rows[memory.order[p]];
            indices[p] = memory.first_rows[row >> record::row_bits] + row % (1 << record::row_bits);
        }
        with_carrier(job.values, [&]<class Carrier>(Carrier c) {
            const auto* staged = reinterpret_cast<const typename Carrier::word*>(&memory + 1);
            auto* to = c.to + std::int64_t{origin} * c.words;
#pragma unroll 4
            for (unsigned w = t; w < static_cast<unsigned>(count) * c.words; w += band_threads)
                to[w] = staged[memory.order[w / c.words] * c.words + w % c.words];
        });
    }
}

}  // namespace trivet::gpu::transposing
