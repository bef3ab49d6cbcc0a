// The patterns of the generated problems. They come without values, and every row holds its diagonal entry.
#pragma once

#include <cstdint>
#include <numeric>

#include "io/host_matrix.hpp"

namespace trivet::io {

/// The square pattern whose row i has the columns that row(i, emit) passes to emit. Threads call it twice for each row.
template <class Row>
host_csr pattern_from_rows(std::int64_t order, Row row) {
    host_csr a{order, order};
    a.offsets.resize(order + 1);
#pragma omp parallel for schedule(dynamic, 256)
    for (std::int64_t i = 0; i < order; ++i) {
        std::int64_t length = 0;
        row(i, [&](std::int64_t /*column*/) { ++length; });
        a.offsets[i + 1] = length;
    }
    std::partial_sum(a.offsets.begin(), a.offsets.end(), a.offsets.begin());
    a.indices.resize(a.offsets.back());
#pragma omp parallel for schedule(guided, 256)
    for (std::int64_t i = 0; i < order; ++i) {
        std::int64_t next = a.offsets[i];
        row(i, [&](std::int64_t column) { a.indices[next++] = column; });
    }
    return a;
}

/// Gives the pattern `a` the values value(row, column).
template <class Value>
host_csr with_values(host_csr a, Value value) {
    a.real.resize(a.nnz());
#pragma omp parallel for schedule(guided, 256)
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) a.real[k] = value(i, a.indices[k]);
    return a;
}

/// Which of a grid point's neighbours it is joined to: those across a face (5 or 7 points), or all (9 or 27).
enum class stencil { star, box };

host_csr grid_pattern(std::int64_t nx, std::int64_t ny, std::int64_t nz, stencil shape, int unknowns = 1);

/// `half_width` entries on each side of the diagonal.
host_csr band_pattern(std::int64_t order, std::int64_t half_width);

/// Each entry is present with probability one half.
host_csr half_full_pattern(std::int64_t order);

/// 2^scale nodes and `degree` times as many uniformly drawn edges, less the repeated ones.
host_csr uniform_graph(int scale, int degree);

/// The same with R-MAT's power law (Chakrabarti, Zhan and Faloutsos, SDM 2004) and the probabilities of Graph500.
host_csr rmat_graph(int scale, int degree);

enum class numbering { reverse_cuthill_mckee, random };

/// Random points in a cube, each joined both ways to its `neighbours` nearest, which must be fewer than the points.
host_csr nearest_neighbour_mesh(std::int32_t points, int neighbours, numbering order);

}  // namespace trivet::io
