// CSR to CSC. Three paths are queued. Each finds out on the device whether it suits, and the kernels of the others
// return at once.
// Mirror:  for a symmetric pattern with ascending rows. Each entry looks its mirror up, in one launch.
// Banded:  a survey groups each segment of entries by bucket of columns, as 4-byte records. A thread block then
//          collects one bucket, sorts it in shared memory and writes it. Indices and values are read once and written
//          once, and so are the records. This needs segments that touch few buckets, and buckets that fit a tile.
// Radix:   otherwise, a pass for each 10 or 11 bits of the column. Its cost does not depend on how entries are
//          distributed.
// Both sorts are stable, and no kernel waits for another block.
#include "gpu/convert/csr2csc.hpp"
#include "gpu/convert/csr2csc_banded.cuh"
#include "gpu/convert/csr2csc_mirror.cuh"
#include "gpu/convert/csr2csc_radix.cuh"
#include "runtime/instantiate.hpp"
#include "trivet/buffer.hpp"

namespace trivet::gpu {
namespace {

using namespace transposing;

/// Enough blocks for `work`, but no more than can be resident: the path that is not taken then costs next to nothing.
launch_shape resident(std::int64_t work, int on_each, int threads, std::size_t shared_bytes = 0) {
    return {.blocks = work, .threads = threads, .shared_bytes = shared_bytes, .overlaps = true, .on_each = on_each};
}

struct scratch {
    buffer<std::byte> memory;

