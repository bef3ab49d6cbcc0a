// The one kernel under all arithmetic on tiles: a block of sums in registers.
// Source: Goto and van de Geijn, ACM Trans. Math. Software 34(3), 2008.
#pragma once

#include "cpu/front/lanes.hpp"

namespace trivet::cpu {

template <class V, int Bytes>
struct register_block {
    using lanes = front_lanes<V, Bytes>;
    using real = core::real<V>;
    static constexpr int parts = core::is_complex<V> ? 2 : 1;
    /// The sums fill three quarters of the registers.
    static constexpr int vectors = 3, reals = Bytes == 64 ? 8 : 4;
    static constexpr int width = lanes::count, rows = vectors * width, columns = reals / parts;

    /// A block of C loses A B. The rows of B lie one after another.
    template <int Vectors>
    TRIVET_INLINE static void block(V* c, int ld, const V* a, int a_ld, const V* b, int depth) {
        lanes sums[reals][Vectors] = {};
        const auto* from = reinterpret_cast<const real*>(b);
        for (int p = 0; p < depth; ++p, a += a_ld, from += reals) {
            lanes column[Vectors];
#pragma GCC unroll 3
            for (int i = 0; i < Vectors; ++i) column[i] = lanes::at(a + i * width);
#pragma GCC unroll 8
            for (int j = 0; j < reals; ++j)
#pragma GCC unroll 3
                for (int i = 0; i < Vectors; ++i) sums[j][i].v += column[i].v * from[j];
        }
#pragma GCC unroll 8
        for (int j = 0; j < columns; ++j)
#pragma GCC unroll 3
            for (int i = 0; i < Vectors; ++i) {
                lanes total = sums[parts * j][i];
                if constexpr (parts == 2) total = total + sums[2 * j + 1][i].times_i();
                (lanes::at(c + j * ld + i * width) - total).store(c + j * ld + i * width);
            }
    }
    TRIVET_INLINE static void block(int height, V* c, int ld, const V* a, int a_ld, const V* b, int depth) {
        if (height > 2 * width) return block<3>(c, ld, a, a_ld, b, depth);
        if (height > width) return block<2>(c, ld, a, a_ld, b, depth);
        block<1>(c, ld, a, a_ld, b, depth);
    }
};

}  // namespace trivet::cpu
