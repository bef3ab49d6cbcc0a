// Products and eliminations. Packing an operand applies D, so that costs no pass of its own. Small tiles are not packed
// at all.
#include "cpu/front/dense.hpp"

#include "cpu/front/register_block.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::cpu {
namespace {

template <class V>
TRIVET_INLINE inline V times_pivot(V value, V pivot, core::symmetry kind) {
    return pivot * (core::is_complex<V> && kind == core::symmetry::hermitian ? core::conj(value) : value);
}

template <class V, int Bytes>
struct kernel : register_block<V, Bytes> {
    using base = register_block<V, Bytes>;
    using base::block, base::columns, base::rows, base::width, typename base::lanes;

    /// Rows from `first` of B, times D, as `block` takes them. Those from `end` on are zeros.
    TRIVET_INLINE static void pack_columns(panel_rows<V> b, int first, int end, const V* d, int depth,
                                           core::symmetry kind, V* to) {
        const V* from = b.data + first;
        if (first + columns <= end) {
            for (int p = 0; p < depth; ++p, from += b.ld, to += columns) {
                V row[columns];
                for (int j = 0; j < columns; ++j) row[j] = times_pivot(from[j], d[p], kind);
                __builtin_memcpy(static_cast<void*>(to), row, sizeof row);
            }
            return;
        }
        for (int p = 0; p < depth; ++p, from += b.ld, to += columns)
            for (int j = 0; j < columns; ++j) to[j] = first + j < end ? times_pivot(from[j], d[p], kind) : V{0};
    }

    TRIVET_INLINE static void product(dense_tile<V> c, panel_rows<V> a, panel_rows<V> b, const V* d, int depth,
                                      core::symmetry kind, V* scratch) {
        V* packed_b = scratch + core::round_up(c.rows, rows) * depth;
        for (int p = 0; p < depth; ++p) {
            const V* from = a.data + p * a.ld;
            for (int i = 0; i < c.rows; i += rows) {
                V* to = scratch + i * depth + p * rows;
                if (i + rows <= c.rows)
                    for (int k = 0; k < rows; k += width) lanes::at(from + i + k).store(to + k);
                else
                    for (int k = 0; k < rows; ++k) to[k] = i + k < c.rows ? from[i + k] : V{0};
            }
        }
        // A few columns at a time, so that each is read in one stream.
        constexpr int streams = 8;
        for (int p = 0; p < depth; p += streams)
            for (int j = 0; j < c.columns; j += columns)
                pack_columns({b.data + p * b.ld, b.ld}, j, c.columns, d + p, std::min(streams, depth - p), kind,
                             packed_b + j * depth + p * columns);
        for (int j = 0; j < c.columns; j += columns)
            for (int i = c.on_diagonal ? j / rows * rows : 0; i < c.rows; i += rows)
                block(c.rows - i, &c(i, j), c.ld, scratch + i * depth, rows, packed_b + j * depth, depth);
    }

    /// Columns from j of a tile lose the products of its first `depth` columns.
    TRIVET_INLINE static void look_left(dense_tile<V> t, int j, panel_rows<V> across, const V* pivots, int depth,
                                        core::symmetry kind, V* scratch) {
        if (depth == 0) return;
        pack_columns(across, j, t.columns, pivots, depth, kind, scratch);
        for (int i = first_row(t, j); i < t.rows; i += rows)
            block(t.rows - i, &t(i, j), t.ld, &t(i, 0), t.ld, scratch, depth);
    }
    TRIVET_INLINE static int first_row(dense_tile<V> t, int j) { return t.on_diagonal ? j / width * width : 0; }

    /// Column p is divided by its pivot, and the next `count` columns lose it, each times its own weight.
    TRIVET_INLINE static void eliminate_column(dense_tile<V> t, int p, V inverse, const V* weights, int count) {
        for (int i = first_row(t, p); i < t.rows; i += width) {
            const lanes multipliers = lanes::at(&t(i, p)) * inverse;
            multipliers.store(&t(i, p));
            for (int c = 0; c < count; ++c)
                (lanes::at(&t(i, p + 1 + c)) - multipliers * weights[c]).store(&t(i, p + 1 + c));
        }
    }

    TRIVET_INLINE static void diagonal(const dense_tile<V>* sides, int count, core::symmetry kind,
                                       core::pivot_floor<V> floor, V* pivots, V* scratch) {
        const int last = kind == core::symmetry::general ? 1 : 0, size = sides[0].columns;
        for (int j = 0; j < size; j += columns) {
            for (int s = 0; s <= last; ++s)
                look_left(sides[s], j, {sides[last - s].data, sides[last - s].ld}, pivots, std::min(j, count), kind,
                          scratch);
            for (int p = j, end = std::min(j + columns, size); p < std::min(end, count); ++p) {
                const V inverse = V{1} / (pivots[p] = floor(sides[0](p, p), kind));
                V weights[2][columns];
                for (int s = 0; s <= last; ++s)
                    for (int c = p + 1; c < end; ++c) {
                        const V entry = sides[last - s](c, p);
                        weights[s][c - p - 1] = kind == core::symmetry::hermitian ? core::conj(entry) : entry;
                    }
                for (int s = 0; s <= last; ++s) eliminate_column(sides[s], p, inverse, weights[s], end - p - 1);
            }
        }
    }

    TRIVET_INLINE static void below(dense_tile<V> t, int count, core::symmetry kind, panel_rows<V> across,
                                    const V* pivots, V* scratch) {
        for (int j = 0; j < t.columns; j += columns) {
            look_left(t, j, across, pivots, std::min(j, count), kind, scratch);
            for (int p = j, end = std::min(j + columns, t.columns); p < std::min(end, count); ++p) {
                V weights[columns];
                for (int c = p + 1; c < end; ++c)
                    weights[c - p - 1] = times_pivot(across.data[c + p * across.ld], pivots[p], kind);
                eliminate_column(t, p, V{1} / pivots[p], weights, end - p - 1);
            }
        }
    }
};

}  // namespace

template <class V>
void subtract_product(dense_tile<V> c, panel_rows<V> a, panel_rows<V> b, const V* d, int depth, core::symmetry kind,
                      V* scratch) {
    with_widest_vectors([&]<int Bytes>() TRIVET_INLINE {
        for (int p = 0; p < depth; p += product_depth)
            kernel<V, Bytes>::product(c, {a.data + p * a.ld, a.ld}, {b.data + p * b.ld, b.ld}, d + p,
                                      std::min(product_depth, depth - p), kind, scratch);
    });
}

template <class V>
void eliminate_diagonal(const dense_tile<V>* sides, int count, core::symmetry kind, core::pivot_floor<V> floor,
                        V* pivots, V* scratch) {
    with_widest_vectors([&]<int Bytes>()
                            TRIVET_INLINE { kernel<V, Bytes>::diagonal(sides, count, kind, floor, pivots, scratch); });
}

template <class V>
void eliminate_below(dense_tile<V> tile, int count, core::symmetry kind, panel_rows<V> across, const V* pivots,
                     V* scratch) {
    with_widest_vectors([&]<int Bytes>()
                            TRIVET_INLINE { kernel<V, Bytes>::below(tile, count, kind, across, pivots, scratch); });
}

#define INSTANTIATE(T)                                                                          \
    template decltype(subtract_product<core::native<T>>) subtract_product<core::native<T>>;     \
    template decltype(eliminate_diagonal<core::native<T>>) eliminate_diagonal<core::native<T>>; \
    template decltype(eliminate_below<core::native<T>>) eliminate_below<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::cpu
