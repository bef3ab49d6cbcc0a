// Forward substitution on a schedule, in one launch.
// Method:   a block solves a tile, step by step, and its warps take the slices in turn. A warp loads its slice and adds
//           up the unknowns of other tiles while the steps before it run. What is left between two steps is a wake-up,
//           one read of shared memory, the sum and one write. A busy tile is bound by the instructions of a slice,
//           which is why slots have a fixed size and why the block's addresses are worked out once.
// Progress: tiles are drawn from a counter in dependency order, so a warp waits only on warps that have started.
// Traffic:  sizeof(V) + 4 bytes an entry; a row number and a reciprocal a slot; b and x; and the exports.
// Rounding: the schedule fixes the order of every sum.
#include "gpu/triangular/trsv.hpp"

#include <algorithm>

#include "gpu/triangular/handoff.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

using std::int64_t;
using std::uint32_t;
using gate = step_gate<slice::most_in_step>;

/// One row of the columns that a block solves together.
template <class V, int Columns>
struct unknown {
    V in[Columns];

    __device__ void subtract(V entry, const unknown& other) {
        for (int c = 0; c < Columns; ++c) in[c] -= entry * other.in[c];
    }
};

/// Columns that share a pass where there are many: they fill a 32-byte sector of an export, or half of one.
template <class V>
constexpr int shared_columns = sizeof(V) > 8 ? 2 : 4;

constexpr int most_threads(int columns) { return columns == 1 ? 1024 : 512; }

template <class V>
struct tile_job {
    const slice* slices;
    const std::int32_t* tile_offsets;
    const std::int32_t* codes;
    const uint32_t* slot_rows;
    int64_t export_count;
    int slice_count;
    uint32_t ring, tiles;
    uint32_t passes;  ///< the blocks for each tile, each with columns of its own
    core::coefficients_view<V> m;
    core::trsv_operands<V> io;
    void* exports;     ///< a set for each pass, or two sets if `alternates`
    uint32_t* ticket;  ///< null if no tile waits for another
    bool alternates;
};

/// What one thread works out for its block.
template <class V, int Columns>
struct tile_view {
    using cell = awaited<unknown<V, Columns>>;

    cell* exports;
    cell* exports_to_clear;
    const V* b;
    V* x;
    V alpha;
    int first, end;
    shared_place<gate::word> gates;
    shared_place<cell> cells;  ///< a zero, and then the ring

    __device__ static tile_view draw(const tile_job<V>& job, gate::word* gates) {
        // The counter runs through the grid twice before it wraps, and so tells odd solves from even ones.
        const uint32_t drawn = job.ticket ? atomicInc(job.ticket, 2 * gridDim.x - 1) : blockIdx.x;
        const uint32_t odd = drawn >= gridDim.x, ticket = drawn - odd * gridDim.x;
        const uint32_t tile = ticket / job.passes, pass = ticket % job.passes;
        *dynamic_shared<cell>() = {};
        return {static_cast<cell*>(job.exports) + (pass + odd) * job.export_count,
                static_cast<cell*>(job.exports) + (1 - odd) * job.export_count,
                &job.io.b(0, int64_t{pass} * Columns),
                &job.io.x(0, int64_t{pass} * Columns),
                job.io.alpha.get(),
                job.tiles == 1 ? 0 : job.tile_offsets[tile],
                job.tiles == 1 ? job.slice_count : job.tile_offsets[tile + 1],
                shared_place(gates),
                shared_place(dynamic_shared<cell>())};
    }
};

/// Waits for the exports that `codes` name, and subtracts their share of the lane's sum.
template <class U, class V, int Size>
__device__ void subtract_exports(U& sum, const awaited<U>* exports, const int (&codes)[Size],
                                 const V (&entries)[Size]) {
    constexpr int crowd = 8;
    awaited<U> unknowns[Size];
    const auto lanes_waiting = [&] {
        uint32_t signal = 0;
#pragma unroll
        for (int k = 0; k < Size; ++k) signal = max(signal, unknowns[k].signal());
        return __ballot_sync(full_warp, signal == ~0U);
    };
    const awaited<U>* before = exports - 1;
#pragma unroll
    for (int k = 0; k < Size; ++k) unknowns[k] = codes[k] < 0 ? poll(before - codes[k]) : awaited<U>{};
    while (const unsigned waiting = lanes_waiting()) {
        if (__popc(waiting) > crowd) {
            // Scattered polls by many lanes would hold up the warps that they wait for. Watch the latest export alone.
            int latest = 0;
#pragma unroll
            for (int k = 0; k < Size; ++k) latest = unknowns[k].pending() ? min(latest, codes[k]) : latest;
            latest = min_over_lanes(latest);
            while (__any_sync(full_warp, poll(before - latest).pending())) {
            }
        }
#pragma unroll
        for (int k = 0; k < Size; ++k)
            if (unknowns[k].pending()) unknowns[k] = poll(before - codes[k]);
    }
#pragma unroll
    for (int k = 0; k < Size; ++k) sum.subtract(entries[k], unknowns[k].value());
}

