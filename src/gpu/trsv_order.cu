#include "gpu/trsv_order.cuh"

#include <bit>

#include "core/search.hpp"
#include "core/trsv_tiling.hpp"
#include "gpu/primitives.hpp"

namespace trivet::gpu {
namespace {

using core::survey_cell;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

struct summary {
    unsigned long long pieces, lanes;
    core::depth deepest;
};

__global__ void summarise(core::dependencies g, const core::depth* depths, summary* total) {
    core::depth deepest{};
    unsigned long long pieces = 0, lanes = 0;
    for (int64_t row = thread_index(); row < g.rows; row += int64_t{gridDim.x} * blockDim.x) {
        const int64_t length = g.length(row), own = node::pieces_for(length);
        const auto items = static_cast<int>(min(length, int64_t{slice::most_entries}));
        deepest = {max(deepest.level, depths[row].level), max(deepest.line_level, depths[row].line_level)};
        pieces += own;
        lanes += own * warp_size + (1 << node{0, false, items, 0, 0, 0}.log_lanes());
    }
    deepest = {__reduce_max_sync(full_warp, deepest.level), __reduce_max_sync(full_warp, deepest.line_level)};
    pieces = sum_over_lanes(pieces);
    lanes = sum_over_lanes(lanes);
    if (lane_index() != 0) return;
    atomicMax(&total->deepest.level, deepest.level);
    atomicMax(&total->deepest.line_level, deepest.line_level);
    atomicAdd(&total->pieces, pieces);
    atomicAdd(&total->lanes, lanes);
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
    level = __reduce_max_sync(full_warp, level);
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
        return static_cast<int>((g.offsets[n.row] + row_work * n.row) * survey_cell::row_bands /
                                (g.entries + row_work * g.rows));
    }
    __device__ int line_band(const node& n) const { return depths[n.row].line_level / line_band_width; }
};

__global__ void survey(node_places places, int levels, survey_cell* cells) {
    const int64_t id = thread_index();
    const unsigned present = __ballot_sync(full_warp, id < places.table.size());
    if (id >= places.table.size()) return;
    const node n = places.table[id];
    const int cell = places.row_band(n) * survey_cell::line_bands + places.line_band(n);
    const auto level = static_cast<int>(places.half_level(id, n) / 2);
    const unsigned peers = __match_any_sync(present, cell);
    const int lanes = __reduce_add_sync(peers, 1 << n.log_lanes());
    const int first = __reduce_min_sync(peers, level), last = __reduce_max_sync(peers, level);
    if (lane_index() != __ffs(peers) - 1) return;
    atomicAdd(&cells[cell].lanes, static_cast<unsigned long long>(lanes));
    atomicMax(&cells[cell].last_level, last);
    atomicMax(&cells[cell].levels_from_first, levels - first);
}

void cut_long_rows(const backend& gpu, node_order& order) {
    const core::dependencies g = order.table.pattern;
    order.first_piece = buffer<int64_t>(gpu, g.rows + 1);
    order.piece_rows = buffer<std::int32_t>(gpu, order.table.pieces);
    int64_t* first_piece = order.first_piece.data();
    std::int32_t* piece_rows = order.piece_rows.data();
    for_each(gpu, g.rows + 1,
             [=] __device__(int64_t row) { first_piece[row] = row < g.rows ? node::pieces_for(g.length(row)) : 0; });
    exclusive_sum(gpu, first_piece, first_piece, g.rows + 1);
    for_each(gpu, order.table.pieces, [=] __device__(int64_t piece) {
        piece_rows[piece] =
            core::first_not(0, static_cast<int>(g.rows), [&](int row) { return first_piece[row + 1] <= piece; });
    });
    order.table.first_piece = first_piece;
    order.table.piece_rows = piece_rows;
}

core::tiling choose_tiles(const backend& gpu, const node_places& places, const node_order& order) {
    if (!core::worth_surveying(order.lanes, order.levels)) return {};
    buffer<survey_cell> cells(gpu, int64_t{survey_cell::row_bands} * survey_cell::line_bands);
    gpu.fill_bytes(cells.data(), 0, cells.bytes());
    launch(gpu, survey, threads_for(places.table.size()), places, static_cast<int>(order.levels), cells.data());
    return core::choose_tiling(cells.to_host(), order.levels, gpu.limits().multiprocessors);
}

void sort_nodes(const backend& gpu, const node_places& places, core::tiling tiles, node_order& order) {
    const int64_t count = places.table.size();
    const int across = tiles ? core::ceil_div(survey_cell::line_bands, tiles.line_bands) : 1;
    const unsigned most_tiles = tiles ? across * core::ceil_div(survey_cell::row_bands, tiles.row_bands) : 1;
    const int tile_shift = node_order::level_shift + static_cast<int>(std::bit_width<uint64_t>(2 * order.levels));
    buffer<uint64_t> keys(gpu, count);
    buffer<uint32_t> ids(gpu, count);
    for_each(gpu, count, [=, key = keys.data(), ids = ids.data()] __device__(int64_t id) {
        const node n = places.table[id];
        const uint64_t tile = tiles.row_bands == 0 ? 0
                                                   : places.row_band(n) / tiles.row_bands * across +
                                                         places.line_band(n) / tiles.line_bands;
        key[id] =
            tile << tile_shift | uint64_t{places.half_level(id, n)} << node_order::level_shift | (5 - n.log_lanes());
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

node_order order_nodes(const backend& gpu, core::dependencies pattern) {
    const buffer<core::depth> depths = find_depths(gpu, pattern);
    buffer<summary> report(gpu, 1);
    gpu.fill_bytes(report.data(), 0, report.bytes());
    launch(gpu, summarise, threads_for(core::ceil_div(pattern.rows, 16)), pattern, depths.data(), report.data());
    const summary total = detail::read_value(gpu, report.data());

    node_order order{int64_t{total.deepest.level} + 1,
                     static_cast<int64_t>(total.lanes),
                     true,
                     {pattern, static_cast<int64_t>(total.pieces), nullptr, nullptr},
                     buffer<int64_t>(gpu),
                     buffer<std::int32_t>(gpu),
                     buffer<uint64_t>(gpu),
                     buffer<uint32_t>(gpu)};
    if (order.table.size() >= core::row_bits - warp_size)
        throw error(
            errc::too_large,
            "trivet::trsv_plan: the rows of A and the pieces of its long rows number 2^31 or more; use the CPU");
    buffer<uint32_t> piece_half_levels(gpu, order.table.pieces);
    if (order.table.pieces > 0) {
        cut_long_rows(gpu, order);
        launch(gpu, place_pieces, threads_for(order.table.pieces * warp_size), order.table, depths.data(),
               piece_half_levels.data());
    }
    const node_places places{order.table, depths.data(), piece_half_levels.data(),
                             total.deepest.line_level / survey_cell::line_bands + 1};
    sort_nodes(gpu, places, choose_tiles(gpu, places, order), order);
    return order;
}

}  // namespace trivet::gpu
