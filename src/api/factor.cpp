#include "trivet/factor.hpp"

#include "cpu/factor/split_factors.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/sorted_matrix.hpp"
#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/itsv.hpp"
#include "trivet/trsv.hpp"

namespace trivet {
namespace {

using std::int64_t;

/// Solves with one factor, by substitution or by `sweeps`.
template <class F, class I>
class triangle_solver {
public:
    triangle_solver(const context& ctx, csr_view<const F, I> factors, uplo part, diag diagonal, op operation,
                    int sweeps)
        : ctx_(ctx), sweeps_(sweeps) {
        if (sweeps > 0)
            sweeper_.emplace(ctx, factors, part, diagonal, operation);
        else
            substituter_.emplace(ctx, factors, part, diagonal, operation);
    }
    void update(vector_view<const F> values) {
        if (sweeper_) sweeper_->update(values);
        if (substituter_) substituter_->update(values);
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
        update_vector<F>(ctx_, core::update_kind::fill, 0, {}, x);
        const auto history = sweeper_->solve(b, x, {.max_steps = sweeps_ + 1}).history;
        return history.empty() || !(history.back() <= 4 * history.front());
    }

private:
    context ctx_;
    int sweeps_;
    std::optional<trsv_plan<F, I>> substituter_;
    std::optional<itsv_plan<F, I>> sweeper_;
};

/// Applies factors of type T in the precision of F.
template <class T, class F, class I>
class applier {
public:
    applier(const context& ctx, factor_kind kind, int64_t rows)
        : ctx_(ctx), kind_(kind), rounded_(ctx), between_(ctx, rows), converted_(ctx) {}