/// Leaves each row's sum in its first lane. Bit k of `ends` is set if a row ends k lanes on.
template <class V, int Columns>
__device__ void sum_over_rows(unknown<V, Columns>& sum, unsigned ends, int widest) {
#pragma unroll
    for (int by = 1; by < warp_size; by *= 2) {
        if (by >= widest) break;
        for (V& own : sum.in) {
            const V other = shuffle_down(own, by);
            if ((ends & ((1U << by) - 1)) == 0) own += other;
        }
    }
}

template <class V, int Size, int Columns>
__global__ void TRIVET_LAUNCH_BOUNDS(most_threads(Columns), 1) solve_tiles(const tile_job<V> job) {
    using U = unknown<V, Columns>;
    __shared__ gate::word gate_words[gate::count];
    __shared__ tile_view<V, Columns> tile;
    if (threadIdx.x == 0) tile = tile.draw(job, gate_words);
    gate::reset(gate_words);
    __syncthreads();

    const int lane = lane_index(), warps = static_cast<int>(blockDim.x) / warp_size, end = tile.end;
    int at = tile.first + static_cast<int>(threadIdx.x) / warp_size;
    if (at >= end) return;
    const auto gates = tile.gates;
    const auto cells = tile.cells;
    // Lanes past the slice's last slot repeat its loads, as a piece that nobody reads.
    const auto tag_in = [&](slice s) { return lane < s.slots() ? job.slot_rows[s.first_slot + lane] : piece_of_row; };
    slice next = job.slices[at];
    uint32_t next_tag = tag_in(next);

    for (; at < end; at += warps) {
        const slice s = next;
        const uint32_t tag = next_tag, row = tag & core::row_bits;
        const uint32_t slot = s.first_slot + min(lane, s.slots() - 1);
        const bool is_row = row < row_goes_on;
        next = job.slices[min(at + warps, end - 1)];

        int codes[Size], signs = 0;
        V entries[Size];
        const std::int32_t* own_codes = job.codes + entry_place(slot, 0, Size);
        const V* own_entries = job.m.entries + entry_place(slot, 0, Size);
#pragma unroll
        for (int k = 0; k < Size; ++k) codes[k] = own_codes[k * warp_size], entries[k] = own_entries[k * warp_size];
        const V inverse = job.m.reciprocal(slot);
        U given{}, sum{};
        for (int c = 0; c < Columns && is_row; ++c)
            given.in[c] = tile.b[row * job.io.b.row_stride + c * job.io.b.column_stride];
#pragma unroll
        for (int k = 0; k < Size; ++k) signs |= codes[k];
        const bool imports = __any_sync(full_warp, signs < 0);
        next_tag = tag_in(next);  // after the vote, so that waiting for `next` delays no load above
        if (imports) subtract_exports(sum, tile.exports, codes, entries);
        if (is_row) sum.subtract(-tile.alpha, given);

        shared_place<awaited<U>> near[Size];
#pragma unroll
        for (int k = 0; k < Size; ++k) near[k] = (cells + max(codes[k], 0)).pinned();
        const auto kept = (cells + 1 + (slot & (job.ring - 1))).pinned();
        const core::divisor<V> by = job.m.divisor_of(inverse, slot);
        const int widest = pinned(s.widest()), active = pinned(int{lane < s.slots()});
        const unsigned arrivals = pinned(s.arrivals());
        const unsigned heads = __ballot_sync(full_warp, tag != row_goes_on);
        const unsigned ends = pinned((heads >> 1 | 1U << (warp_size - 1)) >> lane);
        const gate before(gates, s.step - 1), own(gates, s.step);
        for (V& part : sum.in) part = pinned(part);

        before.await();
        U second{};  // a long slot has two chains of additions
#pragma unroll
        for (int k = 0; k < Size; ++k) (k < 4 ? sum : second).subtract(entries[k], near[k].load().value());
        for (int c = 0; c < Columns && Size > 4; ++c) sum.in[c] += second.in[c];
        sum_over_rows(sum, ends, widest);
        for (V& part : sum.in) part = core::scaled(part * by.inverse, by.scale);
        if (active) kept.store(awaited<U>::unchecked(sum));
        own.arrive(arrivals);

        const unsigned exporters = __ballot_sync(full_warp, tag & exported_bit);
        if (tag & exported_bit) {
            const uint32_t place = s.first_export + __popc(exporters & ((1U << lane) - 1));
            publish(tile.exports + place, awaited<U>::of(sum));
            if (Columns == 1 && job.alternates) tile.exports_to_clear[place] = awaited<U>::absent();
        }
        for (int c = 0; c < Columns && is_row; ++c)
            tile.x[row * job.io.x.row_stride + c * job.io.x.column_stride] = sum.in[c];
    }
}

