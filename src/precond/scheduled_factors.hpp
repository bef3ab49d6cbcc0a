// ILU(0) and IC(0), level by level, with shifts after a bad pivot.
#pragma once

#include "matrix/sorted_matrix.hpp"
#include "precond/factor_applier.hpp"

namespace trivet::precond {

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

    std::optional<std::int64_t> factor_with(double shift) {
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

}  // namespace trivet::precond
