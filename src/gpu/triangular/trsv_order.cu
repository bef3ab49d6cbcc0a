#include "gpu/triangular/trsv_order.cuh"

#include <algorithm>
#include <bit>

#include "core/search.hpp"
#include "core/triangular/trsv_tiling.hpp"
#include "gpu/primitives.hpp"

namespace trivet::gpu {
namespace {

using core::survey;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

struct summary {
    core::depth deepest;
    std::array<unsigned long long, slot_sizes.size()> pieces, slots;  ///< with each size of slot
};

__global__ void summarise(core::dependencies g, const core::depth* depths, summary* total) {
    constexpr auto sizes = slot_sizes;
    summary own{};
    for (int64_t row = thread_index(); row < g.rows; row += int64_t{gridDim.x} * blockDim.x) {
        const core::depth d = depths[row];
        own.deepest = {max(own.deepest.level, d.level), max(own.deepest.line_level, d.line_level)};
#pragma unroll
        for (std::size_t c = 0; c < sizes.size(); ++c) {
            const int64_t pieces = node::pieces_for(g.length(row), sizes[c]);
            const int64_t first_items = g.length(row) + pieces - pieces * warp_size * sizes[c];
            own.pieces[c] += pieces;
            own.slots[c] += pieces * warp_size + node::slots_for(static_cast<int>(first_items), sizes[c]);
        }
    }
    const bool leader = lane_index() == 0;
    const core::depth deepest{max_over_lanes(own.deepest.level), max_over_lanes(own.deepest.line_level)};
    if (leader)
        atomicMax(&total->deepest.level, deepest.level), atomicMax(&total->deepest.line_level, deepest.line_level);
#pragma unroll
    for (std::size_t c = 0; c < sizes.size(); ++c) {
        const unsigned long long pieces = sum_over_lanes(own.pieces[c]), slots = sum_over_lanes(own.slots[c]);
        if (leader) atomicAdd(&total->pieces[c], pieces), atomicAdd(&total->slots[c], slots);
    }
}

/// The size that costs least. A slot's own work is worth about three entries.
std::size_t choose_slot_size(const summary& total, int value_bytes) {
    const auto cost = [&](std::size_t c) { return total.slots[c] * (slot_sizes[c] + 3); };
    std::size_t best = 0;
    for (std::size_t c = 1; c < slot_sizes.size() && slot_sizes[c] <= largest_slot(value_bytes); ++c)
        if (cost(c) < cost(best)) best = c;
    return best;
}

/// A piece runs as soon as its own entries allow. Levels are doubled here, so that one which has to wait as long as its
/// row can go half a level before it.
__global__ void place_pieces(node_table table, const core::depth* depths, uint32_t* half_levels) {
    const int64_t id = thread_index() / warp_size;
    if (id >= table.pieces) return;
    const node piece = table[id];
    const std::int32_t* columns = table.pattern.columns + table.pattern.offsets[piece.row];
    const int row_level = depths[piece.row].level;
    int level = 0;
    for (int64_t item = piece.first_item + lane_index(); item < piece.first_item + piece.items; item += warp_size)
        level = max(level, item < piece.length ? depths[columns[item]].level + 1 : row_level);
    level = max_over_lanes(level);
    if (lane_index() == 0) half_levels[id] = 2U * level - (level == row_level);
}

struct node_places {
    node_table table;
    const core::depth* depths;
    const uint32_t* piece_half_levels;
    int line_band_width;

