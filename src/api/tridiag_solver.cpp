#include "api/tridiag_solver.hpp"

#include <algorithm>
#include <limits>

#include "api/dispatch.hpp"
#include "core/instantiate.hpp"
#include "core/tridiag_select.hpp"
#include "core/tridiag_vector.hpp"
#include "cpu/tridiag.hpp"
#include "gpu/tridiag.hpp"

namespace trivet::detail {
namespace {

/// Columns on a side of a tile of Z^T Z: the least at which matrix products run near their peak.
constexpr std::int64_t tile_width = 64;
/// A round squares an overlap, so these take one of 1/10 to rounding level.
constexpr int mending_rounds = 6;

/// Calls body(first, end) for each run of items that belong to one block.
template <class Items, class Body>
void for_each_block(const Items& items, Body body) {
    for (std::int64_t first = 0, end = 0; first < std::ssize(items); first = end) {
        while (end < std::ssize(items) && items[end].block == items[first].block) ++end;
        body(first, end);
    }
}

}  // namespace

tridiag_solver::tridiag_solver(const context& ctx, const tri::split_matrix& matrix)
    : context_(ctx),
      matrix_(matrix),
      stored_blocks_(ctx, matrix.blocks),
      stored_rows_(ctx, matrix.rows),
      stored_vector_rows_(ctx, matrix.vector_rows),
      stored_targets_(ctx),
      stored_estimates_(ctx) {}

tri::problem tridiag_solver::problem() {
    return {matrix_.order,          stored_blocks_.data(),   stored_rows_.data(), stored_vector_rows_.data(),
            stored_targets_.data(), stored_estimates_.data()};
}

void tridiag_solver::choose(std::vector<tri::target> targets, std::vector<tri::estimate> estimates) {
    targets_ = std::move(targets);
    estimates_ = std::move(estimates);
    stored_targets_ = buffer(context_, targets_);
    stored_estimates_ =
        estimates_.empty() ? buffer<tri::estimate>(context_, std::ssize(targets_)) : buffer(context_, estimates_);
}

void tridiag_solver::find(std::vector<tri::target> targets, tri::accuracy wanted) {
    choose(std::move(targets), {});
    if (targets_.empty()) return;
    dispatch(context_, [&](const auto& backend) { find_values(backend, problem(), targets_, wanted); });
    estimates_ = stored_estimates_.to_host();
    // Separate searches can leave neighbours a rounding error out of order.
    for (std::size_t j = 1; j < targets_.size(); ++j)
        if (targets_[j].block == targets_[j - 1].block)
            estimates_[j].value = std::max(estimates_[j].value, estimates_[j - 1].value);
}

void tridiag_solver::find_nearest(std::span<const claim> claims) {
    std::vector<tri::target> targets;
    std::vector<tri::estimate> estimates;
    std::vector<double> values;
    for (const claim& c : claims) {
        const tri::block& b = matrix_.blocks[c.block];
        values.push_back(std::clamp(b.scaled(c.value), b.lower, b.upper));
        targets.push_back({c.block, 0});
        estimates.push_back({values.back(), 0, 0});
    }
    choose(targets, estimates);
    buffer<std::int64_t> counted(context_, std::ssize(claims));
    dispatch(context_,
             [&](const auto& backend) { count_eigenvalues(backend, problem(), counted.size(), counted.data()); });
    const std::vector<std::int64_t> counts = counted.to_host();

    std::vector<tri::target> candidates;
    std::vector<tri::index_span> positions;  // in `candidates`
    for_each_block(claims, [&](std::int64_t first, std::int64_t end) {
        const std::int64_t b = claims[first].block;
        std::int64_t next = 0;
        for (const auto span :
             tri::candidates_for(std::span(counts).subspan(first, end - first), matrix_.blocks[b].size)) {
            for (next = std::max(next, span.first); next <= span.last; ++next) candidates.push_back({b, next});
            positions.push_back({std::ssize(candidates) - 1 - (span.last - span.first), std::ssize(candidates) - 1});
        }
    });
    find(std::move(candidates));
    const std::vector<tri::estimate> found = stored_estimates_.to_host();
    for_each_block(claims, [&](std::int64_t first, std::int64_t end) {
        const auto part = [&](const auto& all) { return std::span(all).subspan(first, end - first); };
        for (std::int64_t j = first; const std::int64_t at : tri::match(part(values), part(positions), estimates_)) {
            targets[j] = targets_[at];
            estimates[j++] = found[at];
        }
    });
    choose(std::move(targets), std::move(estimates));
}

// Two unit vectors overlap by no more than the sum of their residuals over the distance of their values. So only
// columns with near values can miss the bound, and only their tiles are formed. None spans two matrices of a batch.
std::vector<tri::gram_tile> tridiag_solver::tiles_in_doubt(std::span<const double> residuals, double bound,
                                                           int width) const {
    const std::int64_t count = std::ssize(targets_), each = count / (std::ssize(matrix_.rows) / matrix_.order);
    std::vector<std::int64_t> nearest(count);  // the first column in doubt with each
    for_each_block(targets_, [&](std::int64_t first, std::int64_t end) {
        const double norm = matrix_.blocks[targets_[first].block].norm;
        double worst = 0;
        for (std::int64_t j = first; j < end; ++j)
            if (residuals[j] <= bound * norm) worst = std::max(worst, residuals[j]);
        const double reach = 2 * (worst + 2 * tri::epsilon * norm) / bound;  // the residuals too are rounded
        for (std::int64_t j = first, i = first; j < end; nearest[j++] = i)
            while (estimates_[j].value - estimates_[i].value > reach) ++i;
    });
    std::vector<tri::gram_tile> tiles;
    for (std::int64_t base = 0; base < count; base += each) {
        const auto start = [&](std::int64_t tile) { return base + std::min(tile * width, each - width); };
        for (std::int64_t right = 0; right * width < each; ++right)
            for (std::int64_t left = (nearest[base + right * width] - base) / width; left <= right; ++left)
                tiles.push_back({start(left), start(right)});
    }
    return tiles;
}

std::vector<tridiag_solver::overlap> tridiag_solver::overlaps_above(double limit, matrix_view<const double> z,
                                                                    std::span<const tri::gram_tile> tiles,
                                                                    int width) const {
    buffer<double> gram(context_, std::ssize(tiles) * width * width);
    buffer<char> flags(context_, std::ssize(tiles));
    dispatch(context_,
             [&](const auto& backend) { form_gram(backend, z, tiles, width, limit, gram.data(), flags.data()); });
    const std::vector<char> stray = flags.to_host();
    std::vector<overlap> found;
    std::vector<double> product(width * width);
    for (std::size_t t = 0; t < tiles.size(); ++t) {
        if (!stray[t]) continue;
        context_.copy(product.data(), gram.data() + t * product.size(), product.size() * sizeof(double));
        context_.synchronize();
        for (int j = 0; j < width; ++j)
            for (int i = 0; i < width && tiles[t].left + i <= tiles[t].right + j; ++i)
                if (const double error = tri::gram_error(product.data(), tiles[t], width, i, j);
                    !(std::abs(error) <= limit))
                    found.push_back({tiles[t].right + j, tiles[t].left + i, error});
    }
    // A matrix's last tile shares columns with the one before it.
    const auto place = [](const overlap& o) { return std::pair(o.right, o.left); };
    std::ranges::stable_sort(found, {}, place);
    const auto same_place = [&](const overlap& a, const overlap& b) { return place(a) == place(b); };
    found.erase(std::unique(found.begin(), found.end(), same_place), found.end());
    return found;
}

std::vector<std::int64_t> tridiag_solver::certify(matrix_view<double> z, double type_epsilon,
                                                  const std::function<void(double*)>& deliver) {
    const double bound = 2 * static_cast<double>(matrix_.order) * type_epsilon;
    // Well inside the bound, but not so far as to chase the rounding errors of Z^T Z itself.
    const double goal = std::max(bound / 8, std::min(0.75 * bound, 8 * tri::epsilon));
    const int width = std::min(tile_width, z.cols / (std::ssize(matrix_.rows) / matrix_.order));
    buffer<double> measured(context_, z.cols);
    std::vector<double> residuals;
    std::vector<overlap> overlaps;
    for (int round = 0;; ++round) {
        deliver(measured.data());
        residuals = measured.to_host();
        overlaps = overlaps_above(goal, z, tiles_in_doubt(residuals, bound, width), width);
        // Gram-Schmidt. An overlap is large only where the values are near, so removing it adds little to a residual.
        std::vector<tri::correction> corrections;
        for (const auto [right, left, error] : overlaps)
            if (std::abs(error) < 0.9)
                corrections.push_back({right, left, left == right ? -std::expm1(-std::log1p(error) / 2) : error});
        if (corrections.empty() || round == mending_rounds) break;
        dispatch(context_, [&](const auto& backend) { correct_vectors(backend, z, corrections); });
    }
    std::vector<bool> bad(z.cols);
    for (const overlap& o : overlaps)
        if (!(std::abs(o.error) <= bound)) bad[o.right] = true;
    std::vector<std::int64_t> failed;
    for (std::int64_t j = 0; j < z.cols; ++j)
        if (bad[j] || !(residuals[j] <= bound * matrix_.blocks[targets_[j].block].norm)) failed.push_back(j);
    return failed;
}

template <scalar T>
std::vector<std::int64_t> tridiag_solver::certify(matrix_view<double> z, std::span<const std::int64_t> columns,
                                                  matrix_view<T> out) {
    const buffer<std::int64_t> places(context_, columns);
    return certify(z, std::numeric_limits<real_of<T>>::epsilon(), [&](double* residuals) {
        dispatch(context_, [&](const auto& backend) {
            deliver_vectors(backend, problem(), z, places.data(), core::to_native(out), residuals);
        });
    });
}

template <scalar T>
std::vector<std::int64_t> tridiag_solver::vectors(std::span<const std::int64_t> columns, matrix_view<T> out) {
    if (columns.empty()) return {};
    const std::int64_t count = std::ssize(columns);
    matrix_view<double> z{nullptr, matrix_.order, count, matrix_.order};
    if constexpr (std::is_same_v<T, double>) {
        const bool in_order = std::ranges::is_sorted(columns) && columns.back() == count - 1;
        if (in_order && out.order == layout::column_major && out.ld <= INT32_MAX) z.data = out.data, z.ld = out.ld;
    }
    buffer<double> scratch(context_, z.data ? 0 : z.rows * z.cols);
    if (!z.data) z.data = scratch.data();
    dispatch(context_, [&](const auto& backend) { find_vectors(backend, problem(), targets_, z); });
    return certify(z, columns, out);
}

#define INSTANTIATE(T)                                                                                             \
    template std::vector<std::int64_t> tridiag_solver::vectors(std::span<const std::int64_t>, matrix_view<T>);     \
    template std::vector<std::int64_t> tridiag_solver::certify(matrix_view<double>, std::span<const std::int64_t>, \
                                                               matrix_view<T>);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::detail
