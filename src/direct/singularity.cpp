#include "direct/singularity.hpp"

#include "matrix/blocks.hpp"
#include "matrix/download.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::direct {

/// A step of inverse iteration on each side gives near null vectors u and v. To first order, A becomes singular if its
/// entries change by |u^T A v| / (|u|^T |A| |v|). The errors of the factors reach that only in the second order.
///
/// The first order vanishes where u and v meet in a block of zeros, as those of redundant constraints do. The quotient
/// is then of the size of the factors' errors, and u^T A v / (|u| |v|) of their square.
template <scalar T>
std::optional<int64_t> find_dependent_row(factors<T>& m, const buffer<T>& values) {
    using wide = core::in_precision<core::native<T>, double>;
    const context& ctx = values.context();
    const core::pattern<int32_t> a = m.plan()->of->pattern.on_host();
    buffer<T> x(ctx, a.rows);
    const auto solved = [&](op operation) {
        m.substitute(as_block(x.cview()), as_block(x.view()), operation);
        return x.to_host();
    };
    run(ctx, a.rows, core::scaled_noise<core::native<T>>{m.scaled().column_scales(), core::to_native(x.data())});
    const std::vector<T> u = solved(op::transpose);
    const std::vector<double> scales = download(ctx, m.scaled().row_scales(), a.rows),
                              column_scales = download(ctx, m.scaled().column_scales(), a.rows);
    std::vector<T> aligned(a.rows);
    for (int64_t i = 0; i < a.rows; ++i)
        if (u[i] != T{0}) aligned[i] = std::abs(u[i]) / u[i] / static_cast<real_of<T>>(scales[i]);
    x = buffer<T>(ctx, aligned);
    const std::vector<T> v = solved(op::none);

    const host on(ctx);
    buffer<T> kept(on);
    const T* entries = on.fetch(values.data(), a.nnz, kept);
    const auto widen = [](T value) { return core::convert<wide>(core::to_native(value)); };
    int64_t row = 0;
    wide form = 0;
    double terms = 0, u_squared = 0, v_squared = 0;
    for (int64_t i = 0; i < a.rows; ++i) {
        wide product = 0;
        double size = 0;
        for (int64_t k = a.begin(i); k < a.end(i); ++k) {
            const wide term = widen(entries[k]) * widen(v[a.column(k)]);
            product += term, size += core::abs1(term);
        }
        form += widen(u[i]) * product, terms += std::abs(u[i]) * size;
        if (std::abs(u[i]) / scales[i] > std::abs(u[row]) / scales[row]) row = i;
        u_squared += core::squared(core::scaled(widen(u[i]), 1 / scales[i]));
        v_squared += core::squared(core::scaled(widen(v[i]), 1 / column_scales[i]));
    }
    // Both bounds of the second order leave room for the growth of those errors.
    const double small = pivot_sizes<real_of<T>>::small, lengths = std::sqrt(u_squared) * std::sqrt(v_squared);
    const double second_order = std::min(small * terms, std::pow(small, 2.5) * lengths);
    const bool singular = std::isfinite(terms) && core::abs(form) < std::max(entry_rounding<T> * terms, second_order);
    return singular ? std::optional(row) : std::nullopt;
}

template <scalar T>
zero_pivots find_zero_pivots(factors<T>& m) {
    using sizes = pivot_sizes<real_of<T>>;
    // The errors of the elimination add to those of A. A pivot that has kept half its digits gets no such allowance.
    constexpr double growth = 32;
    const std::vector<T> pivots = m.pivots().to_host();
    std::vector<double> margins = m.pivot_sensitivities();
    for (std::size_t k = 0; k < pivots.size(); ++k) {
        const double size = std::abs(pivots[k]);
        margins[k] = std::fmax(size / margins[k] / sizes::epsilon / (size < sizes::small ? growth : 1), 0);
    }
    const double bound = std::max(1.0, std::ranges::min(margins));
    zero_pivots found;
    for (auto k = std::ssize(pivots) - 1; k >= 0; --k) {
        const bool zero = margins[k] <= bound;
        if (zero) found.first_step = k;
        found.stand_out &= zero == (std::abs(pivots[k]) < sizes::small);
        ++(zero ? found.signs.zero : std::real(pivots[k]) > 0 ? found.signs.positive : found.signs.negative);
    }
    return found;
}

#define INSTANTIATE(T)                                              \
    template decltype(find_dependent_row<T>) find_dependent_row<T>; \
    template decltype(find_zero_pivots<T>) find_zero_pivots<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
