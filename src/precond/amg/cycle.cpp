// On each level, Jacobi's first step from zero is c = d b, where d is a weight over the diagonal, and each further one
// is x <- E x + c, with E = I - d A. So the cycle keeps E, and a restriction that yields the next level's c at once. It
// then consists of products alone. Unknowns are scaled by the root of the diagonal, so that every number is near 1.
#include "precond/amg/cycle.hpp"

#include "core/amg/cycle_steps.hpp"
#include "core/krylov/system_steps.hpp"
#include "matrix/block_product.hpp"
#include "matrix/blocks.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::precond::amg {
namespace {

using std::int32_t;
using std::int64_t;

template <class W>
struct level_factors {
    using N = core::native<W>;
    buffer<N> left, over_left, own, right;

    level_factors(level<W>& l, double unit, bool adjoint)
        : left(l.ctx, l.a.rows), over_left(l.ctx, l.a.rows), own(l.ctx, l.a.rows), right(l.ctx, l.a.rows) {
        const auto first = static_cast<float>(l.steps.empty() ? 1 : l.steps[0]);
        run(l.ctx, l.a.rows,
            find_factors<N>{l.facts(), l.scales.data(), unit, l.weight, first, l.steps.empty(), adjoint, left.data(),
                            over_left.data(), own.data(), right.data()});
    }
};

template <class F, class From, class N>
auto scaling_of(view<From> m, const buffer<N>& left, const buffer<N>& right, double factor = 1, double shift = 0) {
    return scale_matrix<N, core::native<From>, core::native<F>>{rows_in(m), left.data(), right.data(),
                                                                factor,     shift,       nullptr};
}

/// On a GPU, packing saves a quarter of the bytes in each of some 30 products. It costs several passes and two waits,
/// which that only repays once the matrix is too large to stay in the cache. And it has but one lane for each row, so
/// the rows must be enough to fill the GPU; fewer need twice the entries.
bool repays_packing(const context& ctx, core::pattern<int32_t> a) {
    constexpr int64_t cached_entries = 4'000'000, resident_lanes = 150'000;
    return !ctx.is_gpu() || a.nnz > (a.rows > resident_lanes ? 1 : 2) * cached_entries;
}

}  // namespace

template <class F>
cycle_matrix<F>::cycle_matrix(const context& ctx, core::pattern<int32_t> pattern, bool once, bool for_blocks)
    : sizes_{pattern.rows, pattern.cols, pattern.nnz, nullptr, nullptr, 0},
      once_(once),
      packs_(!for_blocks && repays_packing(ctx, pattern)),
      offsets_(ctx, packs_ ? 0 : pattern.rows + 1),
      columns_(ctx, packs_ ? 0 : pattern.nnz),
      values_(ctx, columns_.size()) {
    if (packs_ && !once) packed_.emplace(ctx, select_all(ctx, pattern));
}

template <class F>
template <class Step>
void cycle_matrix<F>::take(Step scaling) {
    const context& ctx = values_.context();
    buffer<V> unpacked(ctx, packs_ ? sizes_.nnz : 0);
    scaling.to = packs_ ? unpacked.data() : values_.data();
    scaling.offsets = offsets_.data(), scaling.columns = columns_.data();
    run_rows(ctx, rows_of(sizes_.rows, sizes_.nnz), scaling);
    if (packs_ && once_)
        packed_.emplace(
            ctx, core::pattern<int32_t>{sizes_.rows, sizes_.cols, sizes_.nnz, scaling.m.offsets, scaling.m.columns, 0},
            unpacked.data());
    else if (packs_)
        packed_->take(unpacked.cview());
}

template <class F>
void cycle_matrix<F>::multiply(const core::fused_product<V>& job, int64_t width) {
    if (packed_) return packed_->multiply(job);
    const core::pattern<int32_t> pattern{sizes_.rows, sizes_.cols, sizes_.nnz, offsets_.data(), columns_.data(), 0};
    multiply_even(values_.context(), pattern, values_.data(), job, static_cast<int32_t>(width));
}

