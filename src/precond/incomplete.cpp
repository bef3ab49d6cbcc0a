// ILU(0) and IC(0): the public `incomplete_factor`, as a preconditioner.
#include "precond/eisenstat.hpp"
#include "precond/has_factors.hpp"

namespace trivet::precond {
namespace {

template <class T, class I>
class incomplete final : public basic_preconditioner<T>, public has_factors<T, I> {
public:
    explicit incomplete(const setup<T, I>& s)
        : rows_(s.a.rows),
          factors_(s.ctx, s.a, s.kind == preconditioner::ic0 ? factor_kind::ic0 : factor_kind::ilu0,
                   s.options.factors) {}

    static std::unique_ptr<matrix_system<T>> split(const system_recipe<T, I>& recipe) {
        return recipe.strategy.form == factor_form::eisenstat ? make_eisenstat_system(recipe) : nullptr;
    }

    std::int64_t rows() const override { return rows_; }
    void apply(vector_view<const T> x, vector_view<T> y) override { factors_.apply(x, y); }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override {
        factors_.apply(x, y, op::conjugate_transpose);
    }
    void update(vector_view<const T> values) override { factors_.update(values); }
    preconditioner_report report() const override { return report_of(factors_.report()); }
    std::optional<csr_view<const T, I>> factors() const override { return factors_.factors(); }

private:
    std::int64_t rows_;
    incomplete_factor<T, I> factors_;
};

const registration<incomplete> ilu0({.kind = preconditioner::ilu0,
                                     .name = "ilu0",
                                     .has_factors = true,
                                     .divides_by_diagonal = true,
                                     .predict = predict_incomplete});
const registration<incomplete> ic0({.kind = preconditioner::ic0,
                                    .name = "ic0",
                                    .has_factors = true,
                                    .divides_by_diagonal = true,
                                    .needs_hermitian = true,
                                    .predict = predict_incomplete});

}  // namespace
}  // namespace trivet::precond
