#include "matrix/tridiag_solver.hpp"

#include <algorithm>

#include "core/tridiag/tridiag_select.hpp"
#include "cpu/tridiag/tridiag.hpp"
#include "gpu/tridiag/tridiag.hpp"
#include "runtime/dispatch.hpp"

namespace trivet::detail {

tridiag_solver::tridiag_solver(const context& ctx, const tri::split_matrix& matrix) : work_(ctx, matrix.order(), 1) {
    work_.host_blocks = matrix.blocks;
    work_.blocks = buffer(ctx, matrix.blocks);
    work_.rows = buffer(ctx, matrix.rows);
    work_.vector_rows = buffer(ctx, matrix.vector_rows);
}

void tridiag_solver::choose(std::vector<tri::target> targets) {
    targets_ = std::move(targets);
    work_.targets = buffer(work_.ctx, targets_);
    work_.groups.clear();
    for (std::int64_t j = 0; j < std::ssize(targets_); ++j) {
        if (j == 0 || targets_[j].block != targets_[j - 1].block) work_.groups.push_back({targets_[j].block, j, 0});
        ++work_.groups.back().count;
    }
}

void tridiag_solver::assume(std::vector<tri::estimate> estimates) {
    estimates_ = std::move(estimates);
    work_.estimates = buffer(work_.ctx, estimates_);
}

void tridiag_solver::find(std::vector<tri::target> targets, tri::accuracy wanted) {
    choose(std::move(targets));
    estimate_values(work_, wanted);
    estimates_ = work_.estimates.to_host();
    // Separate searches can leave neighbours a rounding error out of order.
    for (const tri::group& g : work_.groups)
        for (std::int64_t j = g.first + 1; j < g.first + g.count; ++j)
            estimates_[j].value = std::max(estimates_[j].value, estimates_[j - 1].value);
}

void tridiag_solver::find_nearest(std::span<const claim> claims) {
    std::vector<tri::target> targets;
    std::vector<tri::estimate> estimates;
    std::vector<double> values;
    for (const claim& c : claims) {
        const tri::block& b = work_.host_blocks[c.block];
        values.push_back(std::clamp(b.scaled(c.value), b.lower, b.upper));
        targets.push_back({c.block, 0});
        estimates.push_back({values.back(), 0, 0});
    }
    choose(targets);
    assume(estimates);
    buffer<std::int64_t> counted(work_.ctx, std::ssize(claims));
    dispatch(work_.ctx,
             [&](const auto& backend) { count_eigenvalues(backend, work_.problem(), counted.size(), counted.data()); });
    const std::vector<std::int64_t> counts = counted.to_host();

    const std::vector<tri::group> groups = work_.groups;
    const auto part = [](const auto& all, const tri::group& g) { return std::span(all).subspan(g.first, g.count); };
    std::vector<tri::target> candidates;
    std::vector<tri::index_span> positions;  // in `candidates`
    for (const tri::group& g : groups) {
        std::int64_t next = 0;
        for (const auto [first, last] : tri::candidates_for(part(counts, g), work_.host_blocks[g.block].size)) {
            for (next = std::max(next, first); next <= last; ++next) candidates.push_back({g.block, next});
            positions.push_back({std::ssize(candidates) - 1 - (last - first), std::ssize(candidates) - 1});
        }
    }
    find(std::move(candidates));
    const std::vector<tri::estimate> found = work_.estimates.to_host();  // not moved into order
    for (const tri::group& g : groups) {
        std::int64_t j = g.first;
        for (const std::int64_t at : tri::match(part(values, g), part(positions, g), estimates_)) {
            targets[j] = targets_[at];
            estimates[j++] = found[at];
        }
    }
    choose(std::move(targets));
    assume(std::move(estimates));
}

}  // namespace trivet::detail