template <class F>
cycle<F>::cycle(hierarchy<W>& source, cycle_use use, bool once)
    : ctx_(source.levels[0].ctx),
      adjoint_(use == cycle_use::adjoint),
      for_blocks_(use == cycle_use::blocks),
      once_(once) {
    stages_.reserve(source.levels.size());
    for (const level<W>& l : source.levels)
        stages_.push_back({.rows = l.a.rows, .c = buffer<V>(ctx_), .u = buffer<V>(ctx_), .v = buffer<V>(ctx_)});
    refresh(source);
    make_room(1);
}

template <class F>
void cycle<F>::make_room(int64_t width) {
    width_ = width;
    for (stage& s : stages_)
        for (buffer<V>* vector : {&s.c, &s.u, &s.v})
            if (vector->size() < s.rows * width) *vector = buffer<V>(ctx_, s.rows * width);
}

template <class F>
void cycle<F>::refresh(hierarchy<W>& source) {
    using N = core::native<W>;
    const auto fill = [&](std::optional<cycle_matrix<F>>& target, auto m, auto&&... scaling) {
        if (!target) target.emplace(ctx_, core::pattern_of(m), once_, for_blocks_);
        target->take(scaling_of<F>(m, scaling...));
    };
    unit_ = source.unit;
    inverse_ = buffer<N>(ctx_, source.inverse.size());
    ctx_.copy(inverse_.data(), source.inverse.data(), inverse_.bytes());
    // From the coarsest, so that the largest level is packed when the others have been released.
    std::optional<level_factors<W>> coarse;
    for (std::size_t k = stages_.size(); k-- > 0;) {
        level<W>& l = source.levels[k];
        stage& s = stages_[k];
        level_factors<W> fine(l, unit_, adjoint_);
        s.steps = l.steps;
        for (double& step : s.steps) step /= l.steps[0];
        if (l.p) {
            fill(s.r, l.r->cview(), coarse->left, fine.over_left);
            if (once_) l.r.reset();
            fill(s.p, l.p->cview(), fine.own, coarse->right);
        }
        coarse.reset();
        s.factors.reset();
        if (!l.steps.empty()) {
            const std::optional<matrix<W>> flipped = adjoint_ ? std::optional(adjoint_of(ctx_, l.a)) : std::nullopt;
            const view<W> a = flipped ? flipped->cview() : l.a;
            fill(s.e, a, fine.left, fine.right, -1 / unit_, 1.0);
            if (l.smoother == amg_smoother::ilu0) {
                buffer<V> values(ctx_, a.nnz);
                auto scaling = scaling_of<F>(a, fine.left, fine.right, 1 / unit_);
                scaling.to = values.data();
                run_rows(ctx_, work_on(a), scaling);
                s.factors.emplace(
                    ctx_,
                    view<F>{a.rows, a.cols, a.nnz, a.offsets, a.indices, reinterpret_cast<const F*>(values.data())},
                    factor_kind::ilu0);
                if (!s.factors->report().usable) s.factors.reset();
            }
        }
        if (once_) source.release(k);
        coarse = std::move(fine);
    }
    if (source.row_sizes.size() > 0) {
        N* end = adjoint_ ? coarse->right.data() : coarse->left.data();
        run(ctx_, stages_[0].rows, core::divide_values<N>{end, source.row_sizes.data(), adjoint_, end});
    }
    left_ = buffer<V>(ctx_, stages_[0].rows);
    right_ = buffer<V>(ctx_, stages_[0].rows);
    copy_values(ctx_, coarse->left.cview(), left_.view());
    copy_values(ctx_, coarse->right.cview(), right_.view());
}

/// y = c - d A x, the scaled residual.
template <class F>
void cycle<F>::subtract_product(stage& s, const V* x, V* y) {
    const V* c = x == s.c.data() ? nullptr : s.c.data();
    s.e->multiply({.x = x, .y = y, .c = c, .b = c ? x : nullptr, .beta = {-1, nullptr}, .request = {.stop = stop_}},
                  width_);
}

