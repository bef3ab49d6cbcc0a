// A singular matrix with a border that makes it regular.
#pragma once

#include <vector>

#include "matrix/download.hpp"
#include "trivet/csr.hpp"

namespace trivet::solvers {

/// [A, scale C; scale R^H, 0], where A counts from 0 and the blocks C and R are column-major with no gaps. It is
/// regular if C completes the range of A, and no null vector of A is at right angles to R. Waits.
/// Source: Ben-Israel and Greville, Generalized Inverses, 2003.
template <scalar T, sparse_index I>
csr_matrix<T, std::int64_t> bordered(const context& ctx, csr_view<const T, I> a, matrix_view<const T> c,
                                     matrix_view<const T> r, real_of<T> scale) {
    const std::int64_t n = a.rows, count = c.cols;
    const std::vector<I> given_offsets = download(ctx, a.offsets, n + 1),
                         given_columns = download(ctx, a.indices, a.nnz);
    const std::vector<T> given = download(ctx, a.values, a.nnz), right = download(ctx, c.data, n * count),
                         below = download(ctx, r.data, n * count);
    std::vector<std::int64_t> offsets{0}, columns;
    std::vector<T> values;
    const auto add = [&](std::int64_t column, T value) {
        if (value == T{0}) return;
        columns.push_back(column);
        values.push_back(value);
    };
    for (std::int64_t i = 0; i < n; ++i) {
        for (I k = given_offsets[i]; k < given_offsets[i + 1]; ++k) add(given_columns[k], given[k]);
        for (std::int64_t j = 0; j < count; ++j) add(n + j, scale * right[j * n + i]);
        offsets.push_back(std::ssize(columns));
    }
    for (std::int64_t j = 0; j < count; ++j) {
        for (std::int64_t i = 0; i < n; ++i) {
            T value = below[j * n + i];
            if constexpr (!real_scalar<T>) value = std::conj(value);
            add(i, scale * value);
        }
        offsets.push_back(std::ssize(columns));
    }
    return {n + count, n + count, buffer(ctx, offsets), buffer(ctx, columns), buffer(ctx, values)};
}

}  // namespace trivet::solvers
