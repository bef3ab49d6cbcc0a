// Exact and threshold factors as preconditioners.
#include "matrix/blocks.hpp"
#include "precond/ageing.hpp"
#include "precond/lu/exact.hpp"
#include "precond/lu/threshold.hpp"
#include "precond/registry.hpp"

namespace trivet::precond::lu {
namespace {

template <class T, class I, class Factors>
class pivoted : public basic_preconditioner<T> {
public:
    std::int64_t rows() const final { return a_.rows(); }
    void apply(vector_view<const T> x, vector_view<T> y) final { this->apply_block(as_block(x), as_block(y), false); }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) final {
        this->apply_block(as_block(x), as_block(y), true);
    }
    void update(vector_view<const T> /*values*/) override { factors_.take(a_); }
    preconditioner_report report() const final {
        preconditioner_report found{.usable = factors_.exist(), .lu = factors_.report()};
        if (const auto row = found.lu.singular_row)
            found.notes = {fmt::format("A is singular: row {} is zero, or a combination of other rows", *row + 1)};
        return found;
    }

protected:
    pivoted(const sorted_matrix<T, I>& a, Factors factors) : factors_(std::move(factors)), a_(a) { factors_.take(a_); }

    Factors factors_;

private:
    const sorted_matrix<T, I>& a_;
};

template <class T, class I>
class exact final : public pivoted<T, I, exact_factors<T>>, public ageing {
public:
    explicit exact(const setup<T, I>& s)
        : exact::pivoted(*s.sorted, {s.ctx, {.lu = s.options.lu}, s.analysis}), refines_(s.for_own_solver) {}

    void update(vector_view<const T> values) override {
        if (is_due()) exact::pivoted::update(values);
    }
    void apply_block(matrix_view<const T> x, matrix_view<T> y, bool adjoint) override {
        count_applications(static_cast<double>(x.cols));
        const op operation = adjoint ? op::conjugate_transpose : op::none;
        refines_ ? this->factors_.solve(x, y, operation) : this->factors_.apply(x, y, operation);
    }

private:
    bool refines_;
};

template <class T, class I>
class threshold final : public pivoted<T, I, threshold_factors<T>> {
public:
    explicit threshold(const setup<T, I>& s) : threshold::pivoted(*s.sorted, {s.ctx, s.options.lu}) {}

    void apply_block(matrix_view<const T> x, matrix_view<T> y, bool adjoint) override {
        this->factors_.apply(x, y, adjoint ? op::conjugate_transpose : op::none);
    }
    preconditioner_properties properties() const override { return {.hermitian = false}; }
};

const registration<exact> exact_listed({.kind = preconditioner::lu,
                                        .name = "lu",
                                        .borrows_matrix = true,
                                        .pivots = true,
                                        .takes_blocks = true,
                                        .method = krylov::fgmres,
                                        .predict = predict_exact});
const registration<threshold> threshold_listed({.kind = preconditioner::ilut,
                                                .name = "ilut",
                                                .borrows_matrix = true,
                                                .pivots = true,
                                                .takes_blocks = true,
                                                .keeps_symmetry = false,
                                                .method = krylov::gmres,
                                                .predict = predict_threshold});

}  // namespace
}  // namespace trivet::precond::lu
