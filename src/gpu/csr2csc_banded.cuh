// The path of csr2csc.cu for matrices whose neighbouring entries fall into few buckets of columns.
#pragma once

#include <limits>

#include "core/divider.hpp"
#include "gpu/csr2csc_tile.cuh"

namespace trivet::gpu::transposing {

/// What an entry needs beside its segment, in 32 bits: its row after the segment's first, its place in the segment, and
/// its column in its bucket, which its rank there later replaces.
struct record {
    static constexpr int most_rows = 1 << 11;
    unsigned bits;

    __device__ static record of(unsigned row, unsigned place, unsigned column) {
        return {row << 21 | place << 13 | column};
    }
    __device__ unsigned row() const { return bits >> 21; }
    __device__ unsigned place() const { return bits >> 13 & (segment - 1); }
    __device__ unsigned key() const { return bits & 0x1fff; }
    __device__ void set_key(unsigned key) { bits = (bits & ~0x1fffU) | key; }
};

/// The records of one segment for one bucket.
struct alignas(8) run {
    unsigned segment;
    std::uint16_t first, count;
};

template <class I>
struct band {
    int width;
    core::divider by_width;
    std::int64_t segments, buckets;
    int most_runs;
    const I* first_rows;
    /// Set once the matrix proves unfit for this path.
    int* scattered;
    /// For each bucket, its runs in the high half and its entries in the low.
    unsigned long long* tallies;
    run* runs;
    record* records;
};

/// Returns false if the segment has too many rows or buckets, or overfills a bucket.
template <class I>
__device__ bool survey_segment(const core::pattern<I>& a, const band<I>& b, std::int64_t s, record* staged) {
    constexpr int each = segment / warp_size;
    constexpr unsigned done = ~0U;
    const I origin = s * segment, first_row = b.first_rows[s], last_row = b.first_rows[s + 1];
    const auto count = static_cast<int>(min(std::int64_t{segment}, a.nnz - origin));
    const auto entry = [](int i) { return i * warp_size + lane_index(); };
    I columns[each];
#pragma unroll
    for (int i = 0; i < each; ++i) columns[i] = a.indices[origin + min(entry(i), count - 1)] - a.base;
    if (*static_cast<const volatile int*>(b.scattered) || last_row - first_row >= record::most_rows) return false;
    int rows[each];
    find_rows(
        a.offsets + first_row, 0, static_cast<int>(last_row - first_row),
        [&](int i) { return origin + min(entry(i), count - 1) + a.base; }, rows);

    unsigned buckets[each], least = done;
    record records[each];
#pragma unroll
    for (int i = 0; i < each; ++i) {
        const I bucket = b.by_width(columns[i]);
        records[i] = record::of(rows[i], entry(i), columns[i] - bucket * b.width);
        buckets[i] = entry(i) < count ? bucket : done;
        least = min(least, buckets[i]);
    }
    // Bucket by bucket, ascending; lane n keeps the run of the n-th.
    run mine{static_cast<unsigned>(s), 0, 0};
    unsigned my_bucket = 0;
    __syncwarp();
    for (int n = 0, placed = 0; placed < count; ++n) {
        if (n == warp_size) return false;
        const unsigned bucket = __reduce_min_sync(full_warp, least);
        const int first = placed;
        least = done;
#pragma unroll
        for (int i = 0; i < each; ++i) {
            const bool inside = buckets[i] == bucket;
            const unsigned lanes = __ballot_sync(full_warp, inside);
            if (inside) staged[placed + __popc(lanes & lanes_below())] = records[i], buckets[i] = done;
            placed += __popc(lanes);
            least = min(least, buckets[i]);
        }
        if (lane_index() == n) my_bucket = bucket, mine.first = first, mine.count = placed - first;
    }
    const unsigned long long before = mine.count > 0 ? atomicAdd(&b.tallies[my_bucket], 1ULL << 32 | mine.count) : 0;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < each; ++i)
        if (entry(i) < count) b.records[origin + entry(i)] = staged[entry(i)];
    const bool fits =
        static_cast<int>(before >> 32) < b.most_runs && static_cast<int>(before) + mine.count <= b.most_runs * items;
    if (fits && mine.count > 0) b.runs[std::int64_t{my_bucket} * b.most_runs + (before >> 32)] = mine;
    return __all_sync(full_warp, fits);
}

constexpr int survey_threads = 256;

