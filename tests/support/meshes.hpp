// Discretised problems for the tests of multigrid.
#pragma once

#include <array>
#include <functional>

#include "support/systems.hpp"

namespace trivet::test {

using point = std::array<std::int64_t, 3>;

/// Finite volumes on a box of cells. flux(from, to) is the conductance between neighbours; `to` may lie outside, where
/// the value is zero, unless the edge is `free`.
inline sparse fluxes(point size, const std::function<double(point, point)>& flux, bool free = false) {
    const std::int64_t n = size[0] * size[1] * size[2];
    const point stride{1, size[0], size[0] * size[1]};
    sparse a{n, n};
    for (std::int64_t i = 0; i < n; ++i) {
        const point here{i % size[0], i / size[0] % size[1], i / stride[2]};
        double sum = 0;
        for (int axis = 0; axis < 3; ++axis)
            for (const int step : {-1, 1}) {
                point there = here;
                there[axis] += step;
                const bool inside = there[axis] >= 0 && there[axis] < size[axis];
                if (size[axis] == 1 || (free && !inside)) continue;
                sum += flux(here, there);
                if (inside) a.entries.push_back({i, i + step * stride[axis], -flux(here, there)});
            }
        a.entries.push_back({i, i, sum});
    }
    return a;
}

inline sparse grid(std::int64_t nx, std::int64_t ny, std::int64_t nz = 1, bool free = false) {
    return fluxes(
        {nx, ny, nz}, [](point /*from*/, point /*to*/) { return 1.0; }, free);
}

/// A lattice of springs between all the corners of each cube, held at one end: elasticity with three unknowns a node.
struct truss {
    sparse a;
    /// Row-major.
    std::vector<double> coordinates;

    explicit truss(point size) {
        const std::int64_t nodes = size[0] * size[1] * size[2];
        a.rows = a.cols = 3 * nodes;
        for (std::int64_t i = 0; i < nodes; ++i) {
            const point here{i % size[0], i / size[0] % size[1], i / size[0] / size[1]};
            coordinates.insert(coordinates.end(), here.begin(), here.end());
            for (int k = 0; k < 27; ++k) {
                const point d{k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1},
                    there{here[0] + d[0], here[1] + d[1], here[2] + d[2]};
                if (k == 13 || there[0] < 0 || there[1] < 0 || there[0] == size[0] || there[1] == size[1] ||
                    there[2] == size[2])
                    continue;
                const std::int64_t j = there[0] + size[0] * (there[1] + size[1] * there[2]);
                const auto squared = static_cast<double>(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
                for (int e = 0; e < 9; ++e) {
                    const double stiffness = static_cast<double>(d[e / 3] * d[e % 3]) / (squared * squared);
                    a.entries.push_back({3 * i + e / 3, 3 * i + e % 3, stiffness});
                    if (there[2] >= 0) a.entries.push_back({3 * i + e / 3, 3 * j + e % 3, -stiffness});
                }
            }
        }
    }
};

/// D A D.
inline sparse scaled_by(sparse a, const std::vector<double>& d) {
    for (entry& e : a.entries) e.value *= d[e.row] * d[e.col];
    return a;
}

}  // namespace trivet::test
