// A block of sums in a warp's registers, laid out as the tensor cores want it.
#pragma once

#include "gpu/launch.cuh"

namespace trivet::gpu {

/// Consecutive numbers of the solver's own arrays, which are aligned and so move in one access.
template <class V, int Count = 1>
struct alignas(sizeof(V) * Count < 16 ? sizeof(V) * Count : 16) cell {
    V in[Count];
};

/// Of a pivot, which is never near underflow. It is right to the last bit or two, and has no branch.
template <class V>
__device__ V reciprocal(V pivot) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<V, double>) {
        double guess;
        asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(pivot));
        // One step of third order takes the guess's 20 bits to 60.
        const double error = fma(-pivot, guess, 1.0);
        return fma(guess, fma(error, error, error), guess);
    } else if constexpr (core::is_complex<V>) {
        const core::real<V> scale = reciprocal(core::abs1(pivot));
        const V unit = core::scaled(pivot, scale);
        return core::scaled(core::conj(unit), scale * reciprocal(unit.re * unit.re + unit.im * unit.im));
    } else
#endif
        return V{1} / pivot;
}

/// In fused operations alone, also where the numbers are complex.
template <class V>
__device__ void subtract_product(V& sum, V a, V b) {
    if constexpr (core::is_complex<V>)
        sum = {sum.re - a.re * b.re + a.im * b.im, sum.im - a.re * b.im - a.im * b.re};
    else
        sum -= a * b;
}

/// The columns of its operands that one product takes.
inline constexpr int product_depth = 4;

/// Of Height x Width. Four lanes share a row, and each has pairs of adjacent columns.
template <class V, int Height, int Width>
class warp_sums {
public:
    static constexpr int row_lanes = 4, rows = Height / 8, columns = Width / row_lanes;
    V of[rows][columns] = {};

    /// The place of the block in its operands.
    __device__ explicit warp_sums(int first_row = 0, int first_column = 0)
        : row_(first_row + lane_index() / row_lanes), column_(first_column + lane_index() % row_lanes * 2) {}

    __device__ int row(int i) const { return row_ + 8 * i; }
    __device__ int column(int j) const { return column_ + j / 2 * 8 + j % 2; }

    /// Calls visit(i, j, sum) for the lane's sums, column by column.
    template <class Visit>
    __device__ __forceinline__ void for_each(const Visit& visit) {
#pragma unroll
        for (int j = 0; j < columns; ++j)
#pragma unroll
            for (int i = 0; i < rows; ++i) visit(i, j, of[i][j]);
    }

    /// Adds a(row, k) b(column, k) for k below `product_depth`.
    template <class Left, class Right>
    __device__ __forceinline__ void add_product(const Left& a, const Right& b) {
#if __CUDA_ARCH__ >= 800
        if constexpr (std::is_same_v<core::real<V>, double>) {
            const int k = lane_index() % row_lanes, across = column_ - 2 * k + lane_index() / row_lanes;
            V left[rows];
#pragma unroll
            for (int i = 0; i < rows; ++i) left[i] = a(row(i), k);
#pragma unroll
            for (int j = 0; j < columns; j += 2) {
                const V right = b(across + 4 * j, k);
#pragma unroll
                for (int i = 0; i < rows; i += 2) multiply(left + i, right, of[i] + j, of[i + 1] + j);
            }
        } else
#endif
#pragma unroll
            for (int k = 0; k < product_depth; ++k)
                for_each([&](int i, int j, V& sum) { subtract_product(sum, -a(row(i), k), b(column(j), k)); });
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
        const auto add = [right](double left, double& first, double& second) {
            asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                : "+d"(first), "+d"(second)
                : "d"(left), "d"(right));
        };
        add(upper, c0, c1), add(lower, c2, c3);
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
};

/// One column, with a lane for each row.
template <class V>
class warp_sums<V, warp_size, 1> {
public:
    static constexpr int row_lanes = 1, rows = 1, columns = 1;
    V of[rows][columns] = {};

    __device__ int row(int /*i*/) const { return lane_index(); }
    __device__ int column(int /*j*/) const { return 0; }

    template <class Visit>
    __device__ __forceinline__ void for_each(const Visit& visit) {
        visit(0, 0, of[0][0]);
    }

    /// The terms are added up apart, so that one product need not wait for the last.
    template <class Left, class Right>
    __device__ __forceinline__ void add_product(const Left& a, const Right& b) {
        V terms = a(row(0), 0) * b(0, 0);
#pragma unroll
        for (int k = 1; k < product_depth; ++k) subtract_product(terms, -a(row(0), k), b(0, k));
        of[0][0] += terms;
    }
};

}  // namespace trivet::gpu
