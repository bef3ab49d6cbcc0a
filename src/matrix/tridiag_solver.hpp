#pragma once

#include "core/tridiag/tridiag_split.hpp"
#include "matrix/tridiag_work.hpp"

namespace trivet::detail {

/// The work on one split matrix, whose targets and values the host knows too. Every call waits.
class tridiag_solver {
public:
    tridiag_solver(const context& ctx, const tri::split_matrix& matrix);

    /// Chooses these targets, and finds their values.
    void find(std::vector<tri::target> targets, tri::accuracy wanted = {});

    /// A value in the caller's scale, said to be an eigenvalue of a block.
    struct claim {
        std::int64_t block;
        double value;
    };
    /// Chooses and finds the eigenvalues nearest to `claims`, which are sorted, and no more than their blocks have.
    void find_nearest(std::span<const claim> claims);

    std::span<const tri::target> targets() const { return targets_; }
    /// Of target j, in the caller's scale. In each block they ascend.
    double value(std::int64_t j) const { return work_.host_blocks[targets_[j].block].unscaled(estimates_[j].value); }
    tridiag_work& work() { return work_; }

private:
    void choose(std::vector<tri::target> targets);
    void assume(std::vector<tri::estimate> estimates);

    tridiag_work work_;
    std::vector<tri::target> targets_;
    std::vector<tri::estimate> estimates_;
};

}  // namespace trivet::detail
