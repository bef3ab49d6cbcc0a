#include "io/patterns.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "io/generate.hpp"
#include "trivet/coo2csr.hpp"

namespace trivet::io {
namespace {

enum stream : std::uint64_t { edge_stream = 101, point_stream, shuffle_stream, fill_stream };

struct edge {
    std::int32_t from, to;
};

/// The graph of edge_at(0), ..., edge_at(count - 1), which threads call.
template <class EdgeAt>
host_csr pattern_from_edges(std::int32_t order, std::int64_t count, EdgeAt edge_at) {
    host_array<std::int32_t> from(count + order), to(count + order);
#pragma omp parallel for schedule(static)
    for (std::int64_t k = -order; k < count; ++k) {
        const edge e = k < 0 ? edge{static_cast<std::int32_t>(~k), static_cast<std::int32_t>(~k)} : edge_at(k);
        from[order + k] = e.from, to[order + k] = e.to;
    }
    const std::vector<float> zeros(count + order);
    const coo_view<float, std::int32_t> edges{order, order, count + order, from.data(), to.data(), zeros.data()};
    const auto a = coo2csr(context::cpu(), edges);
    return {order, order, {a.offsets.begin(), a.offsets.end()}, {a.indices.begin(), a.indices.end()}};
}

/// Random points in the unit cube, numbered by the cell of a grid that they lie in.
class point_cloud {
public:
    explicit point_cloud(std::int32_t count)
        : side_(std::max(1, static_cast<int>(std::cbrt(count / points_per_cell)))),
          starts_(static_cast<std::size_t>(side_) * side_ * side_ + 1),
          points_(count) {
        const auto drawn = [](std::uint64_t k) {
            return point{random_unit(point_stream, 3 * k), random_unit(point_stream, 3 * k + 1),
                         random_unit(point_stream, 3 * k + 2)};
        };
        const auto cell = [&](const point& p) { return cell_at(step(p[0]), step(p[1]), step(p[2])); };
        for (std::int32_t k = 0; k < count; ++k) ++starts_[cell(drawn(k))];
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (std::int32_t k = 0; k < count; ++k) points_[--starts_[cell(drawn(k))]] = drawn(k);
    }

    /// Fills `found` with the points nearest to point `i`, by widening a ball around it until that holds enough.
    void nearest(std::int32_t i, std::span<std::int32_t> found) const {
        thread_local std::vector<std::pair<double, std::int32_t>> inside;
        const point p = points_[i];
        inside.clear();
        for (double radius = 1.0 / side_; inside.size() < found.size(); radius *= 1.5) {
            inside.clear();
            for (int z = step(p[2] - radius); z <= step(p[2] + radius); ++z)
                for (int y = step(p[1] - radius); y <= step(p[1] + radius); ++y) {
                    const std::int32_t end = starts_[cell_at(step(p[0] + radius), y, z) + 1];
                    for (std::int32_t j = starts_[cell_at(step(p[0] - radius), y, z)]; j < end; ++j) {
                        const double dx = points_[j][0] - p[0], dy = points_[j][1] - p[1], dz = points_[j][2] - p[2];
                        const double square = dx * dx + dy * dy + dz * dz;
                        if (square <= radius * radius && j != i) inside.emplace_back(square, j);
                    }
                }
        }
        std::nth_element(inside.begin(), inside.begin() + std::ssize(found), inside.end());
        for (std::size_t k = 0; k < found.size(); ++k) found[k] = inside[k].second;
    }

private:
    using point = std::array<double, 3>;
    /// A ball of one cell's radius then holds about 17 points.
    static constexpr double points_per_cell = 4;

    int step(double coordinate) const { return std::clamp(static_cast<int>(coordinate * side_), 0, side_ - 1); }
    int cell_at(int x, int y, int z) const { return (z * side_ + y) * side_ + x; }

