// One level of a multigrid hierarchy, as the set-up holds it. W is double or std::complex<double>.
#pragma once

#include <optional>
#include <vector>

#include "core/amg/level_steps.hpp"
#include "matrix/sparse_product.hpp"
#include "trivet/amg.hpp"
#include "trivet/csr.hpp"

namespace trivet::precond::amg {

using namespace core::amg;

template <class T>
using matrix = csr_matrix<T, std::int32_t>;
template <class T>
using view = csr_view<const T, std::int32_t>;

/// The library's scalar type of the same kind, in the precision of R.
template <class T, class R>
using with_precision = std::conditional_t<core::is_complex<T>, std::complex<R>, R>;
/// Interpolation is rounded to single precision, and the coarse matrix is the exact product with that.
template <class W>
using interpolation = matrix<with_precision<W, float>>;

template <class T>
rows<core::native<T>> rows_in(view<T> m) {
    return {m.offsets, m.indices, core::to_native(m.values)};
}
template <class T>
core::team_work work_on(view<T> m) {
    return rows_of(m.rows, m.nnz);
}

inline double mean(const level_summary& summary, int which, std::int64_t rows) {
    return summary.of[which] / static_cast<double>(rows);
}

template <class T>
matrix<T> with_rows(buffer<std::int32_t> offsets, std::int64_t cols, std::int64_t entries) {
    const context ctx = offsets.context();
    return {offsets.size() - 1, cols, std::move(offsets), buffer<std::int32_t>(ctx, entries), buffer<T>(ctx, entries)};
}

/// Calls body.template operator()<Run>() for a run of columns that divides the `vectors` of a coarse node. Those of
/// elasticity are three or six.
template <class Body>
auto with_run_of(int vectors, const Body& body) {
    if (vectors % 6 == 0) return body.template operator()<6>();
    return vectors % 3 == 0 ? body.template operator()<3>() : body.template operator()<1>();
}

template <class T>
matrix<T> adjoint_of(const context& ctx, view<T> m);

template <class W>
struct level {
    using N = core::native<W>;

    context ctx;
    /// The finest level borrows its matrix.
    view<W> a;
    std::optional<matrix<W>> owned = {};
    std::int64_t longest = 0;
    /// The finest level's values, if its rows are scaled.
    buffer<W> scaled_values{ctx};

    buffer<N> diagonal{ctx};
    buffer<float> spread{ctx}, excess{ctx}, extents{ctx};
    buffer<double> scales{ctx};

    /// `automatic` if the level is solved exactly.
    amg_smoother smoother = amg_smoother::automatic;
    /// Of the smoother's first step, and what each of its steps multiplies that by.
    damping weight = {};
    std::vector<double> steps = {};
    /// Of D^-1 A; 0 until it is estimated.
    double largest_eigenvalue = 0;

    /// From the next level and to it, and the rows of A P.
    std::optional<interpolation<W>> p = {}, r = {};
    std::optional<product_rows<std::int32_t>> product = {};
    /// A row of P has all the unknowns of a coarse node, or none.
    int coarse_block = 1;

    row_facts<N> facts() { return {diagonal.data(), spread.data(), excess.data()}; }
    /// Queues the facts of the rows, with the columns weighted by `w` if that is given.
    void measure(const N* w = nullptr);
    /// Of those facts. Waits.
    level_summary summarise();
    /// Sets `largest_eigenvalue` for a Hermitian matrix. Waits, the first time.
    double estimate_eigenvalue();
    /// Queues steps of Jacobi on A B = 0, for the `count` columns of the row-major B.
    void relax(buffer<N>& b, int count, int sweeps, bool keep_sign);
    /// P B, for such a B of the next level.
    buffer<N> interpolate(const buffer<N>& b, int count) const;
    void forget_coarse_level() {
        p.reset();
        r.reset();
        product.reset();
    }
};

}  // namespace trivet::precond::amg
