// M is the diagonal of A.
#include "precond/split_system.hpp"

namespace trivet::precond {
namespace {

/// Scaled on both sides, A has a diagonal of ones, and the preconditioner costs nothing in an iteration.
template <class T, class I, class V = core::native<T>>
class jacobi_system : public split_system<T, I> {
public:
    explicit jacobi_system(const system_recipe<T, I>& recipe) : split_system<T, I>(recipe, false) {}

    void multiply(const V* x, V* y, core::product_request<V> request) override {
        off_diagonal_.multiply({.x = x, .y = y, .c = x, .request = request});
    }

private:
    void take(vector_view<const V> values) override { off_diagonal_.take(values); }

    packed_matrix<V, I> off_diagonal_{this->ctx, select_side<I>(this->ctx, this->a_.pattern(), core::side::both)};
};

template <class T, class I>
class jacobi_preconditioner final : public basic_preconditioner<T> {
public:
    using V = core::native<T>;

    explicit jacobi_preconditioner(const setup<T, I>& s) : a_(*s.sorted), diagonal_(s.ctx, s.a.rows) { update({}); }

    static std::unique_ptr<matrix_system<T>> split(const system_recipe<T, I>& recipe) {
        return std::make_unique<jacobi_system<T, I>>(recipe);
    }

    std::int64_t rows() const override { return a_.rows(); }
    void apply(vector_view<const T> x, vector_view<T> y) override { divide(x, y, false); }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override { divide(x, y, true); }
    void update(vector_view<const T> /*values*/) override {
        run(a_.ctx(), rows(),
            core::gather_values<V, I>{{a_.values(), a_.view().nnz}, a_.pattern().middle, diagonal_.data()});
        first_rows bad(a_.ctx());
        find_bad_pivot(a_.ctx(), diagonal_, diagonal_, false, bad.place());
        report_ = {.bad_pivot = bad.get(), .missing_diagonal = a_.missing_diagonal(), .usable = !bad.get()};
    }
    preconditioner_report report() const override { return report_of(report_); }

private:
    void divide(vector_view<const T> x, vector_view<T> y, bool conjugate) {
        run(a_.ctx(), rows(),
            core::divide_values<V>{core::to_native(x.data), diagonal_.data(), conjugate, core::to_native(y.data)});
    }

    const sorted_matrix<T, I>& a_;
    buffer<V> diagonal_;
    factor_report report_;
};

const registration<jacobi_preconditioner> jacobi({.kind = preconditioner::jacobi,
                                                  .name = "jacobi",
                                                  .divides_by_diagonal = true,
                                                  .borrows_matrix = true,
                                                  .predict = predict_jacobi});

}  // namespace
}  // namespace trivet::precond
