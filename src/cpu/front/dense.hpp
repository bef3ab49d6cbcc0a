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

}  // namespace trivet::cpu
