// ILU(0) and IC(0), level by level, with shifts after a bad pivot.
#pragma once

#include "matrix/sorted_matrix.hpp"
#include "precond/natural_blocks.hpp"
#include "precond/rounded_factors.hpp"

namespace trivet::precond {

/// The factors of any matrix, on any back end.
template <class T, class I>
struct scheduled_factors {
    using V = core::native<T>;
    static constexpr bool can_round = std::is_same_v<real_of<T>, double>;

    context ctx;
    factor_kind kind;
    factor_options options;
    factor_report& report;
    sorted_matrix<T, I> a;
    /// The size of the caller's blocks; 0 if it gave none.
    int given_block;
    std::optional<natural_blocks<T, I>> blocks = natural_blocks<T, I>::find(a, given_block);
    factoriser<I> analysis{ctx, blocks ? blocks->pattern() : a.pattern(), kind, true,
                           blocks ? blocks->storage() : core::block_storage{}};
    /// With `blocks`, these are written only once they are needed.
    buffer<T> values{ctx};
    /// Made at the first `apply`, unless sweeps have to be tried.
    std::unique_ptr<applier<T, I>> in_full = {};
    std::conditional_t<can_round, std::unique_ptr<rounded_factors<T, I>>, bool> in_single = {};

    bool blocks_hold_a = blocks.has_value(), values_hold_factors = false;

    csr_view<const T, I> with_values() {
        if (values.size() == 0) values = buffer<T>(ctx, a.view().nnz);
        csr_view<const T, I> view = a.view();
        view.values = values.data();
        return view;
    }
    csr_view<const T, I> factors() {
        const csr_view<const T, I> view = with_values();
        if (blocks && !std::exchange(values_hold_factors, true)) blocks->write(values);
        return view;
    }

    std::optional<std::int64_t> factor_with(double shift) {
        buffer<V> diagonal(ctx, a.rows()), pivots(ctx, a.rows());
        const bool definite = kind == factor_kind::ic0, copies = !blocks || shift > 0;
        const csr_view<const T, I> shifted = copies ? with_values() : a.view();
        V* factored = copies ? core::to_native(values.data()) : nullptr;
        if (copies) copy_values(ctx, vector_view(a.view().values, values.size()), values.view());
        run(ctx, a.rows(),
            core::shifted_diagonal<V, I>{
                a.pattern(), a.values(), {}, static_cast<real_of<T>>(shift), 0, definite, diagonal.data(), factored});
        if (blocks && !std::exchange(blocks_hold_a, false)) blocks->take(shifted);
        values_hold_factors = false;
        analysis.factor(blocks ? blocks->pattern() : a.pattern(), blocks ? blocks->values() : factored, pivots.data());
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

    /// If this throws, neither applier is left.
    void hand_over() {
        auto full = std::move(in_full);
        if constexpr (can_round) {
            auto single = std::move(in_single);
            if (options.single_precision && !single)
                single = std::make_unique<rounded_factors<T, I>>(ctx, kind, a.rows());
            if (single && single->round(factors(), a.pattern().middle)) {
                report.sweeps_diverge = !single->take(factors(), a.pattern().middle, options.sweeps);
                in_single = std::move(single);
                return;
            }
        }
        if (!full) full = std::make_unique<applier<T, I>>(ctx, kind, a.rows());
        // Threads gain nothing from fewer levels.
        if (blocks && ctx.is_gpu()) full->substitute_by(blocks->view());
        report.sweeps_diverge = !full->take(factors(), a.pattern().middle, options.sweeps);
        in_full = std::move(full);
    }

    void apply(vector_view<const T> b, vector_view<T> x, op operation) {
        if (!in_full && !in_single) hand_over();
        if (in_full) return in_full->apply(b, x, operation);
        if constexpr (can_round) in_single->apply(b, x, operation);
    }
};

}  // namespace trivet::precond
