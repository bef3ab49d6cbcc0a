// Algebraic multigrid as a preconditioner: one V-cycle. docs/amg.md has the method.
#include <variant>

#include "matrix/contiguous.hpp"
#include "matrix/survey.hpp"
#include "precond/amg/cycle.hpp"
#include "precond/registry.hpp"

namespace trivet::precond::amg {
namespace {

/// A matrix as the hierarchy takes it, in double precision and with 32-bit indices. It copies only what is not so.
template <class T, class I>
class widened {
public:
    using W = with_precision<T, double>;

    widened(const context& ctx, csr_view<const T, I> a)
        : view_{a.rows, a.cols, a.nnz}, offsets_(ctx), columns_(ctx), values_(ctx) {
        view_.offsets = narrowed(a.offsets, a.rows + 1, offsets_);
        view_.indices = narrowed(a.indices, a.nnz, columns_);
        if constexpr (std::is_same_v<T, W>) {
            view_.values = a.values;
        } else {
            values_ = buffer<W>(ctx, a.nnz);
            copy_values(ctx, vector_view(a.values, a.nnz), values_.view());
            view_.values = values_.data();
        }
    }
    view<W> get() const { return view_; }

private:
    static const std::int32_t* narrowed(const I* from, std::int64_t count, buffer<std::int32_t>& copy) {
        if constexpr (std::is_same_v<I, std::int32_t>) {
            return from;
        } else {
            copy = buffer<std::int32_t>(copy.context(), count);
            run(copy.context(), count, core::copy_indices<I, std::int32_t>{from, 0, copy.data()});
            return copy.data();
        }
    }

    view<W> view_;
    buffer<std::int32_t> offsets_, columns_;
    buffer<W> values_;
};

/// The first set-up keeps no more than the cycle and the interpolations, since most matrices never get new values. The
/// first update keeps the products' patterns too, and later ones only multiply.
template <class T, class I>
class multigrid final : public basic_preconditioner<T>, public fused_operator<core::native<T>> {
public:
    using V = core::native<T>;

    explicit multigrid(const setup<T, I>& s)
        : a_(*s.sorted),
          hermitian_(s.hermitian),
          levels_(s.ctx, s.a.rows, s.options.amg, std::numeric_limits<real_of<T>>::epsilon()) {
        if (s.a.nnz > INT32_MAX) fail(errc::too_large, "amg", "A has {} entries; the limit is {}", s.a.nnz, INT32_MAX);
        build(forward_, false, true);
    }

    std::int64_t rows() const override { return a_.rows(); }
    void multiply(const V* x, V* y, core::product_request<V> request) override { run_cycle(forward_, x, y, request); }
    void apply(vector_view<const T> x, vector_view<T> y) override {
        multiply(core::to_native(x.data), core::to_native(y.data), {});
    }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override {
        if (hermitian()) return apply(x, y);
        if (adjoint_.index() == 0) build(adjoint_, true, true);
        run_cycle(adjoint_, core::to_native(x.data), core::to_native(y.data), {});
    }
    void update(vector_view<const T> /*values*/) override {
        hermitian_.reset();
        adjoint_ = {};
        // If the new values fail, no cycle of the old ones remains.
        any_cycle made = std::exchange(forward_, {});
        if (!std::exchange(refreshable_, false)) made = {};
        build(made, false, false);
        forward_ = std::move(made);
        refreshable_ = true;
    }
    preconditioner_report report() const override { return levels_.report; }

private:
    using W = with_precision<T, double>;
    using single_cycle = cycle<with_precision<T, float>>;
    using any_cycle = std::variant<std::monostate, single_cycle, cycle<W>>;

    bool hermitian() {
        if (!hermitian_) hermitian_ = solvers::survey("amg", a_).hermitian();
        return *hermitian_;
    }

    void build(any_cycle& target, bool adjoint, bool once) {
        if (rows() == 0) return;
        const widened<T, I> a(a_.ctx(), a_.view());
        levels_.take(a.get(), [this] { return hermitian(); });
        const auto make = [&]<class Cycle>(Cycle* existing) {
            if (existing)
                existing->refresh(levels_);
            else
                target.template emplace<Cycle>(levels_, adjoint, once);
        };
        if (!levels_.report.usable)
            target = {};
        else if (levels_.report.hierarchy.single_precision)
            make(std::get_if<single_cycle>(&target));
        else
            make(std::get_if<cycle<W>>(&target));
    }

    void run_cycle(any_cycle& chosen, const V* x, V* y, core::product_request<V> request) {
        if (auto* single = std::get_if<single_cycle>(&chosen)) return single->apply(x, y, request);
        if (auto* full = std::get_if<cycle<W>>(&chosen)) return full->apply(x, y, request);
        if (rows() > 0) fail(errc::zero_pivot, "amg", "the last set-up failed");
    }

    const sorted_matrix<T, I>& a_;
    std::optional<bool> hermitian_;
    hierarchy<W> levels_;
    any_cycle forward_, adjoint_;
    bool refreshable_ = false;
};

const registration<multigrid> listed({.kind = preconditioner::amg, .name = "amg", .borrows_matrix = true});

}  // namespace
}  // namespace trivet::precond::amg
