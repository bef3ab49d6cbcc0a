#include "trivet/precondition.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "matrix/blocks.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/rounding.hpp"
#include "precond/has_factors.hpp"
#include "precond/registry.hpp"

namespace trivet {
namespace {

/// Checks a caller's arguments for a preconditioner of the list, and owns the matrix that it may borrow.
template <class T, class I, class V = core::native<T>>
class checked final : public basic_preconditioner<T>, public fused_operator<V>, public takes_any_layout {
public:
    checked(const context& ctx, csr_view<const T, I> a, const precond::entry& entry,
            const preconditioner_options& options)
        : ctx_(ctx), name_(entry.name), takes_blocks_(entry.takes_blocks), entries_(a.nnz), add_(ctx) {
        if (entry.borrows_matrix) a = sorted_.emplace(ctx, a).view();
        m_ = precond::make<T, I>({ctx, entry.kind, a, options, sorted_ ? &*sorted_ : nullptr});
        report_ = m_->report();
        ctx.synchronize();
    }

    std::int64_t rows() const override { return m_->rows(); }
    void apply(vector_view<const T> x, vector_view<T> y) override { call(&basic_operator<T>::apply, x, y); }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override {
        call(&basic_operator<T>::apply_adjoint, x, y);
    }
    void apply_block(matrix_view<const T> x, matrix_view<T> y, bool adjoint) override {
        check_matrix(name_, "x", x);
        check_matrix(name_, "y", y);
        require(x.cols == y.cols, name_, "x has {} columns, but y has {}", x.cols, y.cols);
        if (!takes_blocks_) return basic_operator<T>::apply_block(x, y, adjoint);
        require(x.rows == rows() && y.rows == rows(), name_, "x has {} rows and y {}, but A has {}", x.rows, y.rows,
                rows());
        require(x.data != y.data || x.rows * x.cols == 0, name_, "y is x; give y its own memory");
        check_usable();
        m_->apply_block(x, y, adjoint);
    }
    void multiply(const V* x, V* y, core::product_request<V> request) override {
        check_usable();
        operator_ref<T>(m_.get())(x, y, request, add_);
    }

    void update(vector_view<const T> values) override {
        check_vector(name_, "values", values, entries_, "entries");
        report_ = {.usable = false, .notes = {"its last update failed"}};
        if (sorted_) {
            sorted_->assign(values);
            values = {sorted_->view().values, sorted_->view().nnz};
        }
        m_->update(values);
        report_ = m_->report();
        ctx_.synchronize();
    }
    preconditioner_properties properties() const override { return m_->properties(); }
    preconditioner_report report() const override { return report_; }
    std::optional<csr_view<const T, I>> factors() const { return precond::factors_of<T, I>(*m_); }

    /// Null if it always works in the matrix's precision.
    may_round* rounding() { return dynamic_cast<may_round*>(m_.get()); }

private:
    void check_usable() const {
        if (report_.usable) return;
        const auto row = report_.factors.bad_pivot;
        const std::string why =
            row ? fmt::format("row {} has a bad pivot", *row) : fmt::to_string(fmt::join(report_.notes, "; "));
        throw error(errc::zero_pivot, fmt::format("trivet::{}: {}", name_, why), row);
    }
    template <class Member>
    void call(Member member, vector_view<const T> x, vector_view<T> y) {
        check_vector(name_, "x", x, rows(), "rows");
        check_vector(name_, "y", y, rows(), "columns");
        require(x.data != y.data || x.size == 0, name_, "y is x; give y its own memory");
        check_usable();
        contiguous from(ctx_, x);
        contiguous to(ctx_, y);
        (m_.get()->*member)(from.view(), to.view());
        to.deliver();
    }

    context ctx_;
    const char* name_;
    bool takes_blocks_;
    std::int64_t entries_;
    reducer add_;
    std::optional<sorted_matrix<T, I>> sorted_;
    std::unique_ptr<basic_preconditioner<T>> m_;
    preconditioner_report report_;
};

/// What a caller gets. It works in the matrix's precision, but for the library's own methods, which call `multiply`.
template <class T, class I, class V = core::native<T>>
class handed_out final : public basic_preconditioner<T>,
                         public forbids_rounding<T>,
                         public fused_operator<V>,
                         public takes_any_layout,
                         public precond::has_factors<T, I> {
public:
    explicit handed_out(std::unique_ptr<checked<T, I>> m) : rounding_(m->rounding()), m_(std::move(m)) {}

    std::int64_t rows() const override { return m_->rows(); }
    void apply(vector_view<const T> x, vector_view<T> y) override {
        const auto scope = without_rounding();
        m_->apply(x, y);
    }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override {
        const auto scope = without_rounding();
        m_->apply_adjoint(x, y);
    }
    void apply_block(matrix_view<const T> x, matrix_view<T> y, bool adjoint) override {
        const auto scope = without_rounding();
        m_->apply_block(x, y, adjoint);
    }
    void multiply(const V* x, V* y, core::product_request<V> request) override { m_->multiply(x, y, request); }
    void update(vector_view<const T> values) override { m_->update(values); }
    preconditioner_properties properties() const override { return m_->properties(); }
    preconditioner_report report() const override { return m_->report(); }
    std::optional<csr_view<const T, I>> factors() const override { return m_->factors(); }
    basic_preconditioner<T>& wrapped() override { return *m_; }

private:
    struct allow_rounding {
        void operator()(may_round* m) const { m->rounding_allowed = true; }
    };
    std::unique_ptr<may_round, allow_rounding> without_rounding() {
        if (rounding_) rounding_->rounding_allowed = false;
        return {rounding_, {}};
    }

    may_round* rounding_;
    std::unique_ptr<checked<T, I>> m_;
};

}  // namespace

template <scalar T, sparse_index I>
std::unique_ptr<basic_preconditioner<T>> make_preconditioner(const context& ctx, csr_view<const T, I> a,
                                                             preconditioner kind,
                                                             const preconditioner_options& options) {
    check_square("make_preconditioner", a);
    const precond::entry* entry = precond::registry::find(kind);
    require(entry, "make_preconditioner", "{} names no preconditioner of the library", name_of(kind));
    return std::make_unique<handed_out<T, I>>(std::make_unique<checked<T, I>>(ctx, a, *entry, options));
}

#define INSTANTIATE(T, I) template decltype(make_preconditioner<T, I>) make_preconditioner<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
