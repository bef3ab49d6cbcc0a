// The recurrences of an inversion within one tile, a block of columns at a time.
#include "cpu/front/dense.hpp"
#include "cpu/front/register_block.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::cpu {
namespace {

template <class V, int Bytes>
struct inverse_kernel : register_block<V, Bytes> {
    using base = register_block<V, Bytes>;
    using base::block, base::columns, base::rows, base::width, typename base::lanes;

    core::symmetry kind;

    TRIVET_INLINE V mirrored(V value) const {
        return core::is_complex<V> && kind == core::symmetry::hermitian ? core::conj(value) : value;
    }
    TRIVET_INLINE V weight(panel_rows<V> weights, int row, int column) const {
        return mirrored(weights.data[row + column * weights.ld]);
    }

    /// The columns from `first` to `end` of `depth` rows from `top`, as `block` takes them.
    TRIVET_INLINE void pack(panel_rows<V> weights, int top, int depth, int first, int end, V* to) const {
        for (int p = 0; p < depth; ++p, to += columns)
#pragma GCC unroll 8
            for (int j = 0; j < columns; ++j) to[j] = first + j < end ? weight(weights, top + p, first + j) : V{0};
    }

    TRIVET_INLINE void product(dense_tile<V> c, int count, panel_rows<V> a, panel_rows<V> weights, int depth,
                               V* packed) const {
        for (int j = 0; j < count; j += columns) {
            pack(weights, 0, depth, j, count, packed);
            for (int i = c.on_diagonal ? j / width * width : 0; i < c.rows; i += rows)
                block(c.rows - i, &c(i, j), c.ld, a.data + i, static_cast<int>(a.ld), packed, depth);
        }
    }

    /// Finishes the rows from `top` of the columns from `first` to `end`. Leaves the later rows' weights packed.
    TRIVET_INLINE void finish_rows(dense_tile<V> t, int top, int first, int end, panel_rows<V> weights,
                                   V* packed) const {
        const int depth = t.columns - end;
        pack(weights, end, depth, first, end, packed);
        for (int i = top; i < t.rows && depth > 0; i += rows)
            block(t.rows - i, &t(i, first), t.ld, &t(i, end), t.ld, packed, depth);
        for (int c = end - 1; c > first; --c)
            for (int i = top; i < t.rows; i += width) {
                const lanes known = lanes::at(&t(i, c));
                for (int j = first; j < c; ++j) (lanes::at(&t(i, j)) - known * weight(weights, c, j)).store(&t(i, j));
            }
    }

    TRIVET_INLINE void below(dense_tile<V> t, int count, panel_rows<V> weights, V* packed) const {
        for (int j = (count - 1) / columns * columns; j >= 0; j -= columns)
            finish_rows(t, 0, j, std::min(j + columns, count), weights, packed);
    }

    /// The square on the diagonal from `first` to `end`, once its rows and columns are finished beyond it.
    TRIVET_INLINE void finish_square(const dense_tile<V>* sides, int last, int first, int end,
                                     const panel_rows<V>* weights, const V* pivots, V* const* packed) const {
        constexpr int ld = core::round_up(columns, width);
        const int size = end - first;
        V square[2][columns][ld];
        for (int s = 0; s <= last; ++s) {
            std::fill_n(square[s][0], columns * ld, V{0});
            block(columns, square[s][0], ld, &sides[s](first, end), sides[s].ld, packed[s], sides[s].columns - end);
        }
        for (int j = size - 1; j >= 0; --j) {
            const auto finished = [&](int s, int i) {
                V sum = sides[s](first + i, first + j) + square[s][j][i];
                for (int c = j + 1; c < size; ++c)
                    sum -= sides[s](first + i, first + c) * weight(weights[s], first + c, first + j);
                return sum;
            };
            for (int s = 0; s <= last; ++s)
                for (int i = j + 1; i < size; ++i)
                    sides[last - s](first + j, first + i) = mirrored(sides[s](first + i, first + j) = finished(s, i));
            V own = finished(0, j) + V{1} / pivots[first + j];
            if (core::is_complex<V> && kind == core::symmetry::hermitian) own = core::real_part(own);
            sides[0](first + j, first + j) = sides[last](first + j, first + j) = own;
        }
    }

    TRIVET_INLINE void diagonal(const dense_tile<V>* sides, int count, const panel_rows<V>* weights, const V* pivots,
                                V* scratch) const {
        const int last = kind == core::symmetry::general ? 1 : 0, size = sides[0].rows;
        V* const packed[2] = {scratch, scratch + columns * size};
        for (int first = (count - 1) / columns * columns; first >= 0; first -= columns) {
            const int end = std::min(first + columns, count);
            for (int s = 0; s <= last; ++s) {
                const dense_tile<V> own = sides[s], other = sides[last - s];
                finish_rows(own, end, first, end, weights[s], packed[s]);
                for (int i = end; i < size; ++i)
#pragma GCC unroll 8
                    for (int j = 0; j < columns; ++j)
                        if (first + j < end) other(first + j, i) = mirrored(own(i, first + j));
            }
            finish_square(sides, last, first, end, weights, pivots, packed);
        }
    }
};

}  // namespace

template <class V>
void subtract_weighted(dense_tile<V> c, int count, panel_rows<V> a, panel_rows<V> weights, int depth,
                       core::symmetry kind, V* scratch) {
    with_widest_vectors([&]<int Bytes>() TRIVET_INLINE {
        inverse_kernel<V, Bytes>{{}, kind}.product(c, count, a, weights, depth, scratch);
    });
}

template <class V>
void invert_below(dense_tile<V> tile, int count, core::symmetry kind, panel_rows<V> weights, V* scratch) {
    with_widest_vectors([&]<int Bytes>() TRIVET_INLINE {
        inverse_kernel<V, Bytes>{{}, kind}.below(tile, count, weights, scratch);
    });
}

template <class V>
void invert_diagonal(const dense_tile<V>* sides, int count, core::symmetry kind, const panel_rows<V>* weights,
                     const V* pivots, V* scratch) {
    with_widest_vectors([&]<int Bytes>() TRIVET_INLINE {
        inverse_kernel<V, Bytes>{{}, kind}.diagonal(sides, count, weights, pivots, scratch);
    });
}

#define INSTANTIATE(T)                                                                        \
    template decltype(subtract_weighted<core::native<T>>) subtract_weighted<core::native<T>>; \
    template decltype(invert_below<core::native<T>>) invert_below<core::native<T>>;           \
    template decltype(invert_diagonal<core::native<T>>) invert_diagonal<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::cpu
