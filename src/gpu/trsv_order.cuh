// The first half of the analysis: which tile and which step each row goes to.
#pragma once

#include <cstdint>

#include "gpu/launch.cuh"
#include "gpu/trsv.hpp"

namespace trivet::gpu {

/// A node is a row or a piece of a long one, and has at most slice::most_entries items. A row's items are its entries
/// and then the partial sums of its pieces; the pieces take the items in order, and the row keeps the last. So the
/// latest entries stay with the row, and a very long row becomes a tree.
struct node {
    std::int32_t row;
    bool is_piece;
    int items;
    std::int64_t first_item, length, first_piece;

    __device__ static std::int64_t pieces_for(std::int64_t length) {
        return length > slice::most_entries ? core::ceil_div(length - slice::most_entries, slice::most_entries - 1) : 0;
    }
    /// log2 of its lanes. A piece always has a slice to itself, since it may depend on the piece before it.
    __device__ int log_lanes() const {
        return is_piece ? 5 : 32 - __clz(static_cast<unsigned>(max(items - 1, 0) / slice::lane_entries));
    }
};

/// Pieces are numbered first, row by row, and then the rows.
struct node_table {
    core::dependencies pattern;
    std::int64_t pieces;
    const std::int64_t* first_piece;  ///< by row; null if there are no pieces
    const std::int32_t* piece_rows;

    __host__ __device__ std::int64_t size() const { return pieces + pattern.rows; }
    __device__ node operator[](std::int64_t id) const {
        const bool is_piece = id < pieces;
        const auto row = static_cast<std::int32_t>(is_piece ? piece_rows[id] : id - pieces);
        const std::int64_t length = pattern.length(row);
        if (length <= slice::most_entries) return {row, false, static_cast<int>(length), 0, length, 0};
        const std::int64_t first = first_piece[row], own = first_piece[row + 1] - first;
        const std::int64_t end = length + own - (is_piece ? first + own - id : 0) * slice::most_entries;
        const auto items = static_cast<int>(min(end, std::int64_t{slice::most_entries}));
        return {row, is_piece, items, end - items, length, first};
    }
};

/// Nodes by slot. A key holds, from the top, a tile of the survey, a level and three bits that put wide rows first.
/// Nodes whose keys differ in those three bits at most are a group.
struct node_order {
    std::int64_t levels, lanes;
    bool by_levels;  ///< the keys hold no tile: tiles are yet to be cut from the levels
    node_table table;
    buffer<std::int64_t> first_piece;
    buffer<std::int32_t> piece_rows;
    buffer<std::uint64_t> keys;
    buffer<std::uint32_t> nodes;

    static constexpr int level_shift = 3;
    int tile_shift = 0;
};

/// The pattern has a row at least. Waits.
node_order order_nodes(const backend& gpu, core::dependencies pattern);

}  // namespace trivet::gpu
