#include "direct/queries.hpp"

#include <numbers>
#include <numeric>

#include "matrix/blocks.hpp"
#include "matrix/download.hpp"
#include "runtime/blas.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet::direct {
namespace {

template <class T>
using widened = std::conditional_t<core::is_complex<T>, std::complex<double>, double>;

bool is_odd(std::vector<int32_t> permutation) {
    bool odd = false;
    for (int32_t i = 0; i < std::ssize(permutation); ++i)
        for (; permutation[i] != i; odd = !odd) std::swap(permutation[i], permutation[permutation[i]]);
    return odd;
}

/// The 1-norm of an operator, from a few products with it and its adjoint.
/// Source: LAPACK's xLACN2, after Higham, ACM Trans. Math. Software 14(4), 1988.
template <class W, class Multiply>
double estimate_norm(lapack_int n, const Multiply& multiply) {
    std::vector<W> v(n), x(n);
    std::vector<lapack_int> signs(n);
    lapack_int request = 0, state[3] = {};
    for (double estimate = 0;; multiply(x, request == 2)) {
        if constexpr (core::is_complex<W>)
            LAPACK_zlacn2(&n, v.data(), x.data(), &estimate, &request, state);
        else
            LAPACK_dlacn2(&n, v.data(), x.data(), signs.data(), &estimate, &request, state);
        if (request == 0) return estimate;
    }
}

/// One side of the factors, with a sorted row for each pivot, in the order of `rank`. value(pivot's step, step, entry)
/// gives the number to store. The singletons' are to the right of the diagonal in `couplings`, if there are any.
template <class T, class Value>
csr_matrix<T, int64_t> export_side(const host& on, const analysis& plan, const core::native<T>* side,
                                   csr_view<const T, int32_t> couplings, std::span<const int32_t> rank,
                                   const Value& value) {
    const core::front_plan& work = plan.work.plan;
    buffer<core::front> kept_fronts(on);
    buffer<int32_t> kept_steps(on);
    buffer<T> kept_panels(on);
    const core::front* fronts = on.fetch(work.front_list, work.fronts, kept_fronts);
    const int32_t* row_steps = on.fetch(work.row_steps, work.update_rows, kept_steps);
    const T* panels = on.fetch(reinterpret_cast<const T*>(side), plan.work.factor_entries, kept_panels);
    const std::thread::id caller = std::this_thread::get_id();
    const auto visit_couplings = [&](int32_t pivot, const auto& visit) {
        std::vector<int32_t> places;
        for (int32_t k = couplings.offsets[pivot]; k < couplings.offsets[pivot + 1]; ++k)
            if (couplings.indices[k] > pivot && couplings.values[k] != T{0}) places.push_back(k);
        std::ranges::sort(places, {}, [&](int32_t k) { return rank[couplings.indices[k]]; });
        for (const int32_t k : places) visit(pivot, couplings.indices[k], couplings.values[k]);
    };
    const auto for_entries = [&](const auto& visit) {
        on.for_ranges(work.fronts, plan.work.factor_entries, [&](int32_t first, int32_t end) {
            constexpr int64_t entries_between_reports = 1 << 22;
            int64_t entries = 0;
            std::vector<std::pair<int32_t, int32_t>> places_and_steps;
            for (const core::front& f : std::span(fronts + first, fronts + end)) {
                places_and_steps.clear();
                for (int32_t i = 0; i < f.size; ++i)
                    places_and_steps.emplace_back(i, i < f.pivots ? f.first + i : row_steps[f.rows + i - f.pivots]);
                std::ranges::sort(places_and_steps, {}, [&](auto row) { return rank[row.second]; });
                for (int32_t j = 0; j < f.pivots; ++j) {
                    const int64_t column = f.factor + core::column_offset(f.size, j, plan.tile);
                    for (const auto& [i, step] : places_and_steps)
                        if (i == j)
                            visit(step, step, T{1});
                        else if (i > j && panels[column + i] != T{0})
                            visit(f.first + j, step, panels[column + i]);
                    if (f.first + j < plan.sequence.singletons) visit_couplings(f.first + j, visit);
                    if ((entries += f.size) < entries_between_reports || std::this_thread::get_id() != caller) continue;
                    entries = 0;
                    on.report("export", f.first + j, work.steps);
                }
            }
        });
    };
    std::vector<int64_t> next(int64_t{work.steps} + 1);
    for_entries([&](int32_t pivot, int32_t /*step*/, T /*entry*/) { ++next[rank[pivot] + 1]; });
    std::partial_sum(next.begin(), next.end(), next.begin());
    auto found = csr_matrix<T, int64_t>::allocate(on, work.steps, work.steps, next.back());
    std::ranges::copy(next, found.offsets.begin());
    for_entries([&](int32_t pivot, int32_t step, T entry) {
        const int64_t k = next[rank[pivot]]++;
        found.indices[k] = rank[step];
        found.values[k] = static_cast<T>(value(pivot, step, widened<T>(entry)));
    });
    return found;
}

}  // namespace