template <class V, int Columns, std::size_t Choice = 0>
void launch_tiles(const backend& gpu, int slot_size, int threads, const tile_job<V>& job) {
    constexpr int size = slot_sizes[Choice];
    if constexpr (size < largest_slot(sizeof(V)))
        if (slot_size != size) return launch_tiles<V, Columns, Choice + 1>(gpu, slot_size, threads, job);
    launch(gpu, solve_tiles<V, size, Columns>,
           {int64_t{job.tiles} * job.passes, std::min(threads, most_threads(Columns)),
            (job.ring + 1) * sizeof(V) * Columns},
           job);
}

/// `io` has a multiple of `Columns`. The passes over a tile run together, and share its entries in L2.
template <class V, int Columns>
void solve_in_passes(const backend& gpu, const trsv_schedule& s, tile_job<V> job, const core::trsv_operands<V>& io) {
    using cell = awaited<unknown<V, Columns>>;
    if (io.columns == 0) return;
    // Enough passes at once to fill the GPU, and more while their exports stay in L2.
    const int64_t exports = s.shape.exports, set_bytes = exports * int64_t{sizeof(cell)} + 1;
    const int64_t to_fill = core::ceil_div(int64_t{8} * gpu.limits().multiprocessors, job.tiles);
    const int64_t batch =
        std::min({io.columns / Columns, std::max(to_fill, gpu.limits().l2_bytes / 2 / set_bytes), int64_t{1} << 16});
    // Many small tiles need only small blocks, of which more fit.
    const int threads = s.slices.size() < 8 * int64_t{job.tiles} ? std::min(s.shape.threads, 256) : s.shape.threads;

    buffer<cell> scratch(gpu, exports > 0 ? batch * exports + 1 : 0);
    job.exports = scratch.data();
    job.ticket = exports > 0 ? reinterpret_cast<uint32_t*>(scratch.end() - 1) : nullptr;
    job.alternates = false;
    for (int64_t first = 0; first < io.columns; first += batch * Columns) {
        job.io = io.some_columns(first, std::min(batch * Columns, io.columns - first));
        job.passes = static_cast<uint32_t>(job.io.columns / Columns);
        gpu.fill_bytes(job.exports, not_yet_byte, job.passes * exports * sizeof(cell));
        if (job.ticket) gpu.fill_bytes(job.ticket, 0, sizeof(uint32_t));
        launch_tiles<V, Columns>(gpu, s.shape.slot_size, threads, job);
    }
}

}  // namespace

template <class V>
void trsv_solve(const backend& gpu, trsv_schedule& s, core::coefficients_view<V> m, const core::trsv_operands<V>& io) {
    const tile_job<V> job{.slices = s.slices.data(),
                          .tile_offsets = s.tile_offsets.data(),
                          .codes = s.codes.data(),
                          .slot_rows = s.slot_rows.data(),
                          .export_count = s.shape.exports,
                          .slice_count = static_cast<int>(s.slices.size()),
                          .ring = static_cast<uint32_t>(s.shape.ring),
                          .tiles = static_cast<uint32_t>(s.tile_offsets.size() - 1),
                          .passes = 1,
                          .m = m,
                          .io = io,
                          .exports = s.exports.data(),
                          .ticket = s.ticket.data(),
                          .alternates = true};
    if (io.columns == 1) return launch_tiles<V, 1>(gpu, s.shape.slot_size, s.shape.threads, job);

    // While multiprocessors are idle, a block for each column is fastest.
    constexpr int together = shared_columns<V>;
    const bool crowded = job.tiles * io.columns > int64_t{4} * gpu.limits().multiprocessors;
    const bool fits =
        (job.ring + 1) * sizeof(V) * together + 1024 <= static_cast<std::size_t>(gpu.limits().shared_bytes);
    const int64_t grouped = crowded && fits ? io.columns / together * together : 0;
    solve_in_passes<V, together>(gpu, s, job, io.some_columns(0, grouped));
    if (grouped < io.columns) solve_in_passes<V, 1>(gpu, s, job, io.some_columns(grouped, io.columns - grouped));
}

#define INSTANTIATE(T)                                                                                 \
    template void trsv_solve(const backend&, trsv_schedule&, core::coefficients_view<core::native<T>>, \
                             const core::trsv_operands<core::native<T>>&);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
