#include "io/host_dense.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/memory.hpp"

namespace trivet::io {

std::complex<double> element(const host_csr& a, std::int64_t i, std::int64_t j) {
    const auto end = a.indices.begin() + a.offsets[i + 1];
    const auto found = std::lower_bound(a.indices.begin() + a.offsets[i], end, j);
    return found != end && *found == j ? a.value(found - a.indices.begin()) : 0;
}

host_dense dense_block(const host_csr& a, std::string_view name, std::int64_t first_row, std::int64_t first_col,
                       std::int64_t rows, std::int64_t cols) {
    // Its user makes a second copy, in the precision of the work.
    const double bytes = 2.0 * sizeof(double) * (a.is_complex ? 2 : 1) * rows * cols;
    require_memory(bytes, fmt::format("{}: a dense {} x {} matrix", name, rows, cols));
    host_dense block{rows, cols, std::vector<double>(rows * cols), std::vector<double>(a.is_complex ? rows * cols : 0),
                     a.is_complex};
    for (std::int64_t i = 0; i < rows; ++i)
        for (std::int64_t k = a.offsets[first_row + i]; k < a.offsets[first_row + i + 1]; ++k) {
            const std::int64_t j = a.indices[k] - first_col;
            if (j < 0 || j >= cols) continue;
            block.real[i + j * rows] = a.real[k];
            if (a.is_complex) block.imag[i + j * rows] = a.imag[k];
        }
    return block;
}

}  // namespace trivet::io
