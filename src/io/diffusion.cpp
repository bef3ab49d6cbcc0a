#include "io/diffusion.hpp"

#include <algorithm>
#include <array>

#include "io/generate.hpp"
#include "io/patterns.hpp"

namespace trivet::io {
namespace {

using std::int64_t;
using point = std::array<int64_t, 3>;

/// coupling(p, axis, step) joins p to its neighbour one `step` along `axis`, which may lie on the boundary.
template <class Coupling>
host_csr on_grid(int64_t n, int dimensions, Coupling coupling) {
    return with_values(grid_pattern(n, n, dimensions == 3 ? n : 1, stencil::star), [=](int64_t i, int64_t j) {
        const point p{i % n, i / n % n, i / n / n};
        const int64_t apart = std::abs(j - i);
        if (apart > 0) return -coupling(p, apart == 1 ? 0 : apart == n ? 1 : 2, j > i ? 1 : -1);
        double sum = 0;
        for (int axis = 0; axis < dimensions; ++axis) sum += coupling(p, axis, 1) + coupling(p, axis, -1);
        return sum;
    });
}

}  // namespace

host_csr jumping_diffusion(int64_t n) {
    const auto coefficient = [n](point p) {
        int64_t block = 0;
        for (const int64_t x : p) block = 8 * block + std::clamp<int64_t>(x, 0, n - 1) * 8 / n;
        return random_unit(3, block) < 0.25 ? 1e6 : 1.0;
    };
    return on_grid(n, 3, [=](point p, int axis, int step) {
        const double here = coefficient(p);
        p[axis] += step;
        const double there = coefficient(p);
        return 2 * here * there / (here + there);
    });
}

host_csr anisotropic_diffusion(int64_t n) {
    return on_grid(n, 2, [](point /*p*/, int axis, int /*step*/) { return axis == 0 ? 1 : 1e-3; });
}

host_csr convection_diffusion(int64_t n) {
    return on_grid(n, 3, [n](point p, int axis, int step) {
        const auto centred = [&](int64_t k) { return static_cast<double>(2 * k + 1 - n) / static_cast<double>(n); };
        const double x = centred(p[0]), y = centred(p[1]);
        const std::array wind{4 * y * (1 - x * x), -4 * x * (1 - y * y), 1.0};
        return 1 + std::max(0.0, -step * wind[axis]);
    });
}

}  // namespace trivet::io