    /// Returns whether `sweeps` serve; if not, substitution does.
    bool take(csr_view<const T, I> factors, const I* middles, int sweeps) {
        factors_ = {factors.rows, factors.cols, factors.nnz, factors.offsets, factors.indices};
        if constexpr (std::is_same_v<T, F>) {
            factors_.values = factors.values;
        } else {
            rounded_ = buffer<F>(ctx_, factors.nnz);
            copy_values(ctx_, vector_view(factors.values, factors.nnz), rounded_.view());
            factors_.values = rounded_.data();
        }
        if (sweeps != sweeps_) plain_.clear(), adjoint_.clear(), sweeps_ = sweeps;
        for (auto* pair : {&plain_, &adjoint_})
            for (auto& triangle : *pair) triangle.update({factors_.values, factors_.nnz});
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

    void apply(vector_view<const T> b, vector_view<T> x, op operation) {
        auto& pair = solvers(operation != op::none && kind_ == factor_kind::ilu0);
        // M^T is the conjugate of M^H.
        const bool conjugate = core::is_complex<T> && operation == op::transpose;
        if constexpr (std::is_same_v<T, F>)
            if (!conjugate) return pair[0].solve(b, between_), pair[1].solve(between_, x);
        if (converted_.size() == 0) converted_ = buffer<F>(ctx_, b.size);
        copy_values(ctx_, b, converted_.view(), conjugate);
        pair[0].solve(converted_, between_);
        pair[1].solve(between_, converted_);
        copy_values(ctx_, converted_.cview(), x, conjugate);
    }

private:
    using solver_pair = std::vector<triangle_solver<F, I>>;

    solver_pair& solvers(bool adjoint) {
        solver_pair& pair = adjoint ? adjoint_ : plain_;
        if (pair.size() == 2) return pair;
        pair.clear();
        const auto add = [&](uplo part, op operation) {
            const bool unit = kind_ == factor_kind::ilu0 && part == uplo::lower;
            pair.emplace_back(ctx_, factors_, part, unit ? diag::unit : diag::stored, operation, sweeps_);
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
    buffer<F> rounded_, between_, converted_;
    solver_pair plain_, adjoint_;
};

/// The factors of any matrix, on any back end.
template <class T, class I>
struct scheduled_factors {
    using V = core::native<T>;
    using single = std::conditional_t<core::is_complex<T>, std::complex<float>, float>;

    context ctx;
    factor_kind kind;
    factor_options options;
    factor_report& report;
    sorted_matrix<T, I> a;
    factoriser<I> analysis{ctx, a.pattern(), kind, true};
    buffer<T> values{ctx, a.view().nnz};
    /// Made at the first `apply`, unless sweeps have to be tried.
    std::optional<applier<T, T, I>> in_full = {};
    std::optional<applier<T, single, I>> in_single = {};

    csr_view<const T, I> factors() const {
        csr_view<const T, I> view = a.view();
        view.values = values.data();
        return view;
    }

    std::optional<int64_t> factor_with(double shift) {
        buffer<V> diagonal(ctx, a.rows()), pivots(ctx, a.rows());
        V* factored = core::to_native(values.data());
        const bool definite = kind == factor_kind::ic0;
        copy_values(ctx, vector_view(a.view().values, values.size()), values.view());
        run(ctx, a.rows(),
            core::shifted_diagonal<V, I>{
                a.pattern(), a.values(), {}, static_cast<real_of<T>>(shift), 0, definite, diagonal.data(), factored});
        analysis.factor(a.pattern(), factored, pivots.data());
        first_rows bad(ctx);
        find_bad_pivot(ctx, pivots, diagonal, definite, bad.place());
        return bad.get();
    }

    void factor() {
        report.missing_diagonal = a.missing_diagonal();
        factor_with_shifts(options.shift, report, [&](double shift) { return factor_with(shift); });
        if (report.usable && (options.sweeps > 0 || in_full || in_single)) hand_over();
        ctx.synchronize();
    }

    void hand_over() {
        const auto to = [&](auto& target) {
            if (!target) target.emplace(ctx, kind, a.rows());
            report.sweeps_diverge = !target->take(factors(), a.pattern().middle, options.sweeps);
        };
        options.single_precision ? to(in_single) : to(in_full);
    }

    void apply(vector_view<const T> b, vector_view<T> x, op operation) {
        if (!in_full && !in_single) hand_over();
        if (in_full) in_full->apply(b, x, operation);
        if (in_single) in_single->apply(b, x, operation);
    }
};

}  // namespace

/// One of `split` and `scheduled` is set. The first serves until it meets a matrix that it cannot factor.
template <scalar T, sparse_index I>
struct incomplete_factor<T, I>::state {
    context ctx;
    factor_kind kind;
    factor_options options;
    int64_t rows, nnz;
    factor_report report = {};
    std::unique_ptr<cpu::split_factors<core::native<T>, I>> split = {};
    std::unique_ptr<scheduled_factors<T, I>> scheduled = {};
    /// The split factors as one matrix, made when they are asked for.
    std::optional<csr_matrix<T, I>> merged = {};

    bool wants_split() const {
        return !ctx.is_gpu() && ctx.threads() == 1 && options.sweeps == 0 && !options.single_precision;
    }

    void schedule(csr_view<const T, I> a) {
        scheduled.reset(new scheduled_factors<T, I>{ctx, kind, options, report, {ctx, a}});
        split.reset();
        scheduled->factor();
    }
};

template <scalar T, sparse_index I>
incomplete_factor<T, I>::incomplete_factor(const context& ctx, csr_view<const T, I> a, factor_kind kind,
                                           factor_options options) {
    check_square("incomplete_factor", a);
    require(options.sweeps >= 0, "incomplete_factor", "sweeps is {}; it cannot be negative", options.sweeps);
    state_.reset(new state{ctx, kind, options, a.rows, a.nnz});
    state& s = *state_;
    if (s.wants_split())
        s.split = std::make_unique<cpu::split_factors<core::native<T>, I>>(ctx, core::pattern_of(a), kind);
    if (!s.split || !s.split->fits() || !s.split->factor({core::to_native(a.values), a.nnz})) s.schedule(a);
}

template <scalar T, sparse_index I>
incomplete_factor<T, I>::incomplete_factor(incomplete_factor&&) noexcept = default;
template <scalar T, sparse_index I>
incomplete_factor<T, I>& incomplete_factor<T, I>::operator=(incomplete_factor&&) noexcept = default;
template <scalar T, sparse_index I>
incomplete_factor<T, I>::~incomplete_factor() = default;

template <scalar T, sparse_index I>
void incomplete_factor<T, I>::update(vector_view<const T> values) {
    state& s = *state_;
    check_vector("incomplete_factor::update", "values", values, s.nnz, "entries");
    if (s.scheduled) return s.scheduled->a.assign(values), s.scheduled->factor();
    if (!s.split->factor(core::to_native(values))) {
        auto a = csr_matrix<T, I>::allocate(s.ctx, s.rows, s.rows, s.nnz);
        s.split->merge(a.offsets.data(), a.indices.data(), nullptr);
        copy_values(s.ctx, values, a.values.view());
        s.schedule(a.cview());
    }
    s.merged.reset();
}

template <scalar T, sparse_index I>
void incomplete_factor<T, I>::apply(vector_view<const T> b, vector_view<T> x, op operation) {
    constexpr std::string_view routine = "incomplete_factor::apply";
    state& s = *state_;
    check_vector(routine, "b", b, s.rows, "rows");
    check_vector(routine, "x", x, s.rows, "columns");
    if (const auto row = report().bad_pivot; row && !report().usable)
        throw error(errc::zero_pivot, fmt::format("trivet::{}: row {} has a bad pivot", routine, *row), row);
    if (s.scheduled) return s.scheduled->apply(b, x, operation);
    contiguous from(s.ctx, b);
    contiguous to(s.ctx, x);
    s.split->apply(core::to_native(from.data()), core::to_native(to.data()), operation);
    to.deliver();
}

template <scalar T, sparse_index I>
const factor_report& incomplete_factor<T, I>::report() const {
    return state_->report;
}

template <scalar T, sparse_index I>
csr_view<const T, I> incomplete_factor<T, I>::factors() const {
    state& s = *state_;
    if (s.scheduled) return s.scheduled->factors();
    if (!s.merged) {
        auto& m = s.merged.emplace(csr_matrix<T, I>::allocate(s.ctx, s.rows, s.rows, s.nnz));
        s.split->merge(m.offsets.data(), m.indices.data(), core::to_native(m.values.data()));
    }
    return s.merged->cview();
}

#define INSTANTIATE(T, I) template class incomplete_factor<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
