// Forward substitution on a schedule, in one launch.
// Method:   a block solves a tile, step by step, and its warps take the slices in turn. A warp loads its slice and adds
//           up the unknowns of other tiles while the steps before it run. What is left between two steps is a wake-up,
//           one read of shared memory, the sum and one write.
// Progress: tiles are drawn from a counter in dependency order, so a warp waits only on warps that have started.
// Traffic:  sizeof(V) + 4 bytes an entry; a row number, a reciprocal, b and x a row; and the exports.
// Rounding: the schedule fixes the order of every sum.
#include "gpu/trsv.hpp"

#include <algorithm>

#include "core/instantiate.hpp"
#include "gpu/handoff.cuh"
#include "gpu/knob.hpp"
#include "gpu/prefetch.cuh"

namespace trivet::gpu {
namespace {

using std::int64_t;
using std::uint32_t;

template <class V>
struct tile_job {
    const slice* slices;
    const std::int32_t* tile_offsets;
    const std::int32_t* codes;
    const uint32_t* slot_rows;
    int64_t entries, export_count;
    int slice_count, slots, ring;
    uint32_t tiles, columns;
    core::coefficients_view<V> m;
    core::trsv_operands<V> io;
    awaited<V>* exports;  ///< a set for each column, or two sets if `alternates`
    uint32_t* ticket;     ///< null if no tile waits for another
    bool alternates, small;
    int ahead, crowd, nap;
};

/// A small plan is latency all through: asking for all of it at once saves a trip to memory for each indirection.
template <class V>
__device__ void prefetch_plan(const tile_job<V>& job) {
    for (int64_t line = thread_index(); line * (cache_line_bytes / int{sizeof(V)}) < job.entries + job.slots;
         line += int64_t{gridDim.x} * blockDim.x) {
        prefetch_line(job.slices, 0, job.slice_count, line);
        prefetch_line(job.tile_offsets, 0, job.tiles + 1, line);
        prefetch_line(job.codes, 0, job.entries, line);
        prefetch_line(job.m.entries, 0, job.entries, line);
        prefetch_line(job.slot_rows, 0, job.slots, line);
        if (job.m.reciprocals) prefetch_line(job.m.reciprocals, 0, job.slots, line);
    }
}

template <class V>
__device__ V shuffle_down(V value, int by) {
    if constexpr (core::is_complex<V>)
        return {__shfl_down_sync(full_warp, value.re, by), __shfl_down_sync(full_warp, value.im, by)};
    else
        return __shfl_down_sync(full_warp, value, by);
}

template <class V>
__global__ void __launch_bounds__(1024) solve_tiles(const tile_job<V> job) {
    constexpr int per_lane = slice::lane_entries;
    __shared__ step_gates<slice::most_in_step> gates;
    __shared__ uint32_t drawn;
    V* ring = dynamic_shared<V>();  // and one more cell, a zero for the entries that need nothing from it
    const int lane = lane_index(), warps = static_cast<int>(blockDim.x) / warp_size;
    const unsigned lanes_before = (1U << lane) - 1;

    if (threadIdx.x == 0) {
        // The counter runs through the grid twice before it wraps, and so tells odd solves from even ones.
        drawn = job.ticket ? atomicInc(job.ticket, 2 * gridDim.x - 1) : blockIdx.x;
        ring[job.ring] = 0;
    }
    if (job.small) prefetch_plan(job);
    gates.reset();
    const V alpha = job.io.alpha.get();
    __syncthreads();

    const uint32_t odd = drawn >= gridDim.x, ticket = drawn - odd * gridDim.x;
    const uint32_t tile = ticket / job.columns, column = ticket % job.columns;
    awaited<V>* exports = job.exports + (column + odd) * job.export_count;
    const int64_t to_other_set = odd ? -job.export_count : job.export_count;
    const V* b = &job.io.b(0, column);
    V* x = &job.io.x(0, column);

    const int end = job.tiles == 1 ? job.slice_count : job.tile_offsets[tile + 1];
    int at = (job.tiles == 1 ? 0 : job.tile_offsets[tile]) + static_cast<int>(threadIdx.x) / warp_size;
    for (; at < end; at += warps) {
        const slice s = job.slices[at];
        if (at + warps < end) prefetch_to_l1(job.slices + at + warps);

        const bool head = (s.heads >> lane & 1) != 0;
        const uint32_t slot = s.first_slot + __popc(s.heads & lanes_before);
        const uint32_t tag = head ? job.slot_rows[slot] : core::row_bits;
        const V inverse = head ? job.m.reciprocal(slot) : V{1};
        int code[per_lane];
        V a[per_lane];
        const std::int32_t* codes = job.codes + s.first_entry;
        const V* entries = job.m.entries + s.first_entry;
        int taken = 0;
#pragma unroll
        for (int k = 0; k < per_lane; ++k) {
            const unsigned holders = k == 0 ? static_cast<unsigned>((1ULL << s.lanes) - 1) : s.holds[k ? k - 1 : 0];
            const int place = taken + __popc(holders & lanes_before);
            const bool holds = (holders >> lane & 1) != 0;
            code[k] = holds ? codes[place] : ~job.ring;
            a[k] = holds ? entries[place] : V{0};
            taken += __popc(holders);
        }
        if (job.ahead > 0) {
            const int64_t first = s.first_entry + 96 * job.ahead, stop = min(first + taken, job.entries);
            prefetch_line(job.codes, first, stop, lane);
            prefetch_line(job.m.entries, first, stop, lane);
            if (head && int(slot) + 32 * job.ahead < job.slots && slot % 16 == 0) {
                prefetch_to_l2(job.slot_rows + slot + 32 * job.ahead);
                if (job.m.reciprocals) prefetch_to_l2(job.m.reciprocals + slot + 32 * job.ahead);
            }
        }

        const uint32_t row = tag & core::row_bits;
        const V given = row != core::row_bits ? b[row * job.io.b.row_stride] : V{0};
        awaited<V> far[per_lane];
        bool pending = false;
#pragma unroll
        for (int k = 0; k < per_lane; ++k) far[k] = code[k] >= 0 ? poll(exports + code[k]) : awaited<V>{};
#pragma unroll
        for (int k = 0; k < per_lane; ++k) pending |= far[k].pending();
        while (const unsigned waiting = __ballot_sync(full_warp, pending)) {
            if (__popc(waiting) > job.crowd) {
                int latest = 0;
#pragma unroll
                for (int k = 0; k < per_lane; ++k) latest = far[k].pending() ? max(latest, code[k]) : latest;
                latest = __reduce_max_sync(full_warp, latest);
                while (__any_sync(full_warp, poll(exports + latest).pending())) {
                }
            }
            if (job.nap) __nanosleep(job.nap);
            pending = false;
#pragma unroll
            for (int k = 0; k < per_lane; ++k)
                if (far[k].pending()) far[k] = poll(exports + code[k]);
#pragma unroll
            for (int k = 0; k < per_lane; ++k) pending |= far[k].pending();
        }
        V sum = row != core::row_bits ? alpha * given : V{0};
        const V* near[per_lane];
#pragma unroll
        for (int k = 0; k < per_lane; ++k) {
            if (code[k] >= 0) sum -= a[k] * far[k].value(), a[k] = 0;
            near[k] = ring + (code[k] >= 0 ? job.ring : ~code[k]);
        }
        const unsigned later_heads = s.heads >> lane >> 1;
        const int reach = later_heads ? __ffs(later_heads) : warp_size - lane;
        const unsigned exporters = __ballot_sync(full_warp, (tag & exported_bit) != 0);
        awaited<V>* mine = exports + s.first_export + __popc(exporters & lanes_before);
        V* kept = ring + (slot & (job.ring - 1));
        const int width = 1 << s.widest;

        gates.await(s.step - 1);
        sum = (sum - a[0] * *near[0] - a[1] * *near[1]) - (a[2] * *near[2] + a[3] * *near[3]);
        for (int by = 1; by < width; by *= 2) {
            const V other = shuffle_down(sum, by);
            if (by < reach) sum += other;
        }
        const V result = job.m.divide(sum, inverse, slot);
        if (head) *kept = result;
        gates.arrive(s.step, s.arrivals);

        if (tag & exported_bit) {
            publish(mine, awaited<V>::of(result));
            if (job.alternates) mine[to_other_set] = awaited<V>::absent();
        }
        if (row != core::row_bits) x[row * job.io.x.row_stride] = result;
    }
}

constexpr int gathers_per_thread = 4;

template <class V, class I>
__global__ void gather_values(const core::value_gather<V, I> gather) {
    // A block's entries and slots lie at the same fraction of their arrays, so the diagonal finds its lines in cache.
    const int64_t block = blockIdx.x, first = block * blockDim.x * gathers_per_thread + threadIdx.x;
    V values[gathers_per_thread];
#pragma unroll
    for (int u = 0; u < gathers_per_thread; ++u)
        if (const int64_t k = first + u * blockDim.x; k < gather.entry_count)
            values[u] = gather.entry(gather.sources[k]);
    const int64_t share = core::ceil_div(gather.diagonal_count, gridDim.x);
    for (int64_t slot = block * share + threadIdx.x; slot < min((block + 1) * share, gather.diagonal_count);
         slot += blockDim.x)
        if (const uint32_t row = gather.take_diagonal(slot); row != core::no_zero_pivot)
            atomicMin(gather.to.zero_pivot, row);
#pragma unroll
    for (int u = 0; u < gathers_per_thread; ++u)
        if (const int64_t k = first + u * blockDim.x; k < gather.entry_count) gather.to.entries[k] = values[u];
}

}  // namespace

template <class V, class I>
void take_values(const backend& gpu, const core::value_gather<V, I>& gather) {
    gpu.fill_bytes(gather.to.zero_pivot, 0xff, sizeof(uint32_t));
    const int64_t longer = std::max(gather.entry_count, gather.diagonal_count);
    launch(gpu, gather_values<V, I>, threads_for(core::ceil_div(longer, gathers_per_thread)), gather);
}

template <class V>
void trsv_solve(const backend& gpu, trsv_schedule& s, core::coefficients_view<V> m, const core::trsv_operands<V>& io) {
    const int64_t tiles = s.tile_offsets.size() - 1, exports = s.shape.exports;
    tile_job<V> job{.slices = s.slices.data(),
                    .tile_offsets = s.tile_offsets.data(),
                    .codes = s.codes.data(),
                    .slot_rows = s.slot_rows.data(),
                    .entries = s.codes.size(),
                    .export_count = exports,
                    .slice_count = static_cast<int>(s.slices.size()),
                    .slots = static_cast<int>(s.slot_rows.size()),
                    .ring = s.shape.ring,
                    .tiles = static_cast<uint32_t>(tiles),
                    .columns = 1,
                    .m = m,
                    .io = io,
                    .exports = reinterpret_cast<awaited<V>*>(s.exports.data()),
                    .ticket = s.ticket.data(),
                    .alternates = true,
                    .small = s.codes.size() + s.slot_rows.size() < knob("SMALL", 1 << 20),
                    .ahead = knob("AHEAD", 0),
                    .crowd = knob("CROWD", 32),
                    .nap = knob("NAP", 0)};
    const std::size_t shared_bytes = (s.shape.ring + 1) * sizeof(V);
    if (io.columns == 1)
        return launch(gpu, solve_tiles<V>, {tiles, knob("THREADS", s.shape.threads), shared_bytes}, job);

    // Each column has blocks and exports of its own. The columns of a tile run together, and share its entries in L2.
    constexpr int64_t most_exports = int64_t{1} << 26, most_blocks = int64_t{1} << 30;
    const int64_t batch =
        std::min({io.columns, std::max<int64_t>(most_exports / (exports + 1), 4), core::ceil_div(most_blocks, tiles)});
    buffer<awaited<V>> scratch(gpu, exports > 0 ? batch * exports + 1 : 0);
    job.exports = scratch.data();
    job.ticket = exports > 0 ? reinterpret_cast<uint32_t*>(scratch.end() - 1) : nullptr;
    job.alternates = false;
    for (int64_t first = 0; first < io.columns; first += batch) {
        job.io = io.some_columns(first, std::min(batch, io.columns - first));
        job.columns = static_cast<uint32_t>(job.io.columns);
        gpu.fill_bytes(job.exports, not_yet_byte, job.columns * exports * sizeof(V));
        if (job.ticket) gpu.fill_bytes(job.ticket, 0, sizeof(uint32_t));
        launch(gpu, solve_tiles<V>, {tiles * job.columns, knob("THREADS", s.shape.threads), shared_bytes}, job);
    }
}

#define INSTANTIATE_GATHER(T, I) \
    template void take_values(const backend&, const core::value_gather<core::native<T>, I>&);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE_GATHER)

#define INSTANTIATE(T)                                                                                 \
    template void trsv_solve(const backend&, trsv_schedule&, core::coefficients_view<core::native<T>>, \
                             const core::trsv_operands<core::native<T>>&);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
