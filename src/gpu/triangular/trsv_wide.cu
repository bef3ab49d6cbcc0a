// Many right-hand sides on a schedule whose levels each fill the GPU, where the reads of x are scattered and decide the
// time. A row's unknowns lie side by side, so that one read serves them all.
// Method:   a slice is shared among four or eight groups of lanes, with a lane for each column. The unknowns are read
//           from x itself. What a row hands on, once it has written them, is its number.
// Progress: blocks draw their slices from a counter, in order.
// Traffic:  the schedule once for up to 32 columns, b and x once, and a row of x for each entry. Columns that do not
//           lie side by side are copied to scratch and back.
// Rounding: a row's terms are added in the order of its slots.
#include <bit>

#include "gpu/collectives.cuh"
#include "gpu/triangular/handoff.cuh"
#include "gpu/triangular/trsv.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

using std::int64_t;
using std::uint32_t;

constexpr int threads = 128;

template <class V>
struct wide_job {
    const slice* slices;
    const std::int32_t* codes;
    const uint32_t* slot_rows;
    int slice_count;
    uint32_t ring, rows;
    int lane_bits;  ///< of a group
    int slot_bits;  ///< a group takes the rows that start in 2^slot_bits slots
    core::coefficients_view<V> m;
    core::trsv_operands<V> io;
    /// These start as "not yet": the ticket, the last piece to be given room, and who is done, by slot and by export.
    uint32_t *ticket, *last_piece;
    awaited<uint32_t>*of_slot, *of_export;
    V* pieces;  ///< numbered from `rows` on

    __device__ V* unknowns(uint32_t number) const {
        return number < rows ? io.x.data + number * io.x.row_stride : pieces + (number - rows) * io.columns;
    }
    __device__ const awaited<uint32_t>* cell(int code, const slice& s) const {
        return code < 0 ? of_export + ~code : of_slot + (s.first_slot - 1 - ((s.first_slot - code) & (ring - 1)));
    }
};

template <class V, int Size>
__global__ void TRIVET_LAUNCH_BOUNDS(threads, 8) solve_wide(const wide_job<V> job) {
    constexpr uint32_t nobody = core::row_bits;
    const int part_bits = job.lane_bits - job.slot_bits, group_slots = 1 << job.slot_bits, lane = lane_index();
    const int64_t turn = (int64_t{draw_ticket(job.ticket)} * threads + threadIdx.x) / warp_size;
    if (turn >> part_bits >= job.slice_count) return;
    const slice s = job.slices[turn >> part_bits];
    const uint32_t slot = s.first_slot + min(lane, s.slots() - 1);
    const uint32_t tag = lane < s.slots() ? job.slot_rows[slot] : row_goes_on;
    const unsigned heads = __ballot_sync(full_warp, tag != row_goes_on);
    const auto next_head = [&](int from) {
        const unsigned later = from < warp_size ? heads >> from : 0;
        return later ? from + __ffs(later) - 1 : s.slots();
    };
    const int span = warp_size >> part_bits, first = static_cast<int>(turn & ((1 << part_bits) - 1)) * span;
    const bool mine = lane >= next_head(first) && lane < next_head(first + span);

    // So far a lane has a slot.
    int codes[Size];
    V entries[Size];
    awaited<uint32_t> from[Size];
#pragma unroll
    for (int k = 0; k < Size; ++k) {
        codes[k] = mine ? __ldcs(job.codes + entry_place(slot, k, Size)) : 0;
        entries[k] = mine ? job.m.entries[entry_place(slot, k, Size)] : V{0};
        from[k] = codes[k] != 0 ? awaited<uint32_t>::absent() : awaited<uint32_t>::unchecked(nobody);
    }
    const V inverse = job.m.reciprocal(slot);
    uint32_t number = tag & core::row_bits;
    if (mine && number == piece_of_row) number = job.rows + atomicAdd(job.last_piece, 1U) + 1;
    // The rows are then taken one after another, so the whole lines that they read are asked for at once.
    constexpr int line = 128 / sizeof(V);
    const auto ask_for = [&](const V* row) {
        for (int c = 0; c + line <= job.io.columns; c += line) prefetch(row + c);
    };
    if (mine && number < job.rows) ask_for(&job.io.b(number, 0));
    for (unsigned nap = 0;; nap = min(2 * nap + 32, 512U)) {
        bool pending = false;
#pragma unroll
        for (int k = 0; k < Size; ++k)
            if (from[k].pending()) from[k] = poll(job.cell(codes[k], s));
#pragma unroll
        for (int k = 0; k < Size; ++k) pending |= from[k].pending();
        if (!__any_sync(full_warp, pending)) break;
        __nanosleep(nap);
    }
#pragma unroll
    for (int k = 0; k < Size; ++k)
        if (from[k].value() != nobody) ask_for(job.unknowns(from[k].value()));
    fence();
    __syncwarp();

    // Now it has a column.
    const int column = lane & ((1 << job.lane_bits) - 1), start = first + (lane >> job.lane_bits) * group_slots;
    const int end = column < job.io.columns ? next_head(start + group_slots) : 0;
    const V alpha = job.io.alpha.get();
    V sum = 0;
    for (int at = next_head(start), head = at; __any_sync(full_warp, at < end); ++at) {
        const uint32_t own = shuffle(number, head);
        const V given = at < end && at == head && own < job.rows ? job.io.b(own, column) : V{0};
        V unknowns[Size];
#pragma unroll
        for (int k = 0; k < Size; ++k) {
            const uint32_t other = shuffle(from[k].value(), at);
            unknowns[k] = at < end && other != nobody ? load_from_l2(job.unknowns(other) + column) : V{0};
        }
        if (at == head) sum = alpha * given;
#pragma unroll
        for (int k = 0; k < Size; ++k) sum -= shuffle(entries[k], at) * unknowns[k];
        const V own_inverse = shuffle(inverse, head);
        if (at >= end || next_head(at + 1) != at + 1) continue;
        job.unknowns(own)[column] = job.m.divide(sum, own_inverse, s.first_slot + head);
        head = at + 1;
    }

    __syncwarp();
    fence();
    const unsigned exporters = __ballot_sync(full_warp, tag & exported_bit);
    if (!mine || tag == row_goes_on) return;
    publish(job.of_slot + slot, awaited<uint32_t>::of(number));
    if (tag & exported_bit)
        publish(job.of_export + s.first_export + __popc(exporters & ((1U << lane) - 1)), awaited<uint32_t>::of(number));
}

