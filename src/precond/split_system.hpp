// Systems with the preconditioner worked in. A is scaled on both sides so that its pivots become ones, which leaves
// L + D + U with D diagonal.
#pragma once

#include "matrix/contiguous.hpp"
#include "precond/registry.hpp"

namespace trivet::precond {

template <class T, class I, class V = core::native<T>>
class split_system : public matrix_system<T> {
public:
    split_system(const system_recipe<T, I>& recipe, bool may_shift)
        : matrix_system<T>(recipe.a.ctx(), recipe.a.rows()),
          a_(recipe.a),
          definite_(has(recipe.strategy.precond, &entry::needs_hermitian)),
          may_shift_(may_shift) {
        this->left = left_.data();
        this->right = right_.data();
    }

    preconditioner_report refresh(bool hermitian) override {
        const context& ctx = this->ctx;
        buffer<V> diagonal(ctx, this->unknowns), pivots(ctx, this->unknowns);
        factor_report report;
        factor_with_shifts(may_shift_, report, [&](double shift) {
            run(ctx, this->unknowns,
                core::shifted_diagonal<V, I>{a_.pattern(), a_.values(), this->numbers, static_cast<real_of<T>>(shift),
                                             this->solved_rows, definite_, diagonal.data()});
            copy_values(ctx, diagonal.cview(), pivots.view());
            if (lower_)
                diagonal_pivots<V, I>(ctx, *lower_, a_.pattern(), a_.values(), this->numbers, hermitian,
                                      {nullptr, pivots.data(), hermitian && definite_});
            first_rows bad(ctx);
            find_bad_pivot(ctx, pivots, diagonal, definite_, bad.place());
            return bad.get();
        });
        if (report.usable) scale(pivots);
        return report_of(report);
    }

protected:
    /// The scaled entries, in the order of A's.
    virtual void take(vector_view<const V> values) = 0;

    const sorted_matrix<T, I>& a_;
    /// The couplings between pivots; none for Jacobi.
    std::optional<selection<I>> lower_;
    /// D - taken I, where it is wanted.
    buffer<V> diagonal_{this->ctx};
    real_of<T> taken_ = 2;
    reducer add_{this->ctx};

private:
    void scale(const buffer<V>& pivots) {
        const context& ctx = this->ctx;
        buffer<double> moments(ctx, 2);
        add_(this->unknowns, core::scale_by_pivots<V>{pivots.data(), this->numbers, this->solved_rows, left_.data(),
                                                      right_.data(), weights_.data(), moments.data()});
        buffer<V> values(ctx, a_.view().nnz);
        const auto walk = walk_of<I>(ctx, a_.pattern());
        run(ctx, walk.indices(),
            core::scale_entries<V, I>{walk, a_.values(), left_.data(), right_.data(), this->numbers, taken_,
                                      values.data(), diagonal_.data()});
        take(values);

        // Weights that hardly vary are not worth their traffic.
        const std::vector<double> sums = moments.to_host();
        const double count = static_cast<double>(this->rows()), mean = sums[0] / count;
        const bool even = sums[1] > 0 && sums[1] / count < 1.05 * mean * mean;
        this->weights = even ? nullptr : weights_.data() + this->solved_rows;
        this->unit = even ? std::sqrt(mean) : 1;
    }

    bool definite_, may_shift_;
    buffer<V> left_{this->ctx, this->unknowns};
    buffer<real_of<T>> right_{this->ctx, this->unknowns}, weights_{this->ctx, this->unknowns};
};

}  // namespace trivet::precond
