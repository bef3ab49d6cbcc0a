// Exact and threshold factors as preconditioners.
#include "matrix/blocks.hpp"
#include "precond/lu/factors.hpp"
#include "precond/registry.hpp"

namespace trivet::precond::lu {
namespace {

template <class T, class I>
class pivoted final : public basic_preconditioner<T> {
public:
    explicit pivoted(const setup<T, I>& s)
        : a_(*s.sorted),
          exact_(s.kind == preconditioner::lu),
          factors_(s.ctx, exact_ ? lu_kind::exact : lu_kind::threshold, s.options.lu, s.analysis) {
        factors_.take(to_host(a_));
    }

    std::int64_t rows() const override { return a_.rows(); }
    void apply(vector_view<const T> x, vector_view<T> y) override { apply_block(as_block(x), as_block(y), false); }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override {
        apply_block(as_block(x), as_block(y), true);
    }
    void apply_block(matrix_view<const T> x, matrix_view<T> y, bool adjoint) override {
        factors_.apply(x, y, adjoint ? op::conjugate_transpose : op::none);
    }
    void update(vector_view<const T> /*values*/) override { factors_.take(to_host(a_)); }
    preconditioner_properties properties() const override { return {.hermitian = exact_}; }
    preconditioner_report report() const override {
        preconditioner_report found{.usable = factors_.exist(), .lu = factors_.report()};
        if (const auto row = found.lu.singular_row)
            found.notes = {fmt::format("A is singular: row {} is zero, or a combination of other rows", *row + 1)};
        return found;
    }

private:
    const sorted_matrix<T, I>& a_;
    bool exact_;
    factors<T> factors_;
};

const registration<pivoted> exact(
    {.kind = preconditioner::lu, .name = "lu", .borrows_matrix = true, .pivots = true, .takes_blocks = true});
const registration<pivoted> threshold(
    {.kind = preconditioner::ilut, .name = "ilut", .borrows_matrix = true, .pivots = true, .takes_blocks = true});

}  // namespace
}  // namespace trivet::precond::lu
