#include "trivet/factor.hpp"

#include "cpu/factor/split_factors.hpp"
#include "precond/scheduled_factors.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {

using precond::scheduled_factors;
using std::int64_t;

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
    /// An update that threw has left the factors half made.
    bool interrupted = false;
    /// The pattern of the caller's blocks, if it gave such.
    std::optional<bsr_matrix<T, I>> blocks = {};

    bool wants_split() const {
        return !ctx.is_gpu() && ctx.threads() == 1 && options.sweeps == 0 && !options.single_precision;
    }

    void schedule(csr_view<const T, I> a) {
        scheduled.reset(
            new scheduled_factors<T, I>{ctx, kind, options, report, {ctx, a}, blocks ? blocks->block.rows : 0});
        split.reset();
        scheduled->factor();
    }
};

template <scalar T, sparse_index I>
incomplete_factor<T, I>::incomplete_factor(const context& ctx, csr_view<const T, I> a, factor_kind kind,
                                           factor_options options)
    : incomplete_factor(ctx, as_blocks(a), kind, options) {}

template <scalar T, sparse_index I>
template <class>
incomplete_factor<T, I>::incomplete_factor(const context& ctx, bsr_view<const T, I> a, factor_kind kind,
                                           factor_options options) {
    const csr_view<const T, I> pattern = check_square("incomplete_factor", a);
    require(options.sweeps >= 0, "incomplete_factor", "sweeps is {}; it cannot be negative", options.sweeps);
    state_.reset(new state{ctx, kind, options, pattern.rows * a.block.rows, pattern.nnz * a.block.size()});
    state& s = *state_;
    if (a.block.rows > 1) {
        s.blocks = {pattern.rows,
                    pattern.cols,
                    a.block,
                    a.order,
                    buffer<I>(ctx, pattern.rows + 1),
                    buffer<I>(ctx, pattern.nnz),
                    buffer<T>(ctx),
                    pattern.base};
        if (pattern.rows > 0) ctx.copy(s.blocks->offsets.data(), pattern.offsets, s.blocks->offsets.bytes());
        if (pattern.nnz > 0) ctx.copy(s.blocks->indices.data(), pattern.indices, s.blocks->indices.bytes());
        s.schedule(bsr2csr(ctx, a).cview());
        return;
    }
    if (s.wants_split())
        s.split = std::make_unique<cpu::split_factors<core::native<T>, I>>(ctx, core::pattern_of(pattern), kind);
    if (!s.split || !s.split->fits() || !s.split->factor({core::to_native(pattern.values), pattern.nnz}))
        s.schedule(pattern);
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
    s.interrupted = true;
    s.report = {.usable = false};
    s.merged.reset();
    if (s.blocks && s.nnz > 0) {
        contiguous adjacent(s.ctx, values);
        bsr_view<const T, I> given = s.blocks->cview();
        given.values = adjacent.data();
        s.scheduled->a.assign(bsr2csr(s.ctx, given).values.cview());
        s.scheduled->factor();
    } else if (s.scheduled) {
        s.scheduled->a.assign(values);
        s.scheduled->factor();
    } else if (s.split->factor(core::to_native(values))) {
        s.report = {};
    } else {
        auto a = csr_matrix<T, I>::allocate(s.ctx, s.rows, s.rows, s.nnz);
        s.split->merge(a.offsets.data(), a.indices.data(), nullptr);
        copy_values(s.ctx, values, a.values.view());
        s.schedule(a.cview());
    }
    s.interrupted = false;
}

template <scalar T, sparse_index I>
void incomplete_factor<T, I>::apply(vector_view<const T> b, vector_view<T> x, op operation) {
    constexpr std::string_view routine = "incomplete_factor::apply";
    state& s = *state_;
    check_vector(routine, "b", b, s.rows, "rows");
    check_vector(routine, "x", x, s.rows, "columns");
    require(!s.interrupted, routine, "the last update failed; call update again");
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
    require(!s.interrupted, "incomplete_factor::factors", "the last update failed; call update again");
    if (s.scheduled) return s.scheduled->factors();
    if (!s.merged) {
        auto& m = s.merged.emplace(csr_matrix<T, I>::allocate(s.ctx, s.rows, s.rows, s.nnz));
        s.split->merge(m.offsets.data(), m.indices.data(), core::to_native(m.values.data()));
    }
    return s.merged->cview();
}

#define INSTANTIATE(T, I)                                                                                  \
    template class incomplete_factor<T, I>;                                                                \
    template incomplete_factor<T, I>::incomplete_factor(const context&, bsr_view<const T, I>, factor_kind, \
                                                        factor_options);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