    __device__ uint32_t half_level(int64_t id, const node& n) const {
        return n.is_piece ? piece_half_levels[id] : 2U * depths[n.row].level;
    }
    __device__ int row_band(const node& n) const {
        constexpr int64_t row_work = 2;
        const core::dependencies& g = table.pattern;
        return static_cast<int>((g.offsets[n.row] + row_work * n.row) * survey::row_bands /
                                (g.entries + row_work * g.rows));
    }
    __device__ int line_band(const node& n) const { return depths[n.row].line_level / line_band_width; }
};

/// Counts the slots of each cell: at each sampled level, and then at all levels together.
__global__ void count_cells(node_places places, int level_stride, uint32_t* counts) {
    const int64_t id = thread_index();
    const unsigned present = __ballot_sync(full_warp, id < places.table.size());
    if (id >= places.table.size()) return;
    const node n = places.table[id];
    const int cell = places.row_band(n) * survey::line_bands + places.line_band(n);
    const auto level = static_cast<int>(places.half_level(id, n) / 2);
    const auto add = [&](bool wanted, int counter) {
        const unsigned peers = __match_any_sync(present, wanted ? counter : -1);
        const auto slots = static_cast<uint32_t>(sum_over_peers(peers, n.slots));
        if (wanted && lane_index() == __ffs(peers) - 1) atomicAdd(counts + counter, slots);
    };
    add(level % level_stride == level_stride / 2, level / level_stride * survey::cells + cell);
    add(true, survey::samples * survey::cells + cell);
}

/// A block for each tiling and each set of counts, and a thread for each band of rows.
__global__ void weigh_tilings(const uint32_t* counts, survey* result) {
    constexpr auto tilings = core::tilings;
    const core::tiling tiles = tilings[blockIdx.x / (survey::samples + 1)];
    const auto sample = static_cast<int>(blockIdx.x % (survey::samples + 1)), band = static_cast<int>(threadIdx.x);
    const int first_row = band * tiles.row_bands, end_row = min(first_row + tiles.row_bands, survey::row_bands);
    uint32_t largest = 0, used = 0;
    for (int first = 0; first < survey::line_bands; first += tiles.line_bands) {
        uint32_t slots = 0;
        for (int r = first_row; r < end_row; ++r)
            for (int c = first; c < first + tiles.line_bands; ++c)
                slots += counts[sample * survey::cells + r * survey::line_bands + c];
        largest = max(largest, slots);
        used |= uint32_t{slots > 0} << first;
    }
    survey::tiling_load& load = result->loads[blockIdx.x / (survey::samples + 1)];
    if (used == 0) return;
    atomicMax(&load.largest[sample], largest);
    atomicAdd(&load.busy[sample], __popc(used));
    if (sample < survey::samples) return;
    atomicAdd(&load.row_bands, 1);
    atomicOr(&load.line_bands, used);
}

void cut_long_rows(const backend& gpu, node_order& order) {
    const core::dependencies g = order.table.pattern;
    const int slot_size = order.table.slot_size;
    order.first_piece = buffer<int64_t>(gpu, g.rows + 1);
    order.piece_rows = buffer<std::int32_t>(gpu, order.table.pieces);
    int64_t* first_piece = order.first_piece.data();
    std::int32_t* piece_rows = order.piece_rows.data();
    for_each(gpu, g.rows + 1, [=] __device__(int64_t row) {
        first_piece[row] = row < g.rows ? node::pieces_for(g.length(row), slot_size) : 0;
    });
    exclusive_sum(gpu, first_piece, first_piece, g.rows + 1);
    for_each(gpu, order.table.pieces, [=] __device__(int64_t piece) {
        piece_rows[piece] =
            core::first_not(0, static_cast<int>(g.rows), [&](int row) { return first_piece[row + 1] <= piece; });
    });
    order.table.first_piece = first_piece;
    order.table.piece_rows = piece_rows;
}

core::tiling choose_tiles(const backend& gpu, const node_places& places, const node_order& order) {
    if (!core::worth_surveying(order.slots, order.levels)) return {};
    buffer<uint32_t> counts(gpu, int64_t{survey::samples + 1} * survey::cells);
    buffer<survey> result(gpu, 1);
    gpu.fill_bytes(counts.data(), 0, counts.bytes());
    gpu.fill_bytes(result.data(), 0, result.bytes());
    launch(gpu, count_cells, threads_for(places.table.size()), places, survey::level_stride(order.levels),
           counts.data());
    launch(gpu, weigh_tilings, {std::ssize(core::tilings) * (survey::samples + 1), survey::row_bands}, counts.data(),
           result.data());
    return core::choose_tiling(detail::read_value(gpu, result.data()), order.levels, places.table.slot_size,
                               gpu.limits().multiprocessors);
}

void sort_nodes(const backend& gpu, const node_places& places, core::tiling tiles, node_order& order) {
    const int64_t count = places.table.size();
    const int across = tiles ? core::ceil_div(survey::line_bands, tiles.line_bands) : 1;
    const int down = tiles ? core::ceil_div(survey::row_bands, tiles.row_bands) : 1;
    // Tiles are drawn about in the order in which they can start, so that blocks do not wait in the place of others
    // that could work. A band of rows delays a tile by a hop, and a band of lines also by its levels.
    constexpr int line_delay = 3;
    const unsigned most_tiles = (line_delay * across + down) * down;
    const int tile_shift = node_order::level_shift + static_cast<int>(std::bit_width<uint64_t>(2 * order.levels));
    buffer<uint64_t> keys(gpu, count);
    buffer<uint32_t> ids(gpu, count);
    for_each(gpu, count, [=, key = keys.data(), ids = ids.data()] __device__(int64_t id) {
        const node n = places.table[id];
        uint64_t tile = 0;
        if (tiles.row_bands > 0) {
            const int band = places.row_band(n) / tiles.row_bands;
            tile = (places.line_band(n) / tiles.line_bands * line_delay + band) * down + band;
        }
        key[id] = tile << tile_shift | uint64_t{places.half_level(id, n)} << node_order::level_shift |
                  (n.is_piece ? 0 : __clz(n.slots - 1U) - 27);
        ids[id] = static_cast<uint32_t>(id);
    });
    order.by_levels = !tiles;
    order.tile_shift = tile_shift;
    order.keys = buffer<uint64_t>(gpu, count);
    order.nodes = buffer<uint32_t>(gpu, count);
    sort_pairs(gpu, keys.data(), order.keys.data(), ids.data(), order.nodes.data(), count,
               tile_shift + static_cast<int>(std::bit_width(most_tiles - 1)));
}

}  // namespace

node_order order_nodes(const backend& gpu, core::dependencies pattern, int value_bytes) {
    const buffer<core::depth> depths = find_depths(gpu, pattern);
    buffer<summary> report(gpu, 1);
    gpu.fill_bytes(report.data(), 0, report.bytes());
    launch(gpu, summarise, threads_for(std::min<int64_t>(pattern.rows, 1 << 15)), pattern, depths.data(),
           report.data());
    const summary total = detail::read_value(gpu, report.data());

    const std::size_t choice = choose_slot_size(total, value_bytes);
    node_order order{int64_t{total.deepest.level} + 1,
                     static_cast<int64_t>(total.slots[choice]),
                     true,
                     {pattern, slot_sizes[choice], static_cast<int64_t>(total.pieces[choice]), nullptr, nullptr},
                     buffer<int64_t>(gpu),
                     buffer<std::int32_t>(gpu),
                     buffer<uint64_t>(gpu),
                     buffer<uint32_t>(gpu)};
    if (order.slots >= core::row_bits - 1024)
        throw error(errc::too_large,
                    "trivet::trsv_plan: the triangle needs 2^31 slots or more, at up to 7 entries each; use the CPU");
    buffer<uint32_t> piece_half_levels(gpu, order.table.pieces);
    if (order.table.pieces > 0) {
        cut_long_rows(gpu, order);
        launch(gpu, place_pieces, threads_for(order.table.pieces * warp_size), order.table, depths.data(),
               piece_half_levels.data());
    }
    const node_places places{order.table, depths.data(), piece_half_levels.data(),
                             total.deepest.line_level / survey::line_bands + 1};
    sort_nodes(gpu, places, choose_tiles(gpu, places, order), order);
    return order;
}

}  // namespace trivet::gpu
