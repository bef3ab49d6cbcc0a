// Dense matrices and vectors on the host.
#pragma once

#include <complex>
#include <cstdint>
#include <string_view>
#include <vector>

#include "io/host_matrix.hpp"

namespace trivet::io {

/// Column-major, with no gap between columns.
struct host_dense {
    std::int64_t rows = 0;
    std::int64_t cols = 0;
    std::vector<double> real = {};
    /// As long as `real` if the matrix is complex, else empty.
    std::vector<double> imag = {};
    bool is_complex = false;

    std::int64_t size() const { return std::ssize(real); }
    std::complex<double> value(std::int64_t position) const {
        return {real[position], is_complex ? imag[position] : 0.0};
    }
    std::complex<double> operator()(std::int64_t i, std::int64_t j) const { return value(i + j * rows); }
};

/// a(i, j), or zero if it is not stored.
std::complex<double> element(const host_csr& a, std::int64_t i, std::int64_t j);

/// The `rows` x `cols` block of `a` whose first element is (first_row, first_col). `name` stands for `a` in an error.
/// @throws error with errc::too_large if it would not fit in memory.
host_dense dense_block(const host_csr& a, std::string_view name, std::int64_t first_row, std::int64_t first_col,
                       std::int64_t rows, std::int64_t cols);

/// A copy of `a` in the memory of `ctx`. A real T takes the real parts. Waits.
template <scalar T>
buffer<T> upload(const context& ctx, const host_dense& a) {
    return tabulate<T>(ctx, a.size(), [&](std::int64_t k) { return narrow<T>(a.value(k)); });
}

/// A copy on the host of the column-major `rows` x `cols` matrix that `values` starts with. Waits.
template <scalar T>
host_dense download(const buffer<T>& values, std::int64_t rows, std::int64_t cols = 1) {
    const std::vector<T> host = values.to_host();
    host_dense a{rows, cols, std::vector<double>(rows * cols), std::vector<double>(real_scalar<T> ? 0 : rows * cols),
                 !real_scalar<T>};
    for (std::int64_t k = 0; k < a.size(); ++k) {
        a.real[k] = std::real(host[k]);
        if (a.is_complex) a.imag[k] = std::imag(host[k]);
    }
    return a;
}

}  // namespace trivet::io
