// The second half of the analysis: cuts the ordered nodes into slices, steps and tiles, and packs their entries.
#include <algorithm>
#include <bit>
#include <cstdio>

#include "core/instantiate.hpp"
#include "core/search.hpp"
#include "core/trsv_tiling.hpp"
#include "gpu/handoff.cuh"
#include "gpu/knob.hpp"
#include "gpu/primitives.hpp"
#include "gpu/trsv_order.cuh"

namespace trivet::gpu {
namespace {

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

/// The slots, with running totals that have one more entry.
struct slot_table {
    int count;
    const uint64_t* keys;
    const uint32_t* nodes;
    int32_t* slot_of;  ///< by node
    int64_t* lanes_before;
    int64_t* entries_before;

    __device__ uint64_t group(int slot) const { return keys[slot] >> node_order::level_shift; }
    __device__ int group_begin(int slot) const {
        return core::first_not(0, slot, [&, own = group(slot)](int other) { return group(other) < own; });
    }
    __device__ int group_end(int slot) const {
        return core::first_not(slot, count, [&, own = group(slot)](int other) { return group(other) == own; });
    }
};

/// The slices, as offsets and running totals with one more entry.
struct slice_table {
    struct step {
        int32_t first_slice, slices;
    };
    /// Two counts for one scan.
    static constexpr int64_t one_step = 1, one_tile = int64_t{1} << 32;

