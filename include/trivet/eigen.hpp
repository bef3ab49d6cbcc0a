// The direct solver in the form of Eigen's sparse solvers. Only this header needs Eigen, from 3.4 on.
#pragma once

#include <Eigen/SparseCore>
#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "trivet/factorize.hpp"

namespace trivet {

/// Stands in for Eigen's `SparseLU` or, with `Eigen::Lower` or `Eigen::Upper` as the `Triangle` that is read, for its
/// `SimplicialLDLT`. `Matrix` is an `Eigen::SparseMatrix` of either storage order. The data is on the host, and is
/// copied if the context is a GPU. Failures that come from the data are told by `info`; others throw `error`.
template <class Matrix, int Triangle = Eigen::Lower | Eigen::Upper>
class eigen_factorization : public Eigen::SparseSolverBase<eigen_factorization<Matrix, Triangle>> {
    using base = Eigen::SparseSolverBase<eigen_factorization>;

public:
    using MatrixType = Matrix;
    using Scalar = typename Matrix::Scalar;
    using RealScalar = typename Matrix::RealScalar;
    using StorageIndex = typename Matrix::StorageIndex;
    enum { ColsAtCompileTime = Eigen::Dynamic, MaxColsAtCompileTime = Eigen::Dynamic };
    /// Any sparse expression converts to it.
    using compressed = Eigen::Ref<const Matrix, Eigen::StandardCompressedFormat>;

    /// `options.triangle` is not read.
    explicit eigen_factorization(context ctx = context::cpu(), const factorize_options& options = {})
        : ctx_(std::move(ctx)),
          options_(options),
          permutation_(options.permutation.begin(), options.permutation.end()) {
        options_.permutation = permutation_;
        options_.triangle.reset();
        if (Triangle != (Eigen::Lower | Eigen::Upper))
            options_.triangle = (Triangle == Eigen::Lower) == by_rows ? uplo::lower : uplo::upper;
    }
    explicit eigen_factorization(const compressed& a) : eigen_factorization() { compute(a); }

    eigen_factorization& compute(const compressed& a) { return analyzePattern(a).factorize(a); }

    /// The pivots are planned from the values, which need not be there yet. So the next `factorize` does the work.
    eigen_factorization& analyzePattern(const compressed& a) {
        factors_.reset();
        rows_ = a.rows(), info_ = Eigen::Success, this->m_isInitialized = true;
        return *this;
    }

    /// A pattern that differs from the last is analysed again.
    eigen_factorization& factorize(const compressed& a) {
        const std::span offsets(a.outerIndexPtr(), a.outerSize() + 1), indices(a.innerIndexPtr(), a.nonZeros());
        if (!std::ranges::equal(offsets, offsets_) || !std::ranges::equal(indices, indices_) || a.rows() != a.cols())
            analyzePattern(a);
        attempt([&] {
            const buffer<Scalar> values(ctx_, {a.valuePtr(), indices.size()});
            if (factors_) return factors_->update(values);
            offsets_.assign(offsets.begin(), offsets.end());
            indices_.assign(indices.begin(), indices.end());
            const buffer starts(ctx_, offsets_), others(ctx_, indices_);
            factors_.emplace(ctx_,
                             csr_view<const Scalar, StorageIndex>{a.outerSize(), a.innerSize(), a.nonZeros(),
                                                                  starts.data(), others.data(), values.data()},
                             options_);
        });
        if (info_ != Eigen::Success) {
            factors_.reset();
        } else if (const factorization_report& found = factors_->report();
                   found.singular_row && (found.exactly_singular || !options_.accept_nearly_singular)) {
            info_ = Eigen::NumericalIssue;
            message_ = std::string("trivet::eigen_factorization: A is singular: ") + (by_rows ? "row " : "column ") +
                       std::to_string(*found.singular_row) + " is zero, or a combination of others";
        }
        return *this;
    }

    /// Of the last factorisation or solve. A solve that fails leaves NaN in x.
    Eigen::ComputationInfo info() const { return info_; }
    std::string lastErrorMessage() const { return info_ == Eigen::Success ? "" : message_; }
    Eigen::Index rows() const { return rows_; }
    Eigen::Index cols() const { return rows_; }

    /// For `inertia`, `slogdet` and `report`. With storage by columns they are the factors of A^T.
    /// @throws error if there are none.
    factorization<Scalar>& factors() const {
        if (factors_) return *factors_;
        throw error(errc::invalid_argument, info_ == Eigen::Success
                                                ? "trivet::eigen_factorization: call compute or factorize first"
                                                : message_);
    }

    /// Eigen's `solve` calls these.
    using base::_solve_impl;
    template <class B, class X>
    void _solve_impl(const Eigen::MatrixBase<B>& b, Eigen::MatrixBase<X>& x) const {
        Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic> columns = b;
        attempt([&] {
            buffer<Scalar> there(ctx_, {columns.data(), static_cast<std::size_t>(columns.size())});
            const matrix_view<Scalar> block{there.data(), b.rows(), b.cols(), std::max<Eigen::Index>(b.rows(), 1)};
            factors().solve(block, block, by_rows ? op::none : op::transpose);
            ctx_.copy(columns.data(), there.data(), there.bytes());
            ctx_.synchronize();
        });
        if (info_ != Eigen::Success) columns.setConstant(std::numeric_limits<RealScalar>::quiet_NaN());
        x = columns;
    }

private:
    static constexpr bool by_rows = Matrix::IsRowMajor;

    template <class Work>
    void attempt(const Work& work) const {
        try {
            work();
            info_ = Eigen::Success;
        } catch (const error& thrown) {
            if (thrown.code() == errc::zero_pivot)
                info_ = Eigen::NumericalIssue;
            else if (thrown.code() == errc::invalid_input || thrown.code() == errc::invalid_argument)
                info_ = Eigen::InvalidInput;
            else
                throw;
            message_ = thrown.what();
        }
    }

    context ctx_;
    factorize_options options_;
    std::vector<std::int32_t> permutation_;
    Eigen::Index rows_ = 0;
    std::vector<StorageIndex> offsets_, indices_;
    mutable std::optional<factorization<Scalar>> factors_;
    mutable Eigen::ComputationInfo info_ = Eigen::Success;
    mutable std::string message_;
};

}  // namespace trivet
