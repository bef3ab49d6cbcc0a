#include "precond/amg/level.hpp"

#include "matrix/contiguous.hpp"
#include "precond/amg/budget.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet::precond::amg {
namespace {

/// The largest eigenvalue of the Lanczos matrix, by bisection.
double largest_ritz_value(const lanczos_sums& sums) {
    int steps = 1;
    while (steps < lanczos_sums::steps && sums.squares[steps] > 1e-20 * sums.squares[steps - 1]) ++steps;
    const auto above_all = [&](double shift) {
        double pivot = 1;
        for (int k = 0; k < steps && pivot > 0; ++k)
            pivot = shift - sums.products[k] / sums.squares[k] -
                    (k > 0 ? sums.squares[k] / sums.squares[k - 1] / pivot : 0);
        return pivot > 0;
    };
    double low = 1, high = 1e4;
    while (high > 1.001 * low) {
        const double middle = std::sqrt(low * high);
        (above_all(middle) ? high : low) = middle;
    }
    return high;
}

}  // namespace

template <class T>
matrix<T> adjoint_of(const context& ctx, view<T> m) {
    matrix<T> t = csr2csc(ctx, m);
    if (core::is_complex<T>) copy_values(ctx, t.values.cview(), t.values.view(), true);
    return t;
}

template <class W>
void level<W>::measure(const N* w) {
    if (diagonal.size() != a.rows) diagonal = buffer<N>(ctx, a.rows);
    if (spread.size() != a.rows) spread = buffer<float>(ctx, a.rows);
    if (excess.size() != a.rows) excess = buffer<float>(ctx, a.rows);
    run_rows(ctx, work_on(a), measure_rows<N>{rows_in(a), w, facts()});
}

template <class W>
level_summary level<W>::summarise() {
    buffer<level_summary> summary(ctx, 1);
    ctx.fill_bytes(summary.data(), 0, summary.bytes());
    reducer{ctx}(a.rows, summarise_rows<N>{facts(), a.rows, summary.data(), a.offsets,
                                           std::max(least_hub_entries, hub_factor * work_on(a).width)});
    return detail::read_value(ctx, summary.data());
}

template <class W>
double level<W>::estimate_eigenvalue() {
    if (largest_eigenvalue > 0) return largest_eigenvalue;
    buffer<N> q(ctx, a.rows), other(ctx, a.rows), y(ctx, a.rows);
    buffer<lanczos_sums> sums(ctx, 1);
    reducer add(ctx);
    for (int k = -1; k < lanczos_sums::steps; ++k) {
        if (k >= 0) {
            run_rows(ctx, work_on(a), multiply_vectors<N, N>{rows_in(a), 1, q.data(), y.data()});
            add(a.rows,
                lanczos_product<N>{diagonal.data(), scales.data(), q.data(), y.data(), sums.data()->products + k});
        }
        add(a.rows, lanczos_next<N>{scales.data(), q.data(), y.data(), other.data(), sums.data(), k});
        std::swap(q, other);
    }
    return largest_eigenvalue = largest_ritz_value(detail::read_value(ctx, sums.data()));
}

template <class W>
void level<W>::relax(buffer<N>& b, int count, int sweeps, bool keep_sign) {
    buffer<N> other(ctx, b.size());
    for (int sweep = 0; sweep < sweeps; ++sweep) {
        run_rows(ctx, rows_of(b.size(), a.nnz * count),
                 relax_vectors<N>{{rows_in(a), count, b.data(), other.data()}, facts(), {0, 1.5F}, keep_sign});
        std::swap(b, other);
    }
}

template <class W>
auto level<W>::interpolate(const buffer<N>& b, int count) const -> buffer<N> {
    buffer<N> fine(ctx, a.rows * count);
    run_rows(ctx, rows_of(fine.size(), p->nnz() * count),
             multiply_vectors<single<N>, N>{rows_in(p->cview()), count, b.data(), fine.data()});
    return fine;
}

template struct level<double>;
template struct level<std::complex<double>>;
template matrix<float> adjoint_of(const context&, view<float>);
template matrix<double> adjoint_of(const context&, view<double>);
template matrix<std::complex<float>> adjoint_of(const context&, view<std::complex<float>>);
template matrix<std::complex<double>> adjoint_of(const context&, view<std::complex<double>>);

}  // namespace trivet::precond::amg
