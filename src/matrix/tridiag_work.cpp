#include "matrix/tridiag_work.hpp"

#include <algorithm>
#include <functional>
#include <limits>

#include "core/tridiag/tridiag_vector.hpp"
#include "cpu/tridiag/tridiag.hpp"
#include "gpu/tridiag/tridiag.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::detail {
namespace {

/// Columns on a side of a tile of Z^T Z: the least at which matrix products run near their peak.
constexpr std::int64_t tile_width = 64;
/// A round squares an overlap, so these take one of 1/10 to rounding level.
constexpr int mending_rounds = 6;

/// For each column, the first whose overlap with it could exceed `bound`. Two unit vectors overlap by no more than the
/// sum of their residuals over the distance of their values.
std::vector<std::int64_t> first_in_doubt(const tridiag_work& work, std::span<const double> residuals, double bound) {
    const std::vector<tri::estimate> found = work.estimates.to_host();
    std::vector<std::int64_t> firsts(found.size());
    for (const tri::group& g : work.groups) {
        const double norm = work.host_blocks[g.block].norm;
        double worst = 0;
        for (const double residual : residuals.subspan(g.first, g.count))
            if (residual <= bound * norm) worst = std::max(worst, residual);
        const double reach = 2 * (worst + 2 * tri::epsilon * norm) / bound;  // the residuals too are rounded
        for (std::int64_t j = g.first, i = g.first; j < g.first + g.count; firsts[j++] = i)
            while (found[j].value - found[i].value > reach) ++i;
    }
    return firsts;
}

/// No tile spans two matrices of a batch, so the last of each shares columns with the one before it.
std::vector<tri::gram_tile> tiles_in_doubt(const tridiag_work& work, std::span<const double> residuals, double bound,
                                           int width) {
    const std::int64_t each = work.targets.size() / work.matrices;
    const auto firsts = each > width ? first_in_doubt(work, residuals, bound) : std::vector<std::int64_t>{};
    std::vector<tri::gram_tile> tiles;
    for (std::int64_t base = 0; base < work.targets.size(); base += each) {
        const auto start = [&](std::int64_t tile) { return base + std::min(tile * width, each - width); };
        tiles.push_back({base, base});
        for (std::int64_t right = 1; right * width < each; ++right)
            for (std::int64_t left = (firsts[base + right * width] - base) / width; left <= right; ++left)
                tiles.push_back({start(left), start(right)});
    }
    return tiles;
}

/// Entry (left, right) of Z^T Z - I, on or above the diagonal.
struct overlap {
    std::int64_t right, left;
    double error;
};

/// In the order of Gram-Schmidt.
std::vector<overlap> overlaps_above(double limit, const context& ctx, matrix_view<const double> z,
                                    std::span<const tri::gram_tile> tiles, int width) {
    buffer<double> gram(ctx, std::ssize(tiles) * width * width);
    buffer<char> flags(ctx, std::ssize(tiles));
    dispatch(ctx, [&](const auto& backend) { form_gram(backend, z, tiles, width, limit, gram.data(), flags.data()); });
    const std::vector<char> stray = flags.to_host();
    std::vector<overlap> found;
    std::vector<double> product(width * width);
    for (std::size_t t = 0; t < tiles.size(); ++t) {
        if (!stray[t]) continue;
        ctx.copy(product.data(), gram.data() + t * product.size(), product.size() * sizeof(double));
        ctx.synchronize();
        for (int j = 0; j < width; ++j) {
            for (int i = 0; i < width && tiles[t].left + i <= tiles[t].right + j; ++i) {
                const double error = tri::gram_error(product.data(), tiles[t], width, i, j);
                if (!(std::abs(error) <= limit)) found.push_back({tiles[t].right + j, tiles[t].left + i, error});
            }
        }
    }
    const auto place = [](const overlap& o) { return std::pair(o.right, o.left); };
    const auto same_place = [&](const overlap& a, const overlap& b) { return place(a) == place(b); };
    std::ranges::stable_sort(found, {}, place);
    found.erase(std::unique(found.begin(), found.end(), same_place), found.end());
    return found;
}

/// Gram-Schmidt, to first order. An overlap is large only where the values are near, so removing it adds little to a
/// residual. A column that is nearly a copy of another has nothing of its own to keep.
std::vector<tri::correction> corrections_for(std::span<const overlap> overlaps) {
    std::vector<tri::correction> corrections;
    for (const auto [right, left, error] : overlaps)
        if (std::abs(error) < 0.9)
            corrections.push_back({right, left, left == right ? -std::expm1(-std::log1p(error) / 2) : error});
    return corrections;
}

std::vector<std::int64_t> check_and_mend(const tridiag_work& work, matrix_view<double> z, double type_epsilon,
                                         const std::function<void(double* residuals)>& deliver) {
    const double bound = 2 * static_cast<double>(work.order) * type_epsilon;
    // Well inside the bound, but not so far as to chase the rounding errors of Z^T Z itself.
    const double goal = std::max(bound / 8, std::min(0.75 * bound, 8 * tri::epsilon));
    const int width = std::min(tile_width, z.cols / work.matrices);
    buffer<double> measured(work.ctx, z.cols);
    std::vector<double> residuals;
    std::vector<overlap> overlaps;
    for (int round = 0;; ++round) {
        deliver(measured.data());
        residuals = measured.to_host();
        overlaps = overlaps_above(goal, work.ctx, z, tiles_in_doubt(work, residuals, bound, width), width);
        const std::vector<tri::correction> corrections = corrections_for(overlaps);
        if (corrections.empty() || round == mending_rounds) break;
        dispatch(work.ctx, [&](const auto& backend) { correct_vectors(backend, z, corrections); });
    }
    for (const overlap& o : overlaps)
        if (!(std::abs(o.error) <= bound)) residuals[o.right] = HUGE_VAL;
    std::vector<std::int64_t> failed;
    for (const tri::group& g : work.groups)
        for (std::int64_t j = g.first; j < g.first + g.count; ++j)
            if (!(residuals[j] <= bound * work.host_blocks[g.block].norm)) failed.push_back(j);
    return failed;
}

}  // namespace

