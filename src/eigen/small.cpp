#include "eigen/small.hpp"

#include <algorithm>

#include "runtime/blas.hpp"
#include "runtime/checks.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

template <class W>
W conjugate(W a) {
    if constexpr (core::is_complex<W>) return std::conj(a);
    return a;
}

/// OpenBLAS's complex gemv reads one stride past the end of a vector, which in LAPACK may be a row of this matrix.
template <class W>
W* with_slack(small_matrix<W>& a) {
    a.values.reserve((a.rows + 2) * a.cols);
    return a.values.data();
}

}  // namespace

template <class W>
small_matrix<W> operator*(const small_matrix<W>& a, const small_matrix<W>& b) {
    small_matrix<W> c{a.rows, b.cols};
    if (!c.values.empty() && a.cols > 0)
        combine_columns<W>(context::cpu(1), {a.values.data(), a.rows, a.cols, a.cols, layout::row_major}, b, 0,
                           {c.values.data(), c.rows, c.cols, c.cols, layout::row_major});
    return c;
}

template <class W>
small_matrix<W> adjoint_of(const small_matrix<W>& a) {
    small_matrix<W> flipped{a.cols, a.rows};
    for (int64_t i = 0; i < a.rows; ++i)
        for (int64_t j = 0; j < a.cols; ++j) flipped(j, i) = conjugate(a(i, j));
    return flipped;
}

template <class W>
small_matrix<W> columns_of(const small_matrix<W>& a, int64_t first, int64_t count) {
    small_matrix<W> part{a.rows, count};
    for (int64_t i = 0; i < a.rows; ++i)
        for (int64_t j = first; j < std::min(first + count, a.cols); ++j) part(i, j - first) = a(i, j);
    return part;
}

/// LAPACK sees the conjugate, and leaves a vector in each row.
template <class W>
small_pairs<W> eigenpairs_of(const small_matrix<W>& a) {
    small_matrix<W> h = adjoint_of(a);
    for (std::size_t k = 0; k < h.values.size(); ++k) {
        h.values[k] = 0.5 * h.values[k] + 0.5 * a.values[k];
        if (!core::is_finite(core::to_native(h.values[k])))
            fail(errc::invalid_input, "eigs", "a product with A holds NaN or Inf");
    }
    if (a.rows == 0) return {};
    const auto n = static_cast<lapack_int>(a.rows), room = 2 * n * n + 6 * n + 1, whole_room = 5 * n + 3;
    std::vector<double> values(n), real_work(room);
    std::vector<W> work(core::is_complex<W> ? room : 0);
    std::vector<lapack_int> whole_work(whole_room);
    lapack_int info = 0;
#pragma omp parallel num_threads(1)
    {
        const auto kept = core::keep_blas_on_this_thread();
        if constexpr (core::is_complex<W>)
            LAPACK_zheevd("V", "U", &n, with_slack(h), &n, values.data(), work.data(), &room, real_work.data(), &room,
                          whole_work.data(), &whole_room, &info);
        else
            LAPACK_dsyevd("V", "U", &n, h.values.data(), &n, values.data(), real_work.data(), &room, whole_work.data(),
                          &whole_room, &info);
    }
    if (info != 0) fail(errc::invalid_input, "eigs", "LAPACK could not solve a projected problem");
    return {std::move(values), adjoint_of(h)};
}

template <class W>
small_pairs<W> orthonormalise(const small_matrix<W>& products, double least) {
    const int64_t n = products.rows;
    std::vector<double> scales(n);
    for (int64_t i = 0; i < n; ++i) {
        const double square = std::real(products(i, i));
        scales[i] = square > 1e-290 ? 1 / std::sqrt(square) : 0;
    }
    small_matrix<W> unit = products;
    for (int64_t i = 0; i < n; ++i)
        for (int64_t j = 0; j < n; ++j) unit(i, j) = unit(i, j) * scales[i] * scales[j];
    small_pairs<W> found = eigenpairs_of(unit);
    const int64_t dropped = std::ranges::upper_bound(found.values, least) - found.values.begin();
    found.values.erase(found.values.begin(), found.values.begin() + dropped);
    found.vectors = columns_of(found.vectors, dropped, n - dropped);
    for (int64_t i = 0; i < n; ++i)
        for (int64_t j = 0; j < n - dropped; ++j) found.vectors(i, j) *= scales[i] / std::sqrt(found.values[j]);
    return found;
}

template <class W>
small_pairs<W> eigenpairs_of(const small_matrix<W>& k, const small_matrix<W>& m, double least) {
    const small_matrix<W> basis = orthonormalise(m, least).vectors;
    small_pairs<W> found = eigenpairs_of(adjoint_of(basis) * (k * basis));
    found.vectors = basis * found.vectors;
    return found;
}

/// LAPACK sees the transpose, so its left and right vectors change places.
template <class W>
small_triplets<W> triplets_of(small_matrix<W> a) {
    if (!std::ranges::all_of(a.values, [](W entry) { return core::is_finite(core::to_native(entry)); }))
        fail(errc::invalid_input, "svds", "a product with A holds NaN or Inf");
    const auto n = static_cast<lapack_int>(a.rows), room = 64 * n;
    small_triplets<W> found{std::vector<double>(n), {n, n}, {n, n}};
    W *left = with_slack(found.left), *right = with_slack(found.right);
    std::vector<W> work(room);
    std::vector<double> real_work(room);
    lapack_int info = 0;
#pragma omp parallel num_threads(1)
    {
        const auto kept = core::keep_blas_on_this_thread();
        if constexpr (core::is_complex<W>)
            LAPACK_zgesvd("A", "A", &n, &n, with_slack(a), &n, found.values.data(), right, &n, left, &n, work.data(),
                          &room, real_work.data(), &info);
        else
            LAPACK_dgesvd("A", "A", &n, &n, a.values.data(), &n, found.values.data(), right, &n, left, &n, work.data(),
                          &room, &info);
    }
    if (info != 0) fail(errc::invalid_input, "svds", "LAPACK could not solve a projected problem");
    found.right = adjoint_of(found.right);
    return found;
}

#define INSTANTIATE(W)                                                                  \
    template small_triplets<W> triplets_of(small_matrix<W>);                            \
    template small_matrix<W> operator*(const small_matrix<W>&, const small_matrix<W>&); \
    template small_matrix<W> adjoint_of(const small_matrix<W>&);                        \
    template small_matrix<W> columns_of(const small_matrix<W>&, int64_t, int64_t);      \
    template small_pairs<W> eigenpairs_of(const small_matrix<W>&);                      \
    template small_pairs<W> orthonormalise(const small_matrix<W>&, double);             \
    template small_pairs<W> eigenpairs_of(const small_matrix<W>&, const small_matrix<W>&, double);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace trivet::solvers
