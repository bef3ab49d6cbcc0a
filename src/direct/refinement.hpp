// Iterative refinement in the working precision, which makes a solve stable entry by entry.
// Source: Skeel, Math. Comp. 35(151), 1980.
#pragma once

#include "direct/factors.hpp"

namespace trivet::direct {

/// The worst of the columns whose b is finite.
struct refinement_outcome : refinement_report {
    /// Of the first x: its backward error, its size over b's in the factors' scale, and its error as a share of it, if
    /// a correction has shown that.
    double first_error = 0, growth = 0, correction = 0;
    /// Whether another refinement may gain.
    bool unfinished = false;
};

/// Holds some right-hand sides, their solutions and their residuals.
template <scalar T>
class refiner {
public:
    refiner(const stored_pattern& pattern, const buffer<T>& values)
        : pattern_(pattern), values_(values), work_(values.context()), measures_(values.context()) {}

    /// To be called when the values have changed.
    void forget_transpose() { transposed_.reset(); }

    /// Takes at most `factors::most_columns`.
    void set(matrix_view<const T> b, op operation);
    /// Takes one column of random numbers of size 1 in the factors' scale or, if it must be `consistent`, A times them.
    void set_noise(const factors<T>& m, bool consistent);
    /// Solves from zero, and refines until the strict measure meets the tolerance or both stop falling. Waits.
    refinement_outcome solve(factors<T>& m, double tolerance, int most_refinements = 20) {
        return solve_each(m, tolerance, most_refinements, {}).front();
    }
    /// The same for each system of a batch. Those that are `ignored` cause no refinement.
    std::vector<refinement_outcome> solve_each(factors<T>& m, double tolerance, int most_refinements,
                                               const std::function<bool(int64_t)>& ignored);
    /// Queues a solve from zero with so many refinements, which is linear in b.
    void iterate(factors<T>& m, int refinements);
    void get(matrix_view<T> x);
    /// Gives the memory of a block back to a GPU's pool. On a CPU it is one group wide, and dear to take again.
    void shrink();

    enum part { right_sides, solutions, residuals, parts };
    /// With the conjugate transpose they hold conjugates, and so stand for a solve with the transpose.
    matrix_view<T> block(part which) {
        return {work_.data() + which * pattern_.rows() * ld_, pattern_.rows(), columns_, ld_, layout::row_major};
    }

private:
    void make_room(int64_t columns, op operation);
    core::measure_table table(int64_t first_column = 0) {
        return {measures_.data() + first_column, pattern_.finder(), static_cast<int32_t>(ld_)};
    }
    void correct(factors<T>& m, bool first);
    void measure(const factors<T>& m);

    const stored_pattern& pattern_;
    const buffer<T>& values_;
    std::optional<csr_matrix<T>> transposed_;
    buffer<T> work_;
    buffer<core::column_measures> measures_;
    int64_t columns_ = 0, ld_ = 1;
    op operation_ = op::none;
};

}  // namespace trivet::direct