template <scalar T>
std::vector<pivot_summary<T>> summarise_pivots(const factors<T>& m) {
    const analysis& plan = *m.plan();
    const context& ctx = plan.of->ctx;
    const stored_pattern& a = plan.of->pattern;
    const std::vector<int32_t>& row_of = plan.sequence.row_of;
    const std::vector<T> pivots = m.pivots().to_host();
    const std::vector<int32_t> rows = download(ctx, plan.rows, a.systems() == 1 ? 0 : a.rows());
    // A product keeps its exponent apart.
    struct running {
        widened<T> product;
        int64_t exponent = 0, negative = 0;
    };
    const bool odd = !row_of.empty() && is_odd({row_of.begin(), row_of.begin() + a.system_rows()});
    std::vector<running> all(a.systems(), {odd ? -1.0 : 1.0});
    for (int32_t k = 0; k < a.rows(); ++k) {
        running& own = all[rows.empty() ? 0 : a.finder()(rows[k])];
        own.product *= widened<T>(pivots[k]);
        const int excess = order::exponent_of(core::to_native(own.product));
        own.product *= std::ldexp(1.0, -excess);
        own.exponent += excess, own.negative += std::real(pivots[k]) < 0;
    }
    for (const double* scales : {m.scaled().row_scales(), m.scaled().column_scales()})
        for (int64_t i = 0; const double scale : download(ctx, scales, a.rows()))
            all[a.finder()(i++)].exponent -= std::ilogb(scale);
    std::vector<pivot_summary<T>> summaries;
    summaries.reserve(all.size());
    for (const auto& [product, exponent, negative] : all)
        summaries.push_back({{static_cast<T>(product / std::abs(product)),
                              std::log(std::abs(product)) + static_cast<double>(exponent) * std::numbers::ln2},
                             {a.system_rows() - negative, negative}});
    return summaries;
}

template <scalar T>
log_determinant<T> slogdet(solver<T>& of) {
    const factors<T>& m = of.examined_factors();
    return of.report().singular_row ? log_determinant<T>{0, -HUGE_VAL} : summarise_pivots(m).front().determinant;
}

template <scalar T>
double rcond(solver<T>& of) {
    const core::pattern<int32_t> a = of.of().pattern.on_host();
    if (a.rows == 0) return 1;
    std::vector<double> sums(a.rows);
    for (int64_t k = 0; const T value : of.values().to_host()) sums[a.column(k++)] += std::abs(value);
    const double norm = std::ranges::max(sums);
    try {
        // Scaled by A's norm, the solutions are of the condition number's size, whatever A's units.
        return 1 / estimate_norm<widened<T>>(a.rows, [&](std::vector<widened<T>>& x, bool adjoint) {
                   std::vector<T> b(x.size());
                   std::ranges::transform(x, b.begin(), [&](widened<T> v) { return static_cast<T>(v * (norm / 2)); });
                   buffer<T> column(of.of().ctx, b);
                   of.solve(as_block(column.cview()), as_block(column.view()),
                            adjoint ? op::conjugate_transpose : op::none, true);
                   std::ranges::transform(column.to_host(), x.begin(), [](T v) { return 2.0 * widened<T>(v); });
               });
    } catch (const error& e) {
        if (e.code() != errc::zero_pivot) throw;
        return 0;
    }
}

/// R A C = L D U, so A = (R^-1 L R) (R^-1 D U C^-1). The order is the sequence's, of which the steps' is a postorder.
template <scalar T>
triangular_factors<T> export_factors(solver<T>& of) {
    using W = widened<T>;
    factors<T>& m = of.triangular_factors();
    of.check_regular(true);
    const analysis& plan = *m.plan();
    const context& ctx = of.of().ctx;
    const host on(ctx);
    const int64_t n = plan.work.plan.steps;
    const std::vector<int32_t> rows = download(ctx, plan.rows, n), columns = download(ctx, plan.columns, n);
    const std::vector<double> r = download(ctx, m.scaled().row_scales(), n),
                              c = download(ctx, m.scaled().column_scales(), n);
    const std::vector<T> pivots = m.pivots().to_host();
    std::vector<int32_t> turn(n), rank(n), row_order(n);
    for (int32_t k = 0; k < n; ++k) turn[plan.sequence.nodes[k]] = k;
    for (int32_t k = 0; k < n; ++k) row_order[rank[k] = turn[columns[k]]] = rows[k];

    buffer<int32_t> kept_offsets(on), kept_steps(on);
    buffer<T> kept_values(on);
    csr_view<const T, int32_t> g = m.singletons() ? m.singletons()->view() : csr_view<const T, int32_t>{};
    if (m.singletons())
        g = {n,
             n,
             g.nnz,
             on.fetch(g.offsets, n + 1, kept_offsets),
             on.fetch(g.indices, g.nnz, kept_steps),
             on.fetch(g.values, g.nnz, kept_values)};

    auto lower =
        export_side<T>(on, plan, m.arrays().lower, csr2csc(on, g).cview(), rank,
                       [&](int32_t pivot, int32_t step, W entry) { return entry * (r[rows[pivot]] / r[rows[step]]); });
    lower = csr2csc(on, lower.cview());
    auto upper = export_side<T>(on, plan, m.arrays().upper, g, rank, [&](int32_t pivot, int32_t step, W entry) {
        if constexpr (core::is_complex<T>) entry = of.report().hermitian ? std::conj(entry) : entry;
        return W(pivots[pivot]) * entry / r[rows[pivot]] / c[columns[step]];
    });
    return {std::move(lower), std::move(upper), std::move(row_order), plan.sequence.nodes};
}

#define INSTANTIATE(T)                                          \
    template decltype(slogdet<T>) slogdet<T>;                   \
    template decltype(summarise_pivots<T>) summarise_pivots<T>; \
    template decltype(rcond<T>) rcond<T>;                       \
    template decltype(export_factors<T>) export_factors<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
