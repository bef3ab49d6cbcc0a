// The second half of the analysis: cuts the ordered nodes into slices, steps and tiles, and packs their entries.
#include <algorithm>
#include <bit>

#include "core/search.hpp"
#include "core/triangular/trsv_tiling.hpp"
#include "gpu/primitives.hpp"
#include "gpu/triangular/handoff.cuh"
#include "gpu/triangular/trsv_order.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

/// The nodes by their rank in the order.
struct rank_table {
    int count;
    const uint64_t* keys;
    const uint32_t* nodes;
    int32_t* rank_of;     ///< by node
    int32_t* first_slot;  ///< one more than `count`, like the next
    int32_t* slices_before;

    __device__ uint64_t group(int rank) const { return keys[rank] >> node_order::level_shift; }
    __device__ int group_begin(int rank) const {
        return core::first_not(0, rank, [&, own = group(rank)](int other) { return group(other) < own; });
    }
    __device__ int group_end(int rank) const {
        return core::first_not(rank, count, [&, own = group(rank)](int other) { return group(other) == own; });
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
    int32_t* first_rank;
    step* steps;
    int64_t* starts_before;
    int32_t* tile_offsets;
};

void assign_slots(const backend& gpu, node_table table, rank_table ranks) {
    for_each(gpu, ranks.count + 1, [=] __device__(int64_t rank) {
        ranks.slices_before[rank] = 0;
        ranks.first_slot[rank] = rank < ranks.count ? table[ranks.nodes[rank]].slots : 0;
        if (rank < ranks.count) ranks.rank_of[ranks.nodes[rank]] = static_cast<int32_t>(rank);
    });
    exclusive_sum(gpu, ranks.first_slot, ranks.first_slot, ranks.count + 1);
}

/// Each slice's first rank. Filling slices is serial, so it starts afresh every so many slots of a group.
buffer<int32_t> cut_slices(const backend& gpu, rank_table ranks) {
    constexpr int stretch_slots = 1024;
    for_each(gpu, ranks.count, [=] __device__(int64_t i) {
        const auto first = static_cast<int>(i);
        const int begin = ranks.group_begin(first);
        const int32_t* slot = ranks.first_slot;
        const auto stretch = [&](int rank) { return (slot[rank] - slot[begin]) / stretch_slots; };
        if (first > begin && stretch(first - 1) == stretch(first)) return;
        const int end = core::first_not(first, min(first + stretch_slots, ranks.count), [&](int rank) {
            return ranks.group(rank) == ranks.group(first) && stretch(rank) == stretch(first);
        });
        for (int head = first; head < end;) {
            ranks.slices_before[head] = 1;
            head = core::first_not(head + 1, min(head + warp_size, end),
                                   [&](int rank) { return slot[rank + 1] - slot[head] <= warp_size; });
        }
    });
    exclusive_sum(gpu, ranks.slices_before, ranks.slices_before, ranks.count + 1);
    buffer<int32_t> first_ranks(gpu, detail::read_value(gpu, ranks.slices_before + ranks.count) + 1);
    for_each(gpu, ranks.count + 1, [=, first_rank = first_ranks.data()] __device__(int64_t rank) {
        if (rank == ranks.count || ranks.slices_before[rank + 1] > ranks.slices_before[rank])
            first_rank[ranks.slices_before[rank]] = static_cast<int32_t>(rank);
    });
    return first_ranks;
}

/// A group is one step, or several if it is long. Where tiles follow the levels, a wide level is spread over many
/// tiles of one step each, and narrow levels follow one another in one tile.
void cut_steps(const backend& gpu, const node_order& order, rank_table ranks, slice_table slices, int warps) {
    const bool by_levels = order.by_levels;
    const int tile_shift = order.tile_shift, spread = gpu.limits().multiprocessors;
    constexpr int fewest = 4;  // slices in a tile: one for each warp scheduler
    for_each(gpu, slices.count + 1, [=] __device__(int64_t i) {
        const auto s = static_cast<int>(i);
        slices.starts_before[s] = 0;
        if (s == slices.count) return;
        const int rank = slices.first_rank[s], begin = ranks.slices_before[ranks.group_begin(rank)];
        const int end = ranks.slices_before[ranks.group_end(rank)];
        const bool wide = by_levels && end - begin > core::narrow_level_slices;
        const int length = wide ? min(max((end - begin) / spread, int{fewest}), warps) : slice::most_in_step;
        const int first = s - (s - begin) % length;
        slices.steps[s] = {first, min(length, end - first)};
        if (s != first) return;
        const bool new_tile = s == 0 || wide || ranks.keys[rank] >> tile_shift != ranks.keys[rank - 1] >> tile_shift;
        slices.starts_before[s] = slice_table::one_step + (new_tile ? slice_table::one_tile : 0);
    });
    exclusive_sum(gpu, slices.starts_before, slices.starts_before, slices.count + 1);
    for_each(gpu, slices.count + 1, [=] __device__(int64_t s) {
        const int64_t tile = slices.starts_before[s] / slice_table::one_tile;
        if (s == slices.count || slices.starts_before[s + 1] / slice_table::one_tile > tile)
            slices.tile_offsets[tile] = static_cast<int32_t>(s);
    });
}

struct findings {
    int32_t exports, widest_step;
    /// The most slots from the end of a step back to its start, or to an unknown that it reads from the ring.
    int32_t reach;
};

template <class I>
struct packing {
    const I* sources;
    const I* diagonal;
    int ring;
    slice* slices;
    int32_t* codes;  ///< exports are named by their ranks as yet
    uint32_t* slot_rows;
    I* packed_sources;
    I* packed_diagonal;
    int32_t* exported;  ///< by rank
    findings* found;
};

/// A warp for each slice.
template <class I>
__global__ void pack(node_table table, rank_table ranks, slice_table slices, packing<I> out) {
    const int64_t s = thread_index() / warp_size;
    if (s >= slices.count) return;
    const int lane = lane_index(), first = slices.first_rank[s], end = slices.first_rank[s + 1];
    const int first_slot = ranks.first_slot[first], slots = ranks.first_slot[end] - first_slot,
              slot = first_slot + lane;
    const unsigned heads = or_over_lanes(first + lane < end ? 1U << (ranks.first_slot[first + lane] - first_slot) : 0U);
    const int rank = first + __popc(heads << (warp_size - 1 - lane)) - 1, part = slot - ranks.first_slot[rank];
    const node n = table[ranks.nodes[rank]];
    const int widest = max_over_lanes(n.slots);
    if (lane >= slots) return;

    const slice_table::step step = slices.steps[s];
    const int tile_first = slices.tile_offsets[slices.starts_before[s + 1] / slice_table::one_tile - 1];
    if (lane == 0) {
        const int arrivals = s == step.first_slice ? slice::most_in_step + 1 - step.slices : 1;
        out.slices[s] = {
            static_cast<uint32_t>(first_slot), 0,
            static_cast<uint32_t>(slices.starts_before[step.first_slice] - slices.starts_before[tile_first]),
            static_cast<uint32_t>(slots | widest << 8 | arrivals << 16)};
    }
    out.slot_rows[slot] = part > 0 ? row_goes_on : n.is_piece ? piece_of_row : n.row;
    if (out.diagonal) out.packed_diagonal[slot] = part > 0 || n.is_piece ? core::no_entry : out.diagonal[n.row];

    // An unknown is in the ring if an earlier step of this tile wrote it, and no step up to this one overwrites it.
    const auto slot_at = [&](int slice_number) { return ranks.first_slot[slices.first_rank[slice_number]]; };
    const int step_end = slot_at(step.first_slice + step.slices), near_end = slot_at(step.first_slice);
    const int near_begin = max(slot_at(tile_first), step_end - out.ring);
    int earliest = near_end;
    for (int k = 0; k < table.slot_size; ++k) {
        int32_t code = 0;
        I source = core::padding;
        if (part + k * n.slots < n.items) {
            const int64_t item = n.first_item + part + k * n.slots, entry = table.pattern.offsets[n.row] + item;
            const bool is_entry = item < n.length;
            const int from =
                ranks.rank_of[is_entry ? table.pieces + table.pattern.columns[entry] : n.first_piece + item - n.length];
            const int from_slot = ranks.first_slot[from];
            code = from_slot >= near_begin && from_slot < near_end ? 1 + (from_slot & (out.ring - 1)) : ~from;
            source = is_entry ? out.sources[entry] : core::partial_sum;
            if (code < 0) out.exported[from] = 1;
            if (code > 0) earliest = min(earliest, from_slot);
        }
        out.codes[entry_place(slot, k, table.slot_size)] = code;
        out.packed_sources[entry_place(slot, k, table.slot_size)] = source;
    }
    const auto raise = [](int32_t* maximum, int32_t value) {
        if (value > __ldcg(maximum)) atomicMax(maximum, value);
    };
    raise(&out.found->widest_step, step_end - near_end);
    raise(&out.found->reach, step_end - earliest);
}

constexpr int window_bits = 10;

/// A block sorts a window of slots by tile and row, by a bitonic network.
__global__ void __launch_bounds__(1 << window_bits)
    sort_writes(const slice* slices, slice_table table, const uint32_t* slot_rows, int64_t slots, int ring,
                std::uint16_t* order) {
    auto* keys = dynamic_shared<uint64_t>();
    const int64_t slot = thread_index();
    const unsigned t = threadIdx.x;
    const int next = core::first_not(0, table.count, [&](int s) { return slices[s].first_slot <= slot; });
    const auto tile = static_cast<uint64_t>(table.starts_before[next] / slice_table::one_tile);
    uint64_t key = slot < slots ? (tile << 31 | (slot_rows[slot] & core::row_bits)) << window_bits | t : ~uint64_t{0};
    for (unsigned run = 2; run <= blockDim.x; run *= 2)
        for (unsigned gap = run / 2; gap > 0; gap /= 2) {
            if (gap >= warp_size) {
                __syncthreads();
                keys[t] = key;
                __syncthreads();
            }
            const uint64_t other = gap >= warp_size ? keys[t ^ gap] : shuffle_xor(key, gap);
            if ((other < key) == (((t & gap) == 0) == ((t & run) == 0))) key = other;
        }
    if (slot < slots) order[slot] = (slot - t + key % (1 << window_bits)) & (ring - 1);
}

/// Sorts the writes of x where that may pay, and shrinks the ring to what is needed, which leaves more to the cache.
void settle_ring(const backend& gpu, slice_table slices, findings found, trsv_schedule& s) {
    // A window holds at least the four steps that fill a sector. Its writes begin when all of them are done, and end
    // before the ring is reused.
    const int window = std::min(s.shape.ring / 4, 1 << window_bits), delay = window + found.widest_step;
    const int64_t slots = s.slot_rows.size();
    const bool sorts = !s.shape.by_levels && s.shape.slot_size <= largest_sorted_slot &&
                       window >= std::max(4 * found.widest_step, int{warp_size}) && slices.count > 4 * s.shape.levels;
    s.shape.ring = static_cast<int>(std::bit_ceil<unsigned>(std::max(found.reach, sorts ? 2 * delay : 0)));
    if (!sorts) return;
    s.shape.write_delay = delay;
    s.write_order = buffer<std::uint16_t>(gpu, slots);
    launch(gpu, sort_writes, {core::ceil_div(slots, window), window, window * sizeof(uint64_t)}, s.slices.data(),
           slices, s.slot_rows.data(), slots, s.shape.ring, s.write_order.data());
}

/// Numbers the exported nodes, and gives the codes their last form.
void number_exports(const backend& gpu, rank_table ranks, slice_table slices, int32_t* exports_before, findings* report,
                    trsv_schedule& s) {
    exclusive_sum(gpu, exports_before, exports_before, ranks.count + 1);
    for_each(gpu, ranks.count, [=, rows = s.slot_rows.data(), packed = s.slices.data()] __device__(int64_t i) {
        if (exports_before[i + 1] > exports_before[i]) rows[ranks.first_slot[i]] |= exported_bit;
        if (i < slices.count) packed[i].first_export = exports_before[slices.first_rank[i]];
        if (i == 0) report->exports = exports_before[ranks.count];
    });
    const findings found = detail::read_value(gpu, report);
    s.shape.exports = found.exports;
    settle_ring(gpu, slices, found, s);
    for_each(gpu, s.codes.size(), [=, codes = s.codes.data(), ring = s.shape.ring] __device__(int64_t k) {
        if (const int32_t code = codes[k]) codes[k] = code < 0 ? ~exports_before[~code] : 1 + ((code - 1) & (ring - 1));
    });
}

/// Fills the arrays of `s` that run along the slots, and reorders those of `t`.
template <class I>
void pack_slots(const backend& gpu, const node_order& order, rank_table ranks, slice_table slices, core::triangle<I>& t,
                trsv_schedule& s) {
    const int64_t stored_slots = int64_t{warp_size} * s.shape.slot_size;
    const int64_t entries = core::ceil_div(order.slots, warp_size) * stored_slots, last = entries - stored_slots;
    s.slices = buffer<slice>(gpu, slices.count);
    s.codes = buffer<int32_t>(gpu, entries);
    s.slot_rows = buffer<uint32_t>(gpu, order.slots);
    buffer<I> sources(gpu, entries), diagonal(gpu, t.diagonal.size() > 0 ? order.slots : 0);
    buffer<int32_t> exported(gpu, ranks.count + 1);
    gpu.fill_bytes(exported.data(), 0, exported.bytes());
    buffer<findings> report(gpu, 1);
    for_each(
        gpu, stored_slots,
        [codes = s.codes.data() + last, places = sources.data() + last, found = report.data()] __device__(int64_t k) {
            codes[k] = 0, places[k] = core::padding;
            if (k == 0) *found = {};
        });
    launch(gpu, pack<I>, threads_for(int64_t{slices.count} * warp_size), order.table, ranks, slices,
           packing<I>{t.sources.data(), t.diagonal.data(), s.shape.ring, s.slices.data(), s.codes.data(),
                      s.slot_rows.data(), sources.data(), diagonal.data(), exported.data(), report.data()});
    t.sources = std::move(sources);
    t.diagonal = std::move(diagonal);
    number_exports(gpu, ranks, slices, exported.data(), report.data(), s);
}

}  // namespace