void estimate_values(tridiag_work& work, tri::accuracy wanted) {
    work.estimates = buffer<tri::estimate>(work.ctx, work.targets.size());
    if (work.groups.empty()) return;
    dispatch(work.ctx, [&](const auto& backend) { find_values(backend, work.problem(), work.groups, wanted); });
}

template <scalar T>
std::vector<std::int64_t> certify(tridiag_work& work, matrix_view<double> z, std::span<const std::int64_t> columns,
                                  matrix_view<T> out) {
    const buffer<std::int64_t> places(work.ctx, columns);
    return check_and_mend(work, z, std::numeric_limits<real_of<T>>::epsilon(), [&](double* residuals) {
        dispatch(work.ctx, [&](const auto& backend) {
            deliver_vectors(backend, work.problem(), z, places.data(), core::to_native(out), residuals);
        });
    });
}

template <scalar T>
std::vector<std::int64_t> write_vectors(tridiag_work& work, std::span<const std::int64_t> columns, matrix_view<T> out) {
    if (work.groups.empty()) return {};
    matrix_view<double> z{nullptr, work.order, work.targets.size(), work.order};
    if (!columns.empty() && columns.back() == z.cols - 1 && std::ranges::is_sorted(columns)) columns = {};
    if constexpr (std::is_same_v<T, double>)
        if (columns.empty() && out.order == layout::column_major && out.ld <= INT32_MAX)
            z.data = out.data, z.ld = out.ld;
    buffer<double> scratch(work.ctx, z.data ? 0 : z.rows * z.cols);
    if (!z.data) z.data = scratch.data();
    dispatch(work.ctx, [&](const auto& backend) { find_vectors(backend, work.problem(), work.groups, z); });
    return certify(work, z, columns, out);
}

#define INSTANTIATE(T)                                    \
    template decltype(write_vectors<T>) write_vectors<T>; \
    template decltype(certify<T>) certify<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::detail