    template <class T>
    T* at(std::int64_t offset) {
        return reinterpret_cast<T*>(memory.data() + offset);
    }
};

template <class I>
void prepare(const backend& gpu, core::pattern<I> a, const sizes& plan, route first, scratch& room) {
    I* first_rows = room.at<I>(plan.first_rows);
    auto* taken = room.at<route>(plan.taken);
    auto* tickets = room.at<unsigned>(plan.tickets);
    auto* tallies = room.at<unsigned long long>(plan.tallies);
    const std::int64_t segments = plan.segments, buckets = plan.buckets;
    for_each(gpu, std::max(segments + 1, buckets), [=] __device__(std::int64_t t) {
        if (t == 0) *taken = first, *tickets = 0;
        if (t < buckets) tallies[t] = 0;
        const std::int64_t k = min(t * segment, a.nnz - 1);
        if (t <= segments)
            first_rows[t] = core::first_not(I{0}, static_cast<I>(a.rows), [&](I row) { return a.end(row) <= k; });
    });
}

template <class I>
void queue_mirror(const backend& gpu, const core::transposition<I>& job, const sizes& plan, route otherwise,
                  scratch& room) {
    // L2 must hold the rows on both sides, and holds a line twice if both halves of the GPU read it.
    const double bytes = static_cast<double>(job.a.nnz) * (sizeof(I) + job.values.bytes),
                 rows = static_cast<double>(job.a.rows);
    const double share = 0.5 * gpu.limits().l2_bytes / bytes;
    const mirroring<I> m{job, room.at<I>(plan.first_rows), room.at<route>(plan.taken), otherwise,
                         static_cast<I>(share >= 1 ? rows : rows * share / 2)};
    launch(gpu, mirror<I>,
           resident(core::ceil_div(job.a.nnz, mirror_items * mirror_threads), mirror_blocks, mirror_threads), m);
}

template <class I>
void queue_banded(const backend& gpu, const core::transposition<I>& job, const sizes& plan, scratch& room) {
    const band<I> b{plan.width,
                    plan.capacity,
                    core::divider(plan.width),
                    plan.segments,
                    plan.buckets,
                    room.at<I>(plan.first_rows),
                    room.at<route>(plan.taken),
                    room.at<unsigned>(plan.tickets),
                    room.at<unsigned long long>(plan.tallies),
                    room.at<run>(plan.runs),
                    room.at<unsigned>(plan.records)};
    launch(gpu, survey<I>, resident(core::ceil_div(plan.segments, survey_warps), 4, survey_threads), job.a, b);
    launch(gpu, collect<I>,
           resident(plan.buckets, 3, band_threads, sizeof(bucket_memory<I>) + plan.capacity * job.values.bytes), job,
           b);
}

template <class I, int Tile>
void queue_radix(const backend& gpu, const core::transposition<I>& job, const sizes& plan, scratch& room) {
    pass<I, Tile> p{};
    p.taken = room.at<route>(plan.taken);
    p.tickets = room.at<unsigned>(plan.tickets);
    p.nnz = job.a.nnz, p.tiles = plan.tiles, p.bits = plan.digit_bits, p.base = job.a.base;
    p.keys = job.a.indices;
    p.values = job.values;
    p.rider_shift = plan.rider_shift;
    p.row_mask = -1;
    p.counts = room.at<I>(plan.counts);
    p.totals = room.at<I>(plan.totals);
    for (int left = plan.passes - 1;; --left) {
        // Passes write in turn to the scratch and to the output, so that the last writes to the output.
        const int side = left % 2;
        p.keys_out = plan.passes > 2 ? room.at<I>(plan.keys[side]) : nullptr;
        p.digits_out = plan.passes == 2 && side && !p.rider_shift ? room.at<std::uint16_t>(plan.keys[side]) : nullptr;
        p.rows_out = side ? room.at<I>(plan.rows) : job.indices;
        p.row_base = left == 0 ? job.base : 0;
        p.values.to = side ? room.at<std::byte>(plan.values) : job.values.to;
        launch(gpu, count_tiles<I, Tile>, resident(plan.tiles, 3, radix_threads), p);
        launch(gpu, scan_tiles<I, Tile>, {(1 << p.bits) / scan_digits, scan_digits * scan_parts, 0, true}, p);
        launch(gpu, scatter<I, Tile>,
               resident(plan.tiles, 1024 / radix_threads, radix_threads, sizeof(scatter_memory<I, Tile>)), p, job.a,
               room.at<I>(plan.first_rows));
        if (left == 0) break;
        p.keys = p.keys_out, p.digits = p.digits_out, p.rows = p.rows_out, p.values.from = p.values.to;
        p.shift += p.bits;
        p.totals += 1 << p.bits;
        if (p.rider_shift)
            p.keys = p.rows, p.base = 0, p.shift = p.rider_shift, p.row_mask = (std::uint64_t{1} << p.shift) - 1;
    }
    if (plan.passes > 2)
        launch(gpu, offsets_from_keys<I>, resident(job.a.cols / 512 + 1, 4, 512), p.taken, p.keys_out, job);
    else
        launch(gpu, offsets_from_counts<I, Tile>, resident(plan.passes == 2 ? 1 << p.bits : 1, 2, radix_threads), p,
               plan.passes == 2 ? room.at<I>(plan.totals) : nullptr, job);
}

constexpr int gather_threads = 256, gather_items = 4;

/// A value is 2^shift words.
template <class Source, class Word>
__global__ void gather(const Source* __restrict__ sources, std::int64_t words, int shift, const Word* __restrict__ from,
                       Word* __restrict__ to) {
    const std::int64_t first = std::int64_t{blockIdx.x} * (gather_threads * gather_items) + threadIdx.x;
    Word loaded[gather_items];
#pragma unroll
    for (int i = 0; i < gather_items; ++i) {
        const std::int64_t w = min(first + i * gather_threads, words - 1);
        loaded[i] = from[static_cast<std::int64_t>(__ldcs(sources + (w >> shift))) << shift | (w & ((1 << shift) - 1))];
    }
#pragma unroll
    for (int i = 0; i < gather_items; ++i)
        if (first + i * gather_threads < words) __stcs(to + first + i * gather_threads, loaded[i]);
}

template <class Source>
void gather_with(const backend& gpu, const Source* sources, std::int64_t count, core::cargo values) {
    const auto with = [&]<class Word>(Word /*type*/) {
        const int shift = std::countr_zero(values.bytes / sizeof(Word));
        launch(gpu, gather<Source, Word>,
               {core::ceil_div(count << shift, gather_threads * gather_items), gather_threads}, sources, count << shift,
               shift, reinterpret_cast<const Word*>(values.from), reinterpret_cast<Word*>(values.to));
    };
    // The widest word that divides a value and both addresses.
    switch (1 << std::countr_zero(reinterpret_cast<std::uintptr_t>(values.from) |
                                  reinterpret_cast<std::uintptr_t>(values.to) | values.bytes)) {
        case 16:
            return with(uint4{});
        case 8:
            return with(std::uint64_t{});
        case 4:
            return with(std::uint32_t{});
        default:
            return with(std::uint8_t{});
    }
}

}  // namespace

template <class I>
void csr2csc(const backend& gpu, const core::transposition<I>& job) {
    if (job.a.nnz == 0)
        return for_each(gpu, job.a.cols + 1, [=] __device__(std::int64_t j) { job.offsets[j] = job.base; });
    const sizes plan(job.a.rows, job.a.cols, job.a.nnz, sizeof(I), job.values.bytes, gpu.limits().shared_bytes);
    scratch room{buffer<std::byte>(gpu, plan.bytes)};
    const route sorting = plan.buckets > 0 ? route::banded : route::radix;
    const bool square = job.a.rows == job.a.cols;
    prepare(gpu, job.a, plan, square ? route::mirror : sorting, room);
    if (square) queue_mirror(gpu, job, plan, sorting, room);
    if (plan.buckets > 0) queue_banded(gpu, job, plan, room);
    if (plan.tile == full_tile)
        queue_radix<I, full_tile>(gpu, job, plan, room);
    else
        queue_radix<I, half_tile>(gpu, job, plan, room);
}

void permute(const backend& gpu, const std::byte* sources, std::int64_t count, core::cargo values) {
    if (core::position_bytes(count) == 4)
        gather_with(gpu, reinterpret_cast<const std::uint32_t*>(sources), count, values);
    else
        gather_with(gpu, reinterpret_cast<const std::uint64_t*>(sources), count, values);
}

#define INSTANTIATE(I) template void csr2csc(const backend&, const core::transposition<I>&);
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
