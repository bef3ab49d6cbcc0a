// Forward substitution on a schedule, in one launch.
// Method:   a block solves a tile, step by step, and its warps take the slices in turn. A warp loads its slice and adds
//           up the unknowns of other tiles while the steps before it run. What is left between two steps is a wake-up,
//           one read of shared memory, the sum and one write. A busy tile is bound by the instructions of a slice,
//           which is why slots have a fixed size and why the block's addresses are worked out once. It is also bound
//           by its requests to L2, so where the schedule has a write order, x leaves the ring late and sorted by row.
// Progress: tiles are drawn from a counter in dependency order, so a warp waits only on warps that have started.
// Traffic:  sizeof(V) + 4 bytes an entry; a row number and a reciprocal a slot; b and x; and the exports.
// Rounding: the schedule fixes the order of every sum.
#include "gpu/triangular/trsv.hpp"

#include <algorithm>

#include "gpu/collectives.cuh"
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
    __device__ static unknown load(const V* first, int64_t stride, bool packed) {
        if (Columns > 1 && packed) return awaited<unknown>(*reinterpret_cast<const awaited<unknown>*>(first)).value();
        unknown u;
        for (int c = 0; c < Columns; ++c) u.in[c] = first[c * stride];
        return u;
    }
};

/// Writes the lanes' rows of x; numbers from `row_goes_on` on are no rows. The whole warp calls it.
template <class V, int Columns>
__device__ void write_rows(unknown<V, Columns> u, uint32_t row, core::column_block<V> x, bool packed) {
    using packet = awaited<unknown<V, 16 / sizeof(V)>>;
    const auto write = [&](uint32_t to, int half, packet p) {
        if (to < row_goes_on) reinterpret_cast<packet*>(&x(to, 0))[half] = p;
    };
    if (Columns == 1 || !packed) {
        for (int c = 0; c < Columns && row < row_goes_on; ++c) x(row, c) = u.in[c];
    } else if constexpr (Columns > 1) {
        packet halves[sizeof u / sizeof(packet)];
        memcpy(halves, &u, sizeof u);
        if constexpr (sizeof u == sizeof(packet)) {
            write(row, 0, halves[0]);
        } else {
            // Two lanes write a sector together, which makes one request of it.
            const bool odd = lane_index() % 2 != 0;
            packet swapped = odd ? halves[0] : halves[1];
            for (auto& word : swapped.words) word = shuffle_xor(word, 1);
            const uint32_t other = shuffle_xor(row, 1);
            write(odd ? other : row, odd, odd ? swapped : halves[0]);
            write(odd ? row : other, odd, odd ? halves[1] : swapped);
        }
    }
}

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
    const std::uint16_t* write_order;  ///< null if each slot writes its own row
    int64_t export_count;
    int slice_count;
    uint32_t write_delay, ring, tiles;
    uint32_t passes;  ///< the blocks for each tile, each with columns of its own
    core::coefficients_view<V> m;
    core::trsv_operands<V> io;
    void* exports;     ///< a set for each pass, or two sets if `alternates`
    uint32_t* ticket;  ///< null if no tile waits for another
    int crowd;         ///< see `subtract_exports`
    bool alternates;
    /// A pass's columns lie side by side, and are aligned for loads of 16 bytes.
    bool packed_b = false, packed_x = false;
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
/// If any is late, the warp first calls `rest`. More than `crowd` waiting lanes watch one export together.
template <class U, class V, int Size, class Rest>
__device__ void subtract_exports(U& sum, const awaited<U>* exports, const int (&codes)[Size], const V (&entries)[Size],
                                 int crowd, Rest rest) {
    awaited<U> unknowns[Size];
    const auto lanes_waiting = [&] {
        uint32_t signal = 0;
#pragma unroll
        for (int k = 0; k < Size; ++k) signal = max(signal, unknowns[k].signal());
        return __ballot_sync(full_warp, signal == ~0U);
    };
    const awaited<U>* before = exports - 1;
#pragma unroll
    for (int k = 0; k < Size; ++k) unknowns[k] = codes[k] < 0 ? peek(before - codes[k]) : awaited<U>{};
    unsigned waiting = lanes_waiting();
    if (waiting) rest();
    for (; waiting; waiting = lanes_waiting()) {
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

template <class V, int Size, int Columns, bool Sorts>
__global__ void TRIVET_LAUNCH_BOUNDS(most_threads(Columns), 1) solve_tiles(const tile_job<V> job) {
    using U = unknown<V, Columns>;
    __shared__ gate::word gate_words[gate::count];
    __shared__ tile_view<V, Columns> tile;
    gate::reset(gate_words);
    follow_previous_kernel();
    if (threadIdx.x == 0) tile = tile.draw(job, gate_words);
    __syncthreads();

    const int lane = lane_index(), warps = static_cast<int>(blockDim.x) / warp_size, end = tile.end;
    int at = tile.first + static_cast<int>(threadIdx.x) / warp_size;
    if (at >= end) return;
    const auto gates = tile.gates;
    const auto cells = tile.cells;
    // Lanes past the slice's last slot repeat its loads, as a piece that nobody reads.
    const auto tag_in = [&](slice s) { return lane < s.slots() ? job.slot_rows[s.first_slot + lane] : piece_of_row; };
    const shared_place ring_rows(reinterpret_cast<awaited<uint32_t>*>(dynamic_shared<awaited<U>>() + 1 + job.ring));
    const uint32_t first_slot = Sorts ? job.slices[tile.first].first_slot : 0;
    // Where registers allow, nothing waits for the next slice's description.
    constexpr bool looks_ahead = Size * sizeof(V) <= 32;
    const core::column_block<V> x{tile.x, job.io.x.row_stride, job.io.x.column_stride};
    slice next = job.slices[at], later = job.slices[min(at + warps, end - 1)];
    uint32_t next_tag = tag_in(next);

    for (; at < end; at += warps) {
        const slice s = next;
        const uint32_t tag = next_tag, row = tag & core::row_bits;
        const uint32_t slot = s.first_slot + min(lane, s.slots() - 1);
        const bool is_row = row < row_goes_on;
        next = looks_ahead ? later : job.slices[min(at + warps, end - 1)];
        if (looks_ahead) next_tag = tag_in(next), later = job.slices[min(at + 2 * warps, end - 1)];

        int codes[Size], signs = 0;
        V entries[Size];
        const std::int32_t* own_codes = job.codes + entry_place(slot, 0, Size);
        const V* own_entries = job.m.entries + entry_place(slot, 0, Size);
#pragma unroll
        for (int k = 0; k < Size; ++k) {
            codes[k] = Columns == 1 ? load_once(own_codes + k * warp_size) : own_codes[k * warp_size];
            entries[k] = Columns == 1 ? load_once(own_entries + k * warp_size) : own_entries[k * warp_size];
        }
        const bool due = Sorts && slot >= first_slot + job.write_delay && lane < s.slots();
        const uint32_t due_cell = due ? job.write_order[slot - job.write_delay] : 0;
        const V inverse = job.m.reciprocal(slot);
        U given{}, sum{};
        if (is_row) given = U::load(tile.b + row * job.io.b.row_stride, job.io.b.column_stride, job.packed_b);
#pragma unroll
        for (int k = 0; k < Size; ++k) signs |= codes[k];
        const bool imports = __any_sync(full_warp, signs < 0);
        // Polls slow the writes that they wait for. So they begin only as many steps early as one of them takes.
        constexpr int steps_in_a_poll = Size > 4 ? 4 : 7;
        if (imports)
            subtract_exports(sum, tile.exports, codes, entries, job.crowd,
                             [&] { gate(gates, s.step - steps_in_a_poll).await(); });
        if (!looks_ahead) next_tag = tag_in(next);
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
        U result = sum;
        uint32_t result_row = Sorts ? piece_of_row : row;
        if (Sorts && active) (ring_rows + (slot & (job.ring - 1))).store(awaited<uint32_t>::unchecked(row));
        if (due) result = (cells + 1 + due_cell).load().value(), result_row = (ring_rows + due_cell).load().value();
        own.arrive(arrivals);

        const unsigned exporters = __ballot_sync(full_warp, tag & exported_bit);
        if (tag & exported_bit) {
            const uint32_t place = s.first_export + __popc(exporters & ((1U << lane) - 1));
            publish(tile.exports + place, awaited<U>::of(sum));
            if (Columns == 1 && job.alternates) tile.exports_to_clear[place] = awaited<U>::absent();
        }
        write_rows(result, result_row, x, !Sorts && job.packed_x);
    }
    if (!Sorts) return;

    // The tile's last writes have no later slots to make them.
    const slice last = job.slices[end - 1];
    const uint32_t end_slot = last.first_slot + last.slots(), stride = min(warps, end - tile.first) * warp_size;
    gate(gates, last.step).await();
    for (uint32_t slot = end_slot - min(end_slot - first_slot, job.write_delay) + threadIdx.x; slot < end_slot;
         slot += stride) {
        const uint32_t cell = job.write_order[slot];
        write_rows((cells + 1 + cell).load().value(), (ring_rows + cell).load().value(), x, false);
    }
}

template <class V, int Columns>
std::size_t shared_bytes(const tile_job<V>& job) {
    return (job.ring + 1) * sizeof(V) * Columns + (job.write_order ? job.ring * sizeof(uint32_t) : 0);
}

template <class V, int Columns>
void launch_tiles(const backend& gpu, int slot_size, int threads, const tile_job<V>& job) {
    const launch_shape shape{int64_t{job.tiles} * job.passes, std::min(threads, most_threads(Columns)),
                             shared_bytes<V, Columns>(job), true};
    with_slot_size<V>(slot_size, [&]<int Size>() {
        launch(gpu,
               job.write_order ? solve_tiles<V, Size, Columns, Size <= largest_sorted_slot>
                               : solve_tiles<V, Size, Columns, false>,
               shape, job);
    });
}

__global__ void clear_exports(uint32_t* words, int64_t count, uint32_t* ticket) {
    follow_previous_kernel();
    if (thread_index() == 0) *ticket = 0;
    for (int64_t i = thread_index(); i < count; i += gridDim.x * blockDim.x) words[i] = ~0U;
}

/// `io` has a multiple of `Columns`. The passes over a tile run together, and share its entries in L2.
template <class V, int Columns>
void solve_in_passes(const backend& gpu, const trsv_schedule& s, tile_job<V> job, const core::trsv_operands<V>& io) {
    using cell = awaited<unknown<V, Columns>>;
    if (io.columns == 0) return;
    // Enough passes at once to fill the GPU, and more while their exports stay in L2. Tiles of a mesh wait for one
    // another, and need more.
    const int64_t exports = s.shape.exports, set_bytes = exports * int64_t{sizeof(cell)} + 1;
    const int64_t plenty = int64_t{8} * gpu.limits().multiprocessors;
    const int64_t to_fill = core::ceil_div(s.shape.by_levels ? plenty : 4 * plenty, job.tiles);
    const int64_t batch =
        std::min({io.columns / Columns, std::max(to_fill, gpu.limits().l2_bytes / 2 / set_bytes), int64_t{1} << 16});
    int threads = s.shape.threads;
    // With very many blocks, two on a multiprocessor fill each other's waits. Small tiles need only small blocks.
    if (job.tiles * batch > plenty &&
        2 * shared_bytes<V, Columns>(job) < static_cast<std::size_t>(gpu.limits().shared_bytes))
        threads = std::min(threads, most_threads(Columns) / 2);
    if (const int64_t slices = core::ceil_div(s.slices.size(), job.tiles); slices <= 8)
        threads = std::min(threads, slices <= 4 ? 128 : 256);

    buffer<cell> scratch(gpu, exports > 0 ? batch * exports + 1 : 0);
    job.exports = scratch.data();
    job.ticket = exports > 0 ? reinterpret_cast<uint32_t*>(scratch.end() - 1) : nullptr;
    job.alternates = false;
    const auto packed = [](auto block) {
        return block.column_stride == 1 &&
               (reinterpret_cast<std::uintptr_t>(block.data) | block.row_stride * sizeof(V)) % 16 == 0;
    };
    job.packed_b = packed(io.b), job.packed_x = packed(io.x);
    for (int64_t first = 0; first < io.columns; first += batch * Columns) {
        job.io = io.some_columns(first, std::min(batch * Columns, io.columns - first));
        job.passes = static_cast<uint32_t>(job.io.columns / Columns);
        const int64_t words = job.passes * exports * int64_t{sizeof(cell) / sizeof(uint32_t)};
        if (job.ticket)
            launch(gpu, clear_exports, {core::ceil_div(words, 1024), 256, 0, true, 8},
                   static_cast<uint32_t*>(job.exports), words, job.ticket);
        launch_tiles<V, Columns>(gpu, s.shape.slot_size, threads, job);
    }
}

}  // namespace

template <class V>
void trsv_solve(const backend& gpu, trsv_schedule& s, core::coefficients_view<V> m, const core::trsv_operands<V>& io) {
    // Sorted writes lengthen a step, and pay once each multiprocessor has a slice at every level.
    const int64_t multiprocessors = gpu.limits().multiprocessors, levels = s.shape.levels;
    const bool sorts = std::abs(io.x.row_stride) == 1 && s.slices.size() * io.columns > multiprocessors * levels;
    const tile_job<V> job{.slices = s.slices.data(),
                          .tile_offsets = s.tile_offsets.data(),
                          .codes = s.codes.data(),
                          .slot_rows = s.slot_rows.data(),
                          .write_order = sorts ? s.write_order.data() : nullptr,
                          .export_count = s.shape.exports,
                          .slice_count = static_cast<int>(s.slices.size()),
                          .write_delay = static_cast<uint32_t>(s.shape.write_delay),
                          .ring = static_cast<uint32_t>(s.shape.ring),
                          .tiles = static_cast<uint32_t>(s.tile_offsets.size() - 1),
                          .passes = 1,
                          .m = m,
                          .io = io,
                          .exports = s.exports.data(),
                          .ticket = s.ticket.data(),
                          .crowd = s.shape.by_levels ? 8 : warp_size,
                          .alternates = true};
    if (io.columns == 1) return launch_tiles<V, 1>(gpu, s.shape.slot_size, s.shape.threads, job);

    // Levels that fill the GPU, and whose rows read one another from memory.
    if (s.shape.by_levels && s.slices.size() > 4 * multiprocessors * levels && 4 * s.shape.exports > s.shape.rows)
        return solve_side_by_side(gpu, s, m, io);

    // A step for several columns takes nearly twice as long. So each column gets blocks of its own while the steps of
    // a level find idle multiprocessors.
    constexpr int together = shared_columns<V>;
    const bool crowded = 4 * s.shape.steps * io.columns > 7 * multiprocessors * levels;
    const bool fits = shared_bytes<V, together>(job) + 1024 <= static_cast<std::size_t>(gpu.limits().shared_bytes);
    const int64_t grouped = crowded && fits ? io.columns / together * together : 0;
    solve_in_passes<V, together>(gpu, s, job, io.some_columns(0, grouped));
    if (grouped < io.columns) solve_in_passes<V, 1>(gpu, s, job, io.some_columns(grouped, io.columns - grouped));
}

#define INSTANTIATE(T)                                                                                 \
    template void trsv_solve(const backend&, trsv_schedule&, core::coefficients_view<core::native<T>>, \
                             const core::trsv_operands<core::native<T>>&);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