    int side_;
    std::vector<std::int32_t> starts_;
    std::vector<point> points_;
};

/// Breadth first from node 0, neighbours by rising degree, and reversed (Cuthill and McKee, 1969; George, 1971).
std::vector<std::int32_t> reverse_cuthill_mckee(const host_csr& a) {
    std::vector<std::int32_t> nodes;
    nodes.reserve(a.rows);
    std::vector<bool> seen(a.rows);
    const auto reach = [&](std::int64_t node) {
        if (!seen[node]) nodes.push_back(static_cast<std::int32_t>(node));
        seen[node] = true;
    };
    const auto rank = [&](std::int32_t node) { return std::pair(a.offsets[node + 1] - a.offsets[node], node); };
    for (std::int64_t head = 0, root = 0; head < a.rows; ++head) {
        while (head == std::ssize(nodes)) reach(root++);
        const std::int64_t known = std::ssize(nodes), node = nodes[head];
        for (std::int64_t k = a.offsets[node]; k < a.offsets[node + 1]; ++k) reach(a.indices[k]);
        std::ranges::sort(nodes.begin() + known, nodes.end(), {}, rank);
    }
    std::ranges::reverse(nodes);
    return nodes;
}

/// Not std::shuffle, whose result differs between standard libraries.
std::vector<std::int32_t> shuffled(std::int32_t count) {
    std::vector<std::int32_t> nodes(count);
    for (std::int32_t i = 0; i < count; ++i) std::swap(nodes[i] = i, nodes[random_bits(shuffle_stream, i) % (i + 1)]);
    return nodes;
}

}  // namespace

host_csr grid_pattern(std::int64_t nx, std::int64_t ny, std::int64_t nz, stencil shape, int unknowns) {
    return pattern_from_rows(nx * ny * nz * unknowns, [=](std::int64_t row, auto emit) {
        const std::int64_t node = row / unknowns, x = node % nx, y = node / nx % ny, z = node / nx / ny;
        for (int k = z > 0 ? -1 : 0; k <= (z + 1 < nz ? 1 : 0); ++k)
            for (int j = y > 0 ? -1 : 0; j <= (y + 1 < ny ? 1 : 0); ++j)
                for (int i = x > 0 ? -1 : 0; i <= (x + 1 < nx ? 1 : 0); ++i) {
                    if (shape == stencil::star && i * i + j * j + k * k > 1) continue;
                    for (int u = 0; u < unknowns; ++u) emit((node + (k * ny + j) * nx + i) * unknowns + u);
                }
    });
}

host_csr band_pattern(std::int64_t order, std::int64_t half_width) {
    return pattern_from_rows(order, [=](std::int64_t i, auto emit) {
        for (auto j = std::max<std::int64_t>(0, i - half_width); j < std::min(order, i + half_width + 1); ++j) emit(j);
    });
}

host_csr half_full_pattern(std::int64_t order) {
    return pattern_from_rows(order, [=](std::int64_t i, auto emit) {
        for (std::int64_t j = 0; j < order; j += 64) {
            std::uint64_t present = random_bits(fill_stream, i * order + j);
            if (i / 64 == j / 64) present |= std::uint64_t{1} << i % 64;
            for (; present != 0 && j + std::countr_zero(present) < order; present &= present - 1)
                emit(j + std::countr_zero(present));
        }
    });
}

host_csr uniform_graph(int scale, int degree) {
    const std::int32_t order = 1 << scale;
    return pattern_from_edges(order, std::int64_t{order} * degree, [=](std::int64_t k) {
        const std::uint64_t bits = random_bits(edge_stream, k), mask = order - 1;
        return edge{static_cast<std::int32_t>(bits & mask), static_cast<std::int32_t>(bits >> 32 & mask)};
    });
}

host_csr rmat_graph(int scale, int degree) {
    return pattern_from_edges(1 << scale, std::int64_t{degree} << scale, [=](std::int64_t k) {
        edge e{0, 0};
        std::uint64_t bits = 0;
        for (int level = 0; level < scale; ++level, bits >>= 16) {
            if (level % 4 == 0) bits = random_bits(edge_stream, k * scale + level);
            const std::uint64_t percent = (bits & 0xffff) * 100 >> 16;
            const int quadrant = int{percent >= 57} + int{percent >= 76} + int{percent >= 95};
            e = {2 * e.from + quadrant / 2, 2 * e.to + quadrant % 2};
        }
        return e;
    });
}

host_csr nearest_neighbour_mesh(std::int32_t points, int neighbours, numbering order) {
    const point_cloud cloud(points);
    host_array<std::int32_t> nearest(static_cast<std::size_t>(points) * neighbours);
#pragma omp parallel for schedule(dynamic, 1024)
    for (std::int32_t i = 0; i < points; ++i)
        cloud.nearest(i, std::span(nearest).subspan(static_cast<std::size_t>(i) * neighbours, neighbours));

    std::vector<std::int32_t> number(points);
    const auto mesh = [&] {
        return pattern_from_edges(points, 2 * std::ssize(nearest), [&](std::int64_t k) {
            const std::int32_t i = number[k / 2 / neighbours], j = number[nearest[k / 2]];
            return k % 2 == 0 ? edge{i, j} : edge{j, i};
        });
    };
    std::iota(number.begin(), number.end(), 0);
    const auto nodes = order == numbering::random ? shuffled(points) : reverse_cuthill_mckee(mesh());
    for (std::int32_t i = 0; i < points; ++i) number[nodes[i]] = i;
    return mesh();
}

}  // namespace trivet::io
