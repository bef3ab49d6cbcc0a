// The arithmetic on one tile of a front.
#pragma once

#include "core/front/plan.hpp"

namespace trivet::cpu {

/// The kernels read and write whole vectors and whole blocks of columns. So a tile has room for so many more rows and
/// columns, which start as zeros.
template <class V>
inline constexpr int tile_padding = 64 / sizeof(V);
inline constexpr int column_padding = 8;

/// Products take so many columns of their operands at a time.
inline constexpr int product_depth = 120;

/// One side of a tile, column-major. Of one on the diagonal only the lower triangle means anything.
template <class V>
struct dense_tile {
    V* data;
    int rows, columns, ld;
    bool on_diagonal;

    V& operator()(int i, int j) const { return data[i + j * ld]; }
};

/// Calls body(j, column, rows) for each column of a piece, with the tile's column that takes it. rows(visit) then calls
/// visit(i, row) for its entries, where column[row] takes the piece's row i.
template <class V, class Body>
void for_columns_of(const core::update_piece& piece, const core::tile_task& task, const std::int32_t* places, int tile,
                    dense_tile<V> in, const Body& body) {
    const std::int32_t* rows = places + piece.places + piece.first_row;
    const std::int32_t* columns = places + piece.places + piece.first_column;
    const int count = piece.rows;
    // The last rows are often consecutive.
    int solid = count - 1;
    while (solid > 0 && rows[solid - 1] + 1 == rows[solid]) --solid;
    for (int j = 0; j < piece.columns; ++j)
        body(j, &in(0, columns[j] - task.column * tile) - task.row * tile, [&](const auto& visit) {
            int i = in.on_diagonal ? j : 0;
            for (; i < solid; ++i) visit(i, rows[i]);
            for (const int shift = rows[solid] - solid; i < count; ++i) visit(i, shift + i);
        });
}

/// Rows of a panel, column-major.
template <class V>
struct panel_rows {
    const V* data;
    std::int64_t ld;
};

/// C -= A D B^T over `depth` columns; with Hermitian factors, A D B^H. `scratch` holds 2 `product_depth` padded
/// columns.
template <class V>
void subtract_product(dense_tile<V> c, panel_rows<V> a, panel_rows<V> b, const V* d, int depth, core::symmetry kind,
                      V* scratch);

/// Eliminates the first `count` columns of a tile on the diagonal, which has one side or two, and writes the pivots.
template <class V>
void eliminate_diagonal(const dense_tile<V>* sides, int count, core::symmetry kind, core::pivot_floor<V> floor,
                        V* pivots, V* scratch);

/// The same below the diagonal, where `across` are the other side's rows of the tile on the diagonal.
template <class V>
void eliminate_below(dense_tile<V> tile, int count, core::symmetry kind, panel_rows<V> across, const V* pivots,
                     V* scratch);

/// The tiles of an inversion have room for a vector of rows and a block of columns that start anywhere. Their
/// `scratch` holds two blocks of columns, and `weights` are rows of a factor, conjugated if it is Hermitian.
///
/// The first `count` columns of C lose A times `depth` rows of weights.
template <class V>
void subtract_weighted(dense_tile<V> c, int count, panel_rows<V> a, panel_rows<V> weights, int depth,
                       core::symmetry kind, V* scratch);

/// Finishes the first `count` columns of a tile, from the last. The weights are those of the tile on the diagonal.
template <class V>
void invert_below(dense_tile<V> tile, int count, core::symmetry kind, panel_rows<V> weights, V* scratch);

/// The same on the diagonal. Each side is a whole square, and the other's transpose; those columns start as their lower
/// parts alone.
template <class V>
void invert_diagonal(const dense_tile<V>* sides, int count, core::symmetry kind, const panel_rows<V>* weights,
                     const V* pivots, V* scratch);

}  // namespace trivet::cpu