/// One step from x, which is null for zero. The result is in c, u or v.
template <class F>
auto cycle<F>::smooth(stage& s, const V* x, std::size_t step) -> const V* {
    V* y = x == s.u.data() ? s.v.data() : s.u.data();
    if (s.factors) {
        const auto as_view = [&](const V* v) { return vector_view(reinterpret_cast<const F*>(v), s.rows); };
        const vector_view out(reinterpret_cast<F*>(y), s.rows);
        if (x) subtract_product(s, x, y);
        s.factors->apply(as_view(x ? y : s.c.data()), out);
        if (x) update_vector<F>(ctx_, core::update_kind::axpy, 1, as_view(x), out);
        return y;
    }
    if (!x) return s.c.data();
    const auto weight = static_cast<real_of<F>>(s.steps[step]);
    s.e->multiply({.x = x,
                   .y = y,
                   .alpha = {weight, nullptr},
                   .c = s.c.data(),
                   .gamma = weight,
                   .b = weight == 1 ? nullptr : x,
                   .beta = {1 - weight, nullptr},
                   .request = {.stop = stop_}},
                  width_);
    return y;
}

template <class F>
auto cycle<F>::run_from(std::size_t number) -> const V* {
    stage& s = stages_[number];
    if (s.steps.empty()) {
        run_rows(ctx_, rows_of(s.rows * width_, inverse_.size() * width_),
                 apply_inverse<V>{inverse_.data(), static_cast<int>(s.rows), adjoint_, s.c.data(), s.u.data(),
                                  static_cast<int>(width_)});
        return s.u.data();
    }
    const V* x = nullptr;
    for (std::size_t step = 0; step < s.steps.size(); ++step) x = smooth(s, x, step);
    if (s.p) {
        V* spare = x == s.u.data() ? s.v.data() : s.u.data();
        subtract_product(s, x, spare);
        s.r->multiply({.x = spare, .y = stages_[number + 1].c.data(), .request = {.stop = stop_}}, width_);
        s.p->multiply({.x = run_from(number + 1), .y = spare, .c = x, .request = {.stop = stop_}}, width_);
        x = spare;
    }
    for (std::size_t step = s.steps.size(); step-- > 0;) x = smooth(s, x, step);
    return x;
}

template <class F>
template <class T>
void cycle<F>::apply(const T* r, T* z, core::product_request<T> request) {
    const int64_t n = stages_[0].rows;
    stop_ = request.stop;
    if (!ctx_.is_gpu() && request.cancelled()) return;
    const enter_cycle<T, V> enter{r, left_.data(), size_.data(), stop_, stages_[0].c.data()};
    add_(n, enter_unscaled<T, V>{enter, n});
    run(ctx_, n, enter);
    const V* x = run_from(0);
    add_(n, leave_cycle<T, V>{x, right_.data(), size_.data(), unit_, request, z});
}

template <class F>
template <class T>
void cycle<F>::apply_block(matrix_view<const T> r, matrix_view<T> z) {
    make_room(core::round_up(r.cols, padded_columns));
    buffer<int32_t> exponents(ctx_, width_);
    ctx_.fill_bytes(exponents.data(), 0, exponents.bytes());
    run_on_block(ctx_, r.rows, r.cols, measure_block<T, V>{{}, r, left_.data(), exponents.data()});
    run_on_block(ctx_, r.rows, width_, enter_block<T, V>{{}, r, left_.data(), exponents.data(), stages_[0].c.data()});
    const V* x = run_from(0);
    run_on_block(ctx_, r.rows, r.cols, leave_block<T, V>{{}, x, right_.data(), width_, exponents.data(), 1 / unit_, z});
}

#define INSTANTIATE_APPLY(F, R)                                                               \
    template void cycle<F>::apply_block(matrix_view<const core::in_precision<F, R>>,          \
                                        matrix_view<core::in_precision<F, R>>);               \
    template void cycle<F>::apply(const core::in_precision<F, R>*, core::in_precision<F, R>*, \
                                  core::product_request<core::in_precision<F, R>>);
#define INSTANTIATE(F)              \
    template class cycle_matrix<F>; \
    template class cycle<F>;        \
    INSTANTIATE_APPLY(F, float) INSTANTIATE_APPLY(F, double)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::precond::amg