template <class I>
trsv_schedule schedule_trsv(const backend& gpu, core::triangle<I>& t, int value_bytes) {
    trsv_schedule s(gpu);
    if (t.rows == 0) return s;
    const node_order order = order_nodes(gpu, core::dependencies_of(t), value_bytes);
    const int64_t count = order.table.size();

    buffer<int32_t> rank_of(gpu, count), first_slots(gpu, count + 1), slices_before(gpu, count + 1);
    const rank_table ranks{static_cast<int>(count), order.keys.data(),  order.nodes.data(),
                           rank_of.data(),          first_slots.data(), slices_before.data()};
    assign_slots(gpu, order.table, ranks);

    buffer<int32_t> first_ranks = cut_slices(gpu, ranks), tile_offsets(gpu, first_ranks.size());
    buffer<slice_table::step> steps(gpu, first_ranks.size());
    buffer<int64_t> starts_before(gpu, first_ranks.size());
    const slice_table slices{static_cast<int>(first_ranks.size() - 1), first_ranks.data(), steps.data(),
                             starts_before.data(), tile_offsets.data()};

    // Levels that fill the GPU want small blocks, since several then overlap their start on each multiprocessor. Where
    // tiles are single steps, the ring is of little use.
    const int64_t level_slices = order.by_levels ? slices.count / order.levels : 0;
    const bool wide = level_slices > gpu.limits().multiprocessors * 3 / 2;
    const int ring_bytes = std::max(level_slices > core::narrow_level_slices ? 0 : 32 << 10,
                                    slice::most_in_step * warp_size * value_bytes);
    s.shape.rows = t.rows;
    s.shape.pieces = order.table.pieces;
    s.shape.by_levels = order.by_levels;
    s.shape.levels = order.levels;
    s.shape.slot_size = order.table.slot_size;
    s.shape.threads = wide ? 256 : warp_size * std::min(slices.count, warp_size);
    s.shape.ring = static_cast<int>(std::min<uint64_t>(std::bit_ceil<uint64_t>(order.slots), ring_bytes / value_bytes));
    cut_steps(gpu, order, ranks, slices, s.shape.threads / warp_size);
    pack_slots(gpu, order, ranks, slices, t, s);

    const int64_t starts = detail::read_value(gpu, slices.starts_before + slices.count);
    s.shape.steps = starts % slice_table::one_tile;
    s.tile_offsets = buffer<int32_t>(gpu, starts / slice_table::one_tile + 1);
    gpu.copy(s.tile_offsets.data(), tile_offsets.data(), s.tile_offsets.bytes());
    s.exports = buffer<std::byte>(gpu, 2 * s.shape.exports * value_bytes);
    gpu.fill_bytes(s.exports.data(), not_yet_byte, s.exports.bytes());
    s.ticket = buffer<uint32_t>(gpu, s.shape.exports > 0);
    gpu.fill_bytes(s.ticket.data(), 0, s.ticket.bytes());
    return s;
}

#define INSTANTIATE(I) template trsv_schedule schedule_trsv(const backend&, core::triangle<I>&, int);
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
