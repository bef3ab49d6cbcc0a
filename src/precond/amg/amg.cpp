// Algebraic multigrid as a preconditioner: one V-cycle. docs/amg.md has the method.
#include <array>
#include <variant>

#include "core/krylov/state.hpp"
#include "matrix/blocks.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/rounding.hpp"
#include "matrix/survey.hpp"
#include "matrix/vector.hpp"
#include "precond/ageing.hpp"
#include "precond/amg/cycle.hpp"
#include "precond/registry.hpp"
#include "precond/signs.hpp"

namespace trivet::precond::amg {
namespace {

/// Choosing the interpolations takes about as long as so many cycles.
constexpr double cycles_to_coarsen = 15;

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
/// first update keeps the products' patterns too, and later ones only multiply, until the cycles have grown so many
/// that new interpolations pay. Each other cycle is made at its first use.
template <class T, class I>
class multigrid final : public basic_preconditioner<T>,
                        public fused_operator<core::native<T>>,
                        public takes_any_layout,
                        public may_round,
                        public knows_signs,
                        public ageing {
public:
    using V = core::native<T>;

    explicit multigrid(const setup<T, I>& s)
        : a_(*s.sorted),
          hermitian_(s.hermitian),
          chooses_precision_(std::is_same_v<T, W> && !s.options.amg.single_precision),
          levels_(s.ctx, s.a.rows, s.options.amg, std::numeric_limits<real_of<T>>::epsilon()) {
        if (s.a.nnz > INT32_MAX) fail(errc::too_large, "amg", "A has {} entries; the limit is {}", s.a.nnz, INT32_MAX);
        may_age(cycles_to_coarsen);
        build(chosen_, cycle_use::forward, true);
        // Classical interpolation needs a near-null vector of one sign. Where there is none, the search ends in zeros.
        amg_options options = s.options.amg;
        if (is_finite(chosen_) || options.coarsening != amg_coarsening::automatic) return;
        options.coarsening = amg_coarsening::aggregation;
        levels_ = hierarchy<W>(s.ctx, s.a.rows, options, std::numeric_limits<real_of<T>>::epsilon());
        chosen_ = {};
        build(chosen_, cycle_use::forward, true);
        is_finite(chosen_);
    }

    std::int64_t rows() const override { return a_.rows(); }
    void multiply(const V* x, V* y, core::product_request<V> request) override {
        with_cycle(cycle_use::forward, [&](auto& made) { made.apply(x, y, request); });
    }
    void apply(vector_view<const T> x, vector_view<T> y) override {
        multiply(core::to_native(x.data), core::to_native(y.data), {});
    }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override {
        if (hermitian()) return apply(x, y);
        with_cycle(cycle_use::adjoint, [&](auto& made) {
            made.apply(core::to_native(x.data), core::to_native(y.data), core::product_request<V>{});
        });
    }
    void apply_block(matrix_view<const T> x, matrix_view<T> y, bool adjoint) override {
        const auto has_factors = [](const amg_level& l) { return l.smoother == amg_smoother::ilu0; };
        if (x.cols < 3 || rows() == 0 || (adjoint && !hermitian()) ||
            std::ranges::any_of(levels_.report.hierarchy.levels, has_factors))
            return apply_by_columns<T>(a_.ctx(), *this, x, y, adjoint);
        // Past 32 columns, the matrices are too small a share of the bytes for more to gain anything.
        for (std::int64_t first = 0; first < x.cols; first += 32) {
            const std::int64_t count = std::min<std::int64_t>(32, x.cols - first);
            with_cycle(cycle_use::blocks, [&](auto& made) {
                made.apply_block(core::to_native(x.block(0, first, x.rows, count)),
                                 core::to_native(y.block(0, first, y.rows, count)));
            });
        }
    }
    void update(vector_view<const T> /*values*/) override {
        hermitian_.reset();
        cycles& kept = used_full_ ? full_ : chosen_;
        // If the new values fail, no cycle of the old ones remains.
        cycles made{.full = kept.full};
        if (is_due())
            levels_.forget_interpolations();
        else if (kept.refreshable)
            made[cycle_use::forward] = std::move(kept[cycle_use::forward]);
        chosen_ = {};
        full_ = {.full = true};
        build(made, cycle_use::forward, false);
        made.refreshable = true;
        kept = std::move(made);
        is_finite(kept);
    }
    preconditioner_report report() const override { return levels_.report; }
    bool has_negative_pivot() const override { return levels_.has_negative_pivot; }

private:
    using W = with_precision<T, double>;
    using single_cycle = cycle<with_precision<T, float>>;
    using any_cycle = std::variant<std::monostate, single_cycle, cycle<W>>;

    /// The cycles of one precision: the matrix's if `full`, or else the one that the hierarchy chose.
    struct cycles {
        bool full = false, refreshable = false;
        std::array<any_cycle, 3> for_use = {};

        any_cycle& operator[](cycle_use use) { return for_use[static_cast<std::size_t>(use)]; }
    };

    bool hermitian() {
        if (!hermitian_) hermitian_ = solvers::survey("amg", a_).hermitian();
        return *hermitian_;
    }

    /// Tries a cycle whose vectors were found by relaxation, and reports it as unusable if it overflows.
    bool is_finite(cycles& set) {
        if (!levels_.adapted() || !levels_.report.usable) return true;
        buffer<T> x(a_.ctx(), rows()), y(a_.ctx(), rows());
        run(a_.ctx(), rows(), core::fill_with_noise<V>{core::to_native(y.data()), 1});
        spmv<T>(a_.ctx(), op::none, 1, a_.view(), y, 0, x);
        with(set[cycle_use::forward], [&](auto& made) {
            made.apply(core::to_native(x.cview().data), core::to_native(y.data()), core::product_request<V>{});
        });
        if (std::isfinite(norm2<T>(a_.ctx(), y))) return true;
        levels_.report = {.usable = false,
                          .notes = {"amg found no smooth vector that it could interpolate; give near_nullspace, or use "
                                    "another coarsening or preconditioner"}};
        return false;
    }

    void build(cycles& set, cycle_use use, bool once) {
        if (rows() == 0) return;
        any_cycle& target = set[use];
        const widened<T, I> a(a_.ctx(), a_.view());
        levels_.take(a.get(), [this] { return hermitian(); });
        const auto make = [&]<class Cycle>(Cycle* existing) {
            if (existing)
                existing->refresh(levels_);
            else
                target.template emplace<Cycle>(levels_, use, once);
        };
        if (!levels_.report.usable)
            target = {};
        else if (levels_.report.hierarchy.single_precision && !set.full)
            make(std::get_if<single_cycle>(&target));
        else
            make(std::get_if<cycle<W>>(&target));
    }

    template <class Body>
    void with(any_cycle& chosen, Body body) {
        if (auto* single = std::get_if<single_cycle>(&chosen)) return body(*single);
        if (auto* full = std::get_if<cycle<W>>(&chosen)) return body(*full);
        if (rows() > 0) fail(errc::zero_pivot, "amg", "the last set-up failed");
    }
    template <class Body>
    void with_cycle(cycle_use use, Body body) {
        used_full_ = !rounding_allowed && chooses_precision_ && levels_.report.hierarchy.single_precision;
        cycles& set = used_full_ ? full_ : chosen_;
        if (set[use].index() == 0 && levels_.report.usable) build(set, use, true);
        count_applications(1);
        with(set[use], body);
    }

    const sorted_matrix<T, I>& a_;
    std::optional<bool> hermitian_;
    bool chooses_precision_;
    hierarchy<W> levels_;
    cycles chosen_ = {}, full_ = {.full = true};
    /// Whether `full_` was applied last, so that an update should renew it.
    bool used_full_ = false;
};

const registration<multigrid> listed({.kind = preconditioner::amg,
                                      .name = "amg",
                                      .borrows_matrix = true,
                                      .takes_blocks = true,
                                      .predict = predict_multigrid});

}  // namespace
}  // namespace trivet::precond::amg