    int count;
    int32_t* first_slot;
    step* steps;
    int64_t* starts_before;
    int32_t* tile_offsets;
};

void measure_slots(const backend& gpu, node_table table, slot_table slots) {
    for_each(gpu, slots.count + 1, [=] __device__(int64_t slot) {
        const bool past = slot == slots.count;
        const node n = past ? node{} : table[slots.nodes[slot]];
        slots.lanes_before[slot] = 1 << n.log_lanes();
        slots.entries_before[slot] = n.items;
        if (!past) slots.slot_of[slots.nodes[slot]] = static_cast<int32_t>(slot);
    });
    exclusive_sum(gpu, slots.lanes_before, slots.lanes_before, slots.count + 1);
    exclusive_sum(gpu, slots.entries_before, slots.entries_before, slots.count + 1);
}

/// Each slice's first slot. Widths are powers of two that fall through a group, so no row straddles two slices.
buffer<int32_t> cut_slices(const backend& gpu, slot_table slots) {
    buffer<int32_t> counts(gpu, slots.count + 1);
    int32_t* slices_before = counts.data();
    for_each(gpu, slots.count + 1, [=] __device__(int64_t i) {
        const auto slot = static_cast<int>(i);
        slices_before[slot] = slot < slots.count &&
                              (slots.lanes_before[slot] - slots.lanes_before[slots.group_begin(slot)]) % warp_size == 0;
    });
    exclusive_sum(gpu, slices_before, slices_before, slots.count + 1);
    buffer<int32_t> first_slots(gpu, detail::read_value(gpu, slices_before + slots.count) + 1);
    for_each(gpu, slots.count + 1, [=, first_slot = first_slots.data()] __device__(int64_t slot) {
        if (slot == slots.count || slices_before[slot + 1] > slices_before[slot])
            first_slot[slices_before[slot]] = static_cast<int32_t>(slot);
    });
    return first_slots;
}

/// A group is one step, or several if it is long. Where tiles follow the levels, a wide level is spread over many
/// tiles of one step each, and narrow levels follow one another in one tile.
void cut_steps(const backend& gpu, const node_order& order, slot_table slots, slice_table slices) {
    const bool by_levels = order.by_levels;
    const int tile_shift = order.tile_shift, spread = knob("SPREAD", gpu.limits().multiprocessors);
    const int narrow = knob("NARROW", core::narrow_level_slices), fewest = knob("FEWEST", 4), most = knob("MOST", 32);
    const int narrow_tile = knob("NTILE", 1 << 20);
    for_each(gpu, slices.count + 1, [=] __device__(int64_t s) {
        slices.starts_before[s] = 0;
        if (s == slices.count) return;
        const int slot = slices.first_slot[s], begin = slots.group_begin(slot);
        const int64_t* lanes = slots.lanes_before;
        const auto place = static_cast<int>((lanes[slot] - lanes[begin]) / warp_size);
        const auto size = static_cast<int>(core::ceil_div(lanes[slots.group_end(slot)] - lanes[begin], warp_size));
        const bool wide = by_levels && size > narrow;
        const int length = wide ? min(max(size / spread, fewest), most) : slice::most_in_step;
        const int first = place / length * length;
        slices.steps[s] = {static_cast<int32_t>(s) - (place - first), min(length, size - first)};
        if (place != first) return;
        const bool new_tile = s == 0 || wide || slots.keys[slot] >> tile_shift != slots.keys[slot - 1] >> tile_shift ||
                              (by_levels && s / narrow_tile != (s + size) / narrow_tile);
        slices.starts_before[s] = slice_table::one_step + (new_tile ? slice_table::one_tile : 0);
    });
    exclusive_sum(gpu, slices.starts_before, slices.starts_before, slices.count + 1);
    for_each(gpu, slices.count + 1, [=] __device__(int64_t s) {
        const int64_t tile = slices.starts_before[s] / slice_table::one_tile;
        if (s == slices.count || slices.starts_before[s + 1] / slice_table::one_tile > tile)
            slices.tile_offsets[tile] = static_cast<int32_t>(s);
    });
}

template <class I>
struct packing {
    const I* sources;
    const I* diagonal;
    int ring;
    slice* slices;
    int32_t* codes;  ///< exports are named by their slots as yet
    uint32_t* slot_rows;
    I* packed_sources;
    I* packed_diagonal;
    int32_t* exported;
};

/// A warp for each slice.
template <class I>
__global__ void pack(node_table table, slot_table slots, slice_table slices, packing<I> out) {
    const int64_t s = thread_index() / warp_size;
    if (s >= slices.count) return;
    const int lane = lane_index(), first = slices.first_slot[s], rows = slices.first_slot[s + 1] - first;
    const auto lane_of = [&](int slot) {
        return static_cast<int>(slots.lanes_before[slot] - slots.lanes_before[first]);
    };
    const unsigned heads = __reduce_or_sync(full_warp, lane < rows ? 1U << lane_of(first + lane) : 0U);
    const int slot = first + __popc(heads << (warp_size - 1 - lane)) - 1, part = lane - lane_of(slot);
    const node n = table[slots.nodes[slot]];
    const int width = 1 << n.log_lanes();
    if (part == 0) {
        out.slot_rows[slot] = n.is_piece ? core::row_bits : n.row;
        if (out.diagonal) out.packed_diagonal[slot] = n.is_piece ? core::no_entry : out.diagonal[n.row];
    }

    // An unknown is still in the ring if an earlier step of this tile wrote it, and no step up to this one overwrites
    // it.
    const slice_table::step step = slices.steps[s];
    const int tile_first = slices.tile_offsets[slices.starts_before[s + 1] / slice_table::one_tile - 1];
    const int near_begin =
        max(slices.first_slot[tile_first], slices.first_slot[step.first_slice + step.slices] - out.ring);
    const int near_end = slices.first_slot[step.first_slice];

    slice result{};
    int64_t next = slots.entries_before[first];
    result.first_entry = next;
#pragma unroll
    for (int k = 0; k < slice::lane_entries; ++k) {
        const bool holds = part < width && part + k * width < n.items;
        const unsigned holders = __ballot_sync(full_warp, holds);
        if (k == 0) result.lanes = __popc(holders);
        if (k > 0) result.holds[k ? k - 1 : 0] = holders;
        if (holds) {
            const int64_t item = n.first_item + part + k * width, entry = table.pattern.offsets[n.row] + item;
            const int64_t place = next + __popc(holders & ((1U << lane) - 1));
            const bool is_entry = item < n.length;
            const int from =
                slots.slot_of[is_entry ? table.pieces + table.pattern.columns[entry] : n.first_piece + item - n.length];
            const bool near = from >= near_begin && from < near_end;
            out.codes[place] = near ? ~(from & (out.ring - 1)) : from;
            out.packed_sources[place] = is_entry ? out.sources[entry] : core::no_entry;
            if (!near) out.exported[from] = 1;
        }
        next += __popc(holders);
    }
    if (lane != 0) return;
    result.step = static_cast<uint32_t>(slices.starts_before[step.first_slice] - slices.starts_before[tile_first]);
    result.arrivals = s == step.first_slice ? slice::most_in_step + 1 - step.slices : 1;
    result.widest = n.log_lanes();
    result.first_slot = first;
    result.heads = heads;
    out.slices[s] = result;
}

/// Numbers the exported slots, and returns how many there are.
int64_t number_exports(const backend& gpu, int32_t* exports_before, trsv_schedule& s) {
    const int64_t slots = s.slot_rows.size(), slice_count = s.slices.size();
    exclusive_sum(gpu, exports_before, exports_before, slots + 1);
    for_each(gpu, s.codes.size(), [=, codes = s.codes.data()] __device__(int64_t k) {
        if (codes[k] >= 0) codes[k] = exports_before[codes[k]];
    });
    for_each(gpu, slots, [=, rows = s.slot_rows.data(), slices = s.slices.data()] __device__(int64_t i) {
        if (exports_before[i + 1] > exports_before[i]) rows[i] |= exported_bit;
        if (i < slice_count) slices[i].first_export = exports_before[slices[i].first_slot];
    });
    return detail::read_value(gpu, exports_before + slots);
}

}  // namespace

template <class I>
trsv_schedule schedule_trsv(const backend& gpu, core::triangle<I>& t, int value_bytes) {
    trsv_schedule s(gpu);
    if (t.rows == 0) return s;
    const node_order order = order_nodes(gpu, core::dependencies_of(t));
    const int64_t count = order.table.size(), entries = t.columns.size() + order.table.pieces;

    buffer<int32_t> slot_of(gpu, count), exported(gpu, count + 1);
    buffer<int64_t> lanes_before(gpu, count + 1), entries_before(gpu, count + 1);
    const slot_table slots{static_cast<int>(count), order.keys.data(),   order.nodes.data(),
                           slot_of.data(),          lanes_before.data(), entries_before.data()};
    measure_slots(gpu, order.table, slots);

    buffer<int32_t> first_slots = cut_slices(gpu, slots), tile_offsets(gpu, first_slots.size());
    buffer<slice_table::step> steps(gpu, first_slots.size());
    buffer<int64_t> starts_before(gpu, first_slots.size());
    const slice_table slices{static_cast<int>(first_slots.size() - 1), first_slots.data(), steps.data(),
                             starts_before.data(), tile_offsets.data()};
    cut_steps(gpu, order, slots, slices);

    const bool wide = order.by_levels && slices.count > core::narrow_level_slices * order.levels;
    const int ring_bytes = knob("RING", wide ? 16 : 64) << 10;
    s.shape.levels = order.levels;
    s.shape.threads = wide ? 256 : warp_size * std::min(slices.count, warp_size);
    s.shape.ring = static_cast<int>(std::min<uint64_t>(std::bit_ceil<uint64_t>(count), ring_bytes / value_bytes));
    s.slices = buffer<slice>(gpu, slices.count);
    s.codes = buffer<int32_t>(gpu, entries);
    s.slot_rows = buffer<uint32_t>(gpu, count);
    buffer<I> sources(gpu, entries), diagonal(gpu, t.diagonal.size() > 0 ? count : 0);
    gpu.fill_bytes(exported.data(), 0, exported.bytes());
    launch(gpu, pack<I>, threads_for(int64_t{slices.count} * warp_size), order.table, slots, slices,
           packing<I>{t.sources.data(), t.diagonal.data(), s.shape.ring, s.slices.data(), s.codes.data(),
                      s.slot_rows.data(), sources.data(), diagonal.data(), exported.data()});
    t.sources = std::move(sources);
    t.diagonal = std::move(diagonal);
    s.shape.exports = number_exports(gpu, exported.data(), s);

    const int64_t starts = detail::read_value(gpu, slices.starts_before + slices.count);
    s.tile_offsets = buffer<int32_t>(gpu, starts / slice_table::one_tile + 1);
    gpu.copy(s.tile_offsets.data(), tile_offsets.data(), s.tile_offsets.bytes());
    s.exports = buffer<std::byte>(gpu, 2 * s.shape.exports * value_bytes);
    gpu.fill_bytes(s.exports.data(), not_yet_byte, s.exports.bytes());
    s.ticket = buffer<uint32_t>(gpu, s.shape.exports > 0);
    gpu.fill_bytes(s.ticket.data(), 0, s.ticket.bytes());
    if (knob("SAY", 0))
        std::printf("{lev %ld tiles %ld steps %ld slices %d exp %ld} ", order.levels, starts >> 32, starts & 0xffffffff,
                    slices.count, s.shape.exports);
    return s;
}

#define INSTANTIATE(I) template trsv_schedule schedule_trsv(const backend&, core::triangle<I>&, int);
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
