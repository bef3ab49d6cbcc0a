#include "precond/amg/units.hpp"

#include "core/amg/cycle_steps.hpp"

namespace trivet::precond::amg {

/// P^H A P adds up equations, which only makes sense if they are in the same units. Then the columns of A add up to
/// about nothing, as its rows do.
template <class W>
bool rows_have_own_units(const level<W>& finest, const level_summary& summary, double unit,
                         const std::function<bool()>& hermitian) {
    constexpr int harmless_range = 4;
    // Boundary rows and jumps spoil a thin layer of columns either way, and say nothing.
    constexpr double harmless_imbalance = 0.1;
    if ((diagonal_range(summary) < harmless_range && !has_both_signs(summary)) || hermitian()) return false;
    const context& ctx = finest.ctx;
    const std::int64_t n = finest.a.rows;
    const matrix<W> adjoint = adjoint_of(ctx, finest.a);
    level<W> columns{ctx, adjoint.cview()};
    columns.measure();
    const double as_given = mean(columns.summarise(), level_summary::imbalance, n);
    buffer<core::native<W>> sizes(ctx, n), weights(ctx, n);
    run(ctx, n, size_rows<core::native<W>>{columns.diagonal.data(), unit, sizes.data(), weights.data()});
    columns.measure(weights.data());
    return as_given > harmless_imbalance && mean(columns.summarise(), level_summary::imbalance, n) < as_given / 2;
}

template <class W>
buffer<core::native<W>> divide_rows(level<W>& finest, double unit) {
    using N = core::native<W>;
    const context& ctx = finest.ctx;
    const std::int64_t n = finest.a.rows;
    buffer<N> sizes(ctx, n), inverses(ctx, n), ones(ctx, n);
    finest.scaled_values = buffer<W>(ctx, finest.a.nnz);
    run(ctx, n, size_rows<N>{finest.diagonal.data(), unit, sizes.data(), inverses.data()});
    run(ctx, n, start_vector<N>{nullptr, ones.data()});
    run_rows(ctx, work_on(finest.a),
             scale_matrix<N, N, N>{rows_in(finest.a), inverses.data(), ones.data(), 1, 0,
                                   core::to_native(finest.scaled_values.data())});
    finest.a.values = finest.scaled_values.data();
    finest.measure();
    return sizes;
}

template <class W>
units_of_unknowns guess_units(level<W>& finest, const level_summary& summary, double noise) {
    // No diffusion has rows that add up to less than nothing, but for a few at the edge. If many do, the weights of the
    // columns are far from the null space.
    constexpr double deficit_of_edges = 0.002, noise_margin = 100;
    const std::int64_t n = finest.a.rows;
    if (!(mean(summary, level_summary::deficit, n) > deficit_of_edges)) return {};
    // The diagonal shows the units, unless the coefficients vary even more.
    buffer<core::native<W>> w(finest.ctx, n);
    run(finest.ctx, n, start_vector<core::native<W>>{finest.scales.data(), w.data()});
    finest.measure(w.data());
    const level_summary scaled = finest.summarise();
    const bool follow_diagonal = scaled.of[level_summary::deficit] < summary.of[level_summary::deficit];
    if (!follow_diagonal) finest.measure();
    return {true, follow_diagonal, mean(scaled, level_summary::deficit, n) > noise_margin * noise};
}

adaptive_setup plan_adaptive_setup(const level_summary& summary, bool hermitian) {
    // The higher the contrast, the smaller the vectors' errors have to be.
    constexpr int most_trials = 3, digits_for_a_trial = 10, sweeps = 15;
    // Each step of a wind carries the boundary's zeros further in, so there it has to be brief.
    constexpr int sweeps_in_a_wind = 4;
    if (!hermitian) return {1, sweeps, sweeps_in_a_wind};
    const int trials = std::min(most_trials, 1 + diagonal_range(summary) / digits_for_a_trial);
    const int finest = trials > 1 ? 2 * sweeps : sweeps;
    return {trials, finest, 2 * finest / 3};
}

#define INSTANTIATE(W)                                                \
    template decltype(rows_have_own_units<W>) rows_have_own_units<W>; \
    template decltype(divide_rows<W>) divide_rows<W>;                 \
    template decltype(guess_units<W>) guess_units<W>;
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace trivet::precond::amg
