// Applies a pair of triangular factors.
#pragma once

#include <optional>
#include <vector>

#include "matrix/contiguous.hpp"
#include "matrix/vector.hpp"
#include "trivet/factor.hpp"
#include "trivet/itsv.hpp"
#include "trivet/trsv.hpp"

namespace trivet::precond {

/// Solves with one factor, by substitution or by `sweeps`.
template <class F, class I>
class triangle_solver {
public:
    /// `blocks` is the same matrix as `factors`.
    triangle_solver(const context& ctx, csr_view<const F, I> factors, bsr_view<const F, I> blocks, uplo part,
                    diag diagonal, op operation, int sweeps)
        : ctx_(ctx), sweeps_(sweeps) {
        if (sweeps > 0)
            sweeper_.emplace(ctx, factors, part, diagonal, operation);
        else
            substituter_.emplace(ctx, blocks, part, diagonal, operation);
    }
    void update(csr_view<const F, I> factors, bsr_view<const F, I> blocks) {
        if (sweeper_) sweeper_->update({factors.values, factors.nnz});
        if (substituter_) substituter_->update({blocks.values, factors.nnz});
    }
    /// `x` is not `b`.
    void solve(vector_view<const F> b, vector_view<F> x) {
        if (substituter_) substituter_->solve(b, x);
        if (!sweeper_) return;
        update_vector<F>(ctx_, core::update_kind::fill, 0, {}, x);
        sweeper_->sweep(b, x, sweeps_);
    }
    /// Whether the sweeps end on a much larger residual than they start from, on a right-hand side of `b`.
    bool diverges(vector_view<const F> b, vector_view<F> x) {
        if (!sweeper_) return false;
        if (sweeper_->zero_pivot()) return true;
        update_vector<F>(ctx_, core::update_kind::fill, 0, {}, x);
        const auto history = sweeper_->solve(b, x, {.max_steps = sweeps_ + 1}).history;
        return !(history.back() <= 4 * history.front());
    }

private:
    context ctx_;
    int sweeps_;
    std::optional<trsv_plan<F, I>> substituter_;
    std::optional<itsv_plan<F, I>> sweeper_;
};

/// Keeps a view of the factors.
template <class F, class I>
class applier {
public:
    applier(const context& ctx, factor_kind kind, std::int64_t rows)
        : ctx_(ctx), kind_(kind), between_(ctx, rows), converted_(ctx) {}

    /// Before the first `take`: the factors will also be in these blocks.
    void substitute_by(bsr_view<const F, I> blocks) { blocks_ = blocks; }

    /// Returns whether `sweeps` serve; if not, substitution does.
    bool take(csr_view<const F, I> factors, const I* middles, int sweeps) {
        factors_ = factors;
        if (sweeps != sweeps_) {
            plain_.clear();
            adjoint_.clear();
            sweeps_ = sweeps;
        }
        for (auto* pair : {&plain_, &adjoint_})
            for (auto& triangle : *pair) triangle.update(factors_, blocks());
        auto& pair = solvers(false);
        if (sweeps == 0 || factors.rows == 0) return true;

        buffer<F> probe(ctx_, factors.rows);
        run(ctx_, probe.size(),
            core::gather_values<core::native<F>, I>{
                {core::to_native(factors_.values), factors_.nnz}, middles, core::to_native(probe.data())});
        bool diverges = pair[1].diverges(probe, between_);
        if (kind_ == factor_kind::ilu0) update_vector<F>(ctx_, core::update_kind::fill, 1, {}, probe);
        diverges = diverges || pair[0].diverges(probe, between_);
        if (diverges) take(factors, middles, 0);
        return !diverges;
    }

    void apply(vector_view<const F> b, vector_view<F> x, op operation) {
        auto& pair = solvers(operation != op::none && kind_ == factor_kind::ilu0);
        // M^T is the conjugate of M^H.
        const bool conjugate = core::is_complex<F> && operation == op::transpose;
        if (!conjugate) {
            pair[0].solve(b, between_);
            return pair[1].solve(between_, x);
        }
        if (converted_.size() == 0) converted_ = buffer<F>(ctx_, b.size);
        copy_values(ctx_, b, converted_.view(), conjugate);
        pair[0].solve(converted_, between_);
        pair[1].solve(between_, converted_);
        copy_values(ctx_, converted_.cview(), x, conjugate);
    }

private:
    using solver_pair = std::vector<triangle_solver<F, I>>;

    bsr_view<const F, I> blocks() const { return blocks_.value_or(as_blocks(factors_)); }
    solver_pair& solvers(bool adjoint) {
        solver_pair& pair = adjoint ? adjoint_ : plain_;
        if (pair.size() == 2) return pair;
        pair.clear();
        const auto add = [&](uplo part, op operation) {
            const bool unit = kind_ == factor_kind::ilu0 && part == uplo::lower;
            pair.emplace_back(ctx_, factors_, blocks(), part, unit ? diag::unit : diag::stored, operation, sweeps_);
        };
        if (adjoint) {
            add(uplo::upper, op::conjugate_transpose);
            add(uplo::lower, op::conjugate_transpose);
        } else {
            add(uplo::lower, op::none);
            kind_ == factor_kind::ilu0 ? add(uplo::upper, op::none) : add(uplo::lower, op::conjugate_transpose);
        }
        return pair;
    }

    context ctx_;
    factor_kind kind_;
    int sweeps_ = 0;
    csr_view<const F, I> factors_;
    std::optional<bsr_view<const F, I>> blocks_;
    buffer<F> between_, converted_;
    solver_pair plain_, adjoint_;
};

}  // namespace trivet::precond