/// Groups the records of each segment by bucket, and tells each bucket where its runs are.
template <class I>
__global__ void __launch_bounds__(survey_threads, 5) survey(core::pattern<I> a, band<I> b) {
    __shared__ record staged[survey_threads / warp_size][segment];
    for (std::int64_t s = thread_index() / warp_size; s < b.segments; s += gridDim.x * (survey_threads / warp_size))
        if (!survey_segment(a, b, s, staged[warp_index()])) {
            if (lane_index() == 0) *b.scattered = 1;
            return;
        }
}

template <int Threads, class I>
struct bucket_memory {
    std::uint64_t of_tile[tile<Threads>::shared_bytes / 8];
    /// The run of each of the bucket's entries.
    std::uint16_t owners[tile<Threads>::capacity];
    run runs[Threads];
    /// For each run: its first row, and where its records lie less where they come in the bucket.
    I first_rows[Threads], shifts[Threads];
};

/// Orders the `count` runs of a bucket by segment, which is the order of their entries in the input.
template <int Threads, class I>
__device__ void line_up(const band<I>& b, int count, run mine, bucket_memory<Threads, I>& memory) {
    const int t = static_cast<int>(threadIdx.x);
    int start = 0;
    if (t < count) {
        const I first_row = b.first_rows[mine.segment];
#pragma unroll 4
        for (int other = 0; other < count; ++other) {
            const run r = memory.runs[other];
            start += r.segment < mine.segment ? r.count : 0;
        }
        memory.first_rows[t] = first_row;
        memory.shifts[t] = static_cast<I>(mine.segment) * segment + mine.first - start;
    }
    __syncthreads();
    for (int r = warp_index(); r < count; r += Threads / warp_size) {
        const run other = memory.runs[r];
        const auto first = static_cast<int>(static_cast<I>(other.segment) * segment + other.first - memory.shifts[r]);
        for (int e = lane_index(); e < other.count; e += warp_size) memory.owners[first + e] = r;
    }
    __syncthreads();
}

/// A thread block collects a bucket's runs, sorts them by column, and writes that stretch of the result.
template <int Threads, class I>
__global__ void __launch_bounds__(Threads, 1024 / Threads)
    collect(core::transposition<I> job, band<I> b, cargo_words values, int knobs) {
    if (*b.scattered) return;
    auto& memory = *dynamic_shared<bucket_memory<Threads, I>>();
    const int t = static_cast<int>(threadIdx.x);
    if (thread_index() == 0) job.offsets[job.a.cols] = job.a.nnz + job.base;
    I origin = 0;
    for (std::int64_t bucket = blockIdx.x, summed = 0; bucket < b.buckets; summed = bucket, bucket += gridDim.x) {
        const unsigned long long tally = b.tallies[bucket];
        int skipped = 0;
        for (std::int64_t other = summed + t; other < bucket; other += Threads)
            skipped += static_cast<int>(b.tallies[other]);
        const auto run_count = static_cast<int>(tally >> 32);
        const run mine = t < run_count ? b.runs[bucket * Threads + t] : run{};
        memory.runs[t] = mine;
        origin += sum_over_block(skipped).total;
        line_up(b, run_count, mine, memory);

        const tile<Threads> entries(static_cast<int>(tally));
        record records[items];
        const auto slot = [&](int i) { return memory.shifts[memory.owners[entries.entry(i)]] + entries.entry(i); };
        const auto source = [&](int i) { return static_cast<I>((slot(i) & -segment) | records[i].place()); };
#pragma unroll
        for (int i = 0; i < items; ++i) records[i] = entries.has(i) ? b.records[slot(i)] : record{};
        if (knobs & 1) {
#pragma unroll
            for (int i = 0; i < items; ++i)
                if (entries.has(i)) prefetch(values, source(i));
        }

        unsigned ranks[items];
        int starts[digits_each];
        entries.rank(
            b.width, [&](int i) { return records[i].key(); }, ranks, starts);
#pragma unroll
        for (int i = 0; i < items; ++i)
            if (entries.has(i)) records[i].set_key(ranks[i]);
#pragma unroll
        for (int q = 0; q < digits_each; ++q)
            if (const int c = digits_each * t + q; c < b.width && bucket * b.width + c < job.a.cols)
                job.offsets[bucket * b.width + c] = origin + starts[q] + job.base;

        const auto rank = [&](int i) { return records[i].key(); };
        entries.template move<I>(
            rank, [&](int i) { return memory.first_rows[memory.owners[entries.entry(i)]] + records[i].row(); },
            [&](int place, I row) { job.indices[origin + place] = row + job.base; });
        entries.move(values, rank, source, [&](int place) { return origin + place; });
    }
}

}  // namespace trivet::gpu::transposing