/// A warp takes squares of 32 rows and up to 32 columns, in patches that fill sectors either way.
template <class V>
__global__ void copy_columns(int64_t rows, int columns, core::column_block<const V> from, core::column_block<V> to) {
    constexpr int height = 8, width = warp_size / height, patches = warp_size / height;
    const int64_t top = thread_index() / warp_size * warp_size + lane_index() % height;
#pragma unroll 2
    for (int c = lane_index() / height; c < columns; c += width) {
        V held[patches];
#pragma unroll
        for (int p = 0; p < patches; ++p) held[p] = from(min(top + p * height, rows - 1), c);
#pragma unroll
        for (int p = 0; p < patches; ++p)
            if (top + p * height < rows) to(top + p * height, c) = held[p];
    }
}

}  // namespace

template <class V>
void solve_side_by_side(const backend& gpu, const trsv_schedule& s, core::coefficients_view<V> m,
                        const core::trsv_operands<V>& io) {
    const int64_t rows = s.shape.rows, widest = std::min<int64_t>(io.columns, warp_size);
    const bool copies_b = io.b.column_stride != 1, copies_x = io.x.column_stride != 1;
    buffer<V> scratch(gpu, copies_b || copies_x ? rows * widest : 0), pieces(gpu, s.shape.pieces * widest);
    buffer<uint32_t> cells(gpu, 2 + s.slot_rows.size() + s.shape.exports);
    auto* done = reinterpret_cast<awaited<uint32_t>*>(cells.data() + 2);
    for (int64_t first = 0; first < io.columns; first += widest) {
        const auto columns = static_cast<int>(std::min(widest, io.columns - first));
        const core::trsv_operands<V> given = io.some_columns(first, columns);
        const core::column_block<V> packed{scratch.data(), columns, 1};
        const core::column_block<const V> read_only{scratch.data(), columns, 1};
        const int lane_bits = std::countr_zero(std::bit_ceil<unsigned>(std::max(columns, 4)));
        // Each warp that shares a slice waits for all of its description, so at most four do.
        const int slot_bits = std::max(2, lane_bits - 2);
        const wide_job<V> job{.slices = s.slices.data(),
                              .codes = s.codes.data(),
                              .slot_rows = s.slot_rows.data(),
                              .slice_count = static_cast<int>(s.slices.size()),
                              .ring = static_cast<uint32_t>(s.shape.ring),
                              .rows = static_cast<uint32_t>(rows),
                              .lane_bits = lane_bits,
                              .slot_bits = slot_bits,
                              .m = m,
                              .io = {copies_b ? read_only : given.b, copies_x ? packed : given.x, columns, io.alpha},
                              .ticket = cells.data(),
                              .last_piece = cells.data() + 1,
                              .of_slot = done,
                              .of_export = done + s.slot_rows.size(),
                              .pieces = pieces.data()};
        gpu.fill_bytes(cells.data(), not_yet_byte, cells.bytes());
        if (copies_b) launch(gpu, copy_columns<V>, threads_for(rows), rows, columns, given.b, packed);
        with_slot_size<V>(s.shape.slot_size, [&]<int Size>() {
            launch(gpu, solve_wide<V, Size>,
                   threads_for(s.slices.size() * (warp_size << (lane_bits - slot_bits)), threads), job);
        });
        if (copies_x) launch(gpu, copy_columns<V>, threads_for(rows), rows, columns, read_only, given.x);
    }
}

#define INSTANTIATE(T) template decltype(solve_side_by_side<core::native<T>>) solve_side_by_side<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
