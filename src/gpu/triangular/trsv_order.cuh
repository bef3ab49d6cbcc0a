// The first half of the analysis: which tile and which step each row goes to.
#pragma once

#include <cstdint>

#include "gpu/launch.cuh"
#include "gpu/triangular/trsv.hpp"

namespace trivet::gpu {

/// A node is a row or a piece of a long one, and fits one slice. A row's items are its entries and then the partial
/// sums of its pieces; the pieces take the items in order, and the row keeps the last. So the latest entries stay with
/// the row, and a very long row becomes a tree.
struct node {
    std::int32_t row;
    bool is_piece;
    int items, slots;
    std::int64_t first_item, length, first_piece;

    __device__ static std::int64_t pieces_for(std::int64_t length, int slot_size) {
        const int most = warp_size * slot_size;
        return length > most ? core::ceil_div(length - most, most - 1) : 0;
    }
    __device__ static int slots_for(int items, int slot_size) { return max(items - 1, 0) / slot_size + 1; }
};

/// Pieces are numbered first, row by row, and then the rows.
struct node_table {
    core::dependencies pattern;
    int slot_size;
    std::int64_t pieces;
    const std::int64_t* first_piece;  ///< by row; null if there are no pieces
    const std::int32_t* piece_rows;

    __host__ __device__ std::int64_t size() const { return pieces + pattern.rows; }
    __device__ node operator[](std::int64_t id) const {
        const bool is_piece = id < pieces;
        const auto row = static_cast<std::int32_t>(is_piece ? piece_rows[id] : id - pieces);
        const std::int64_t length = pattern.length(row);
        const std::int64_t most = std::int64_t{warp_size} * slot_size;
        const std::int64_t first = length > most ? first_piece[row] : 0;
        const std::int64_t own = length > most ? first_piece[row + 1] - first : 0;
        const std::int64_t end = length + own - (is_piece ? first + own - id : 0) * most;
        const auto items = static_cast<int>(min(end, most));
        return {row, is_piece, items, node::slots_for(items, slot_size), end - items, length, first};
    }
};

/// The nodes in order. A key holds, from the top, a tile of the survey, a level and three bits that put wide rows
/// first. Nodes whose keys differ in those three bits at most are a group.
struct node_order {
    std::int64_t levels, slots;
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
node_order order_nodes(const backend& gpu, core::dependencies pattern, int value_bytes);

}  // namespace trivet::gpu
