// A quarter of a tile in a warp's registers, laid out as the tensor cores want it.
#pragma once

#include "gpu/front/front.hpp"
#include "gpu/launch.cuh"

namespace trivet::gpu {

/// A number of the solver's own arrays, which is aligned to its size and so moves in one access.
template <class V>
struct alignas(sizeof(V)) cell {
    V value;
};

/// What another block may have written during this launch.
template <class V>
__device__ V load_fresh(const V* p) {
    if constexpr (core::is_complex<V>) {
        using pair = std::conditional_t<sizeof(V) == 16, double2, float2>;
        const pair both = __ldcg(reinterpret_cast<const pair*>(p));
        return {both.x, both.y};
    } else {
        return __ldcg(p);
    }
}

/// Columns of a tile in shared memory. Their padding spreads four of them over all the banks.
template <class V>
struct shared_columns {
    static constexpr int ld = front_tile<V> + 32 / sizeof(V);
    cell<V>* first;

    __device__ V& operator()(int row, int column) const { return first[row + column * ld].value; }
    __device__ shared_columns from(int row, int column) const { return {first + row + column * ld}; }
    /// The place in a column's padding for a factor that goes with it.
    __device__ V& weight(int column) const { return (*this)(front_tile<V>, column); }
};

/// The columns of its operands that one product takes.
inline constexpr int product_depth = 4;

template <class V>
class warp_sums {
public:
    static constexpr int extent = front_tile<V> / 2;
    /// A lane has so many rows, and twice as many columns.
    static constexpr int rows = extent / 8, columns = 2 * rows;

    /// The place of the quarter in its tile.
    __device__ warp_sums(int first_row, int first_column)
        : row_(first_row + lane_index() / 4), column_(first_column + lane_index() % 4 * 2) {}

    __device__ int row(int i) const { return row_ + 8 * i; }
    __device__ int column(int j) const { return column_ + j / 2 * 8 + j % 2; }

    /// Calls visit(i, j, sum) for the lane's sums, column by column.
    template <class Visit>
    __device__ __forceinline__ void for_each(const Visit& visit) {
#pragma unroll
        for (int j = 0; j < columns; ++j)
#pragma unroll
            for (int i = 0; i < rows; ++i) visit(i, j, sums_[i][j]);
    }

    /// Adds term(i, j) to each. The loads of half of them are on their way together; more would not find registers.
    template <class Term>
    __device__ __forceinline__ void add(const Term& term) {
#pragma unroll
        for (int first = 0; first < columns; first += rows) {
            V terms[rows][rows];
#pragma unroll
            for (int k = 0; k < rows * rows; ++k) terms[k % rows][k / rows] = term(k % rows, first + k / rows);
#pragma unroll
            for (int k = 0; k < rows * rows; ++k) sums_[k % rows][first + k / rows] += terms[k % rows][k / rows];
        }
    }

    /// Adds A B^T for `product_depth` columns of a tile's rows; if Weighted, with B's columns times their weights.
    template <bool Weighted>
    __device__ __forceinline__ void add_product(shared_columns<V> a, shared_columns<V> b) {
#if __CUDA_ARCH__ >= 800
        if constexpr (std::is_same_v<core::real<V>, double>) {
            const int k = lane_index() % 4, across = column_ - 2 * k + lane_index() / 4;
            V left[rows];
#pragma unroll
            for (int i = 0; i < rows; ++i) left[i] = a(row(i), k);
#pragma unroll
            for (int j = 0; j < columns; j += 2) {
                const V right = Weighted ? b(across + 4 * j, k) * b.weight(k) : b(across + 4 * j, k);
#pragma unroll
                for (int i = 0; i < rows; i += 2) multiply(left + i, right, sums_[i] + j, sums_[i + 1] + j);
            }
        } else
#endif
#pragma unroll
            for (int k = 0; k < product_depth; ++k) {
                V left[rows];
#pragma unroll
                for (int i = 0; i < rows; ++i) left[i] = Weighted ? a(row(i), k) * b.weight(k) : a(row(i), k);
                for_each([&](int i, int j, V& sum) { sum += left[i] * b(column(j), k); });
            }
    }

private:
#if __CUDA_ARCH__ >= 800
    /// A block of 16 x 8 gains the product of 16 x 4 and 4 x 8.
    __device__ static void multiply(double upper, double lower, double right, double& c0, double& c1, double& c2,
                                    double& c3) {
#if __CUDA_ARCH__ >= 900
        asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
            : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
            : "d"(upper), "d"(lower), "d"(right));
#else
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%4}, {%6}, {%0, %1};"
            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2, %3}, {%5}, {%6}, {%2, %3};"
            : "+&d"(c0), "+&d"(c1), "+d"(c2), "+d"(c3)
            : "d"(upper), "d"(lower), "d"(right));
#endif
    }
    __device__ static void multiply(const V* a, V b, V* upper, V* lower) {
        if constexpr (core::is_complex<V>) {
            multiply(a[0].re, a[1].re, b.re, upper[0].re, upper[1].re, lower[0].re, lower[1].re);
            multiply(a[0].re, a[1].re, b.im, upper[0].im, upper[1].im, lower[0].im, lower[1].im);
            multiply(a[0].im, a[1].im, -b.im, upper[0].re, upper[1].re, lower[0].re, lower[1].re);
            multiply(a[0].im, a[1].im, b.re, upper[0].im, upper[1].im, lower[0].im, lower[1].im);
        } else {
            multiply(a[0], a[1], b, upper[0], upper[1], lower[0], lower[1]);
        }
    }
#endif

    int row_, column_;
    V sums_[rows][columns] = {};
};

}  // namespace trivet::gpu
