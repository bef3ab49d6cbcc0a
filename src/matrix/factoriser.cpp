#include "matrix/factoriser.hpp"

#include "runtime/instantiate.hpp"

namespace trivet {

template <class V, class I>
void diagonal_pivots(const context& ctx, const selection<I>& lower, core::sorted_pattern<I> a, const V* values,
                     core::renumbering numbers, bool hermitian, core::diagonal_recurrence<V> job) {
    if (a.rows == 0) return;
    buffer<V> couplings(ctx, lower.sources.size());
    const auto walk = walk_of<std::int64_t>(ctx, {a.rows, a.rows, couplings.size(), lower.offsets.data(), nullptr, 0});
    run(ctx, walk.indices(),
        core::find_couplings<V, I>{walk, lower.sources.data(), a, values, numbers, hermitian, couplings.data()});
    job.couplings = couplings.data();
    dispatch(ctx, [&](const auto& on) { find_pivots(on, lower.pattern(), job); });
}

template <class I>
factoriser<I>::factoriser(const context& ctx, core::sorted_pattern<I> a, factor_kind kind, bool complete,
                          core::block_storage blocks)
    : ctx_(ctx), kind_(kind), blocks_(blocks) {
    if (a.rows == 0) return;
    // Longer rows nearly always have triangles.
    if (constexpr int few_entries = 8; ctx.is_gpu() && complete && blocks.size == 1 && a.nnz <= few_entries * a.rows) {
        first_rows triangle(ctx);
        const auto walk = walk_of<I>(ctx, a);
        run(ctx, walk.indices(), core::find_triangle<I>{walk, a, kind, triangle.place()});
        if (!triangle.get()) lower_ = select_side<I>(ctx, a, core::side::lower);
    }
    if (!lower_) schedule(a);
}

template <class I>
void factoriser<I>::schedule(core::sorted_pattern<I> a) {
    if (schedule_.index() == 0) dispatch(ctx_, [&](const auto& on) { schedule_ = schedule_factor(on, a, kind_); });
}

/// Leaves the values alone, and returns false, if a pivot is zero or the recurrence overflows.
template <class I>
template <class V>
bool factoriser<I>::factor_without_triangles(const core::factor_job<V, I>& job) {
    if (!lower_) return false;
    const std::int64_t rows = job.a.rows;
    const bool cholesky = kind_ == factor_kind::ic0;
    run(ctx_, rows, core::gather_values<V, I>{{job.values, job.a.nnz}, job.a.middle, job.pivots});
    diagonal_pivots<V, I>(ctx_, *lower_, job.a, job.values, {}, cholesky, {nullptr, job.pivots, cholesky, job.boost});
    // The couplings are products of two entries, and lose digits where the pivots are this small.
    const double least =
        std::sqrt(std::numeric_limits<core::real<V>>::min()) / std::numeric_limits<core::real<V>>::epsilon();
    first_rows bad(ctx_);
    run(ctx_, rows, core::judge_pivots<V>{job.pivots, nullptr, false, least, 0, true, bad.place()});
    if (bad.get()) return false;
    const auto walk = walk_of<I>(ctx_, job.a);
    run(ctx_, walk.indices(), core::divide_by_pivots<V, I>{walk, job});
    return true;
}

template <class I>
template <class V>
void factoriser<I>::factor(core::sorted_pattern<I> a, V* values, V* pivots, core::pivot_boost<V> boost) {
    const core::factor_job<V, I> job{a, kind_, values, pivots, boost};
    if (a.rows == 0 || factor_without_triangles(job)) return;
    schedule(a);
    dispatch(ctx_, [&](const auto& on) {
        auto& order = std::get<decltype(schedule_factor<I>(on, a, kind_))>(schedule_);
        blocks_.size == 1 ? factor_rows(on, order, job)
                          : factor_rows(on, order, core::block_factor_job<V, I>{job, blocks_});
    });
}

#define INSTANTIATE_CLASS(I) template class factoriser<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE_CLASS)
#define INSTANTIATE(T, I)                                                                            \
    template decltype(diagonal_pivots<core::native<T>, I>) diagonal_pivots<core::native<T>, I>;      \
    template void factoriser<I>::factor(core::sorted_pattern<I>, core::native<T>*, core::native<T>*, \
                                        core::pivot_boost<core::native<T>>);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
