// The tridiagonal eigensolver, written once over the steps of the two back ends. All its arithmetic is in double.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/tridiag_split.hpp"
#include "trivet/buffer.hpp"

namespace trivet::detail {

namespace tri = core::tridiag;

/// A split matrix in a context's memory, and the work on it. Every call waits.
class tridiag_solver {
public:
    /// `matrix` must outlive the solver.
    tridiag_solver(const context& ctx, const tri::split_matrix& matrix);

    /// Chooses the eigenvalues that `vectors` is about, and finds them. In each block they ascend.
    void find(std::vector<tri::target> targets, tri::accuracy wanted = {});

    /// A value in the caller's scale, said to be an eigenvalue of a block.
    struct claim {
        std::int64_t block;
        double value;
    };
    /// Chooses and finds the eigenvalues nearest to `claims`, which are sorted, and no more than their blocks have.
    void find_nearest(std::span<const claim> claims);

    std::span<const tri::target> targets() const { return targets_; }
    /// Of target j, in the caller's scale.
    double value(std::int64_t j) const { return matrix_.blocks[targets_[j].block].unscaled(estimates_[j].value); }

    /// Writes the vector of target j to column columns[j] of `out`. Returns the targets that failed.
    template <scalar T>
    std::vector<std::int64_t> vectors(std::span<const std::int64_t> columns, matrix_view<T> out);

    /// The last step of `vectors`: measures z, whose column j belongs to target j, mends what it can, and stores it.
    template <scalar T>
    std::vector<std::int64_t> certify(matrix_view<double> z, std::span<const std::int64_t> columns, matrix_view<T> out);

private:
    /// Entry (left, right) of Z^T Z - I, on or above the diagonal.
    struct overlap {
        std::int64_t right, left;
        double error;
    };

    tri::problem problem();
    void choose(std::vector<tri::target> targets, std::vector<tri::estimate> estimates);
    std::vector<std::int64_t> certify(matrix_view<double> z, double type_epsilon,
                                      const std::function<void(double* residuals)>& deliver);
    std::vector<tri::gram_tile> tiles_in_doubt(std::span<const double> residuals, double bound, int width) const;
    std::vector<overlap> overlaps_above(double limit, matrix_view<const double> z,
                                        std::span<const tri::gram_tile> tiles, int width) const;

    context context_;
    const tri::split_matrix& matrix_;
    std::vector<tri::target> targets_;
    std::vector<tri::estimate> estimates_;
    buffer<tri::block> stored_blocks_;
    buffer<tri::row> stored_rows_;
    buffer<tri::vector_row> stored_vector_rows_;
    buffer<tri::target> stored_targets_;
    buffer<tri::estimate> stored_estimates_;
};

}  // namespace trivet::detail
