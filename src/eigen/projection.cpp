#include "eigen/projection.hpp"

#include "runtime/blas.hpp"
#include "trivet/tridiag.hpp"

namespace trivet::solvers {

using std::int64_t;

std::vector<ritz_pair> lanczos_matrix::ritz_pairs() const {
    const int64_t m = size();
    const auto found = tridiag_eigenpairs<double>(context::cpu(1), {alpha, {beta.data(), m - 1}});
    std::vector<ritz_pair> pairs(m);
    for (int64_t j = 0; j < m; ++j) {
        const double* vector = found.vectors.data() + j * m;
        pairs[j] = {found.values[j], std::abs(beta.back() * vector[m - 1]), {vector, vector + m}};
    }
    return pairs;
}

/// The Ritz values, bordered by their couplings to the next vector, form an arrowhead. Householder's reduction from the
/// last column leaves that vector alone.
std::vector<double> lanczos_matrix::restart(std::span<const ritz_pair> kept) {
    const int64_t m = size(), count = std::ssize(kept), order = count + 1;
    std::vector<double> arrow(order * order), reflectors(order), work(order);
    for (int64_t j = 0; j < count; ++j) {
        arrow[j + j * order] = kept[j].value;
        arrow[j + count * order] = beta.back() * kept[j].coordinates.back();
    }
    alpha.resize(order);
    beta.resize(count);
    const auto n = static_cast<lapack_int>(order);
    lapack_int info = 0;
#pragma omp parallel num_threads(1)
    {
        const auto kept = core::keep_blas_on_this_thread();
        LAPACK_dsytrd("U", &n, arrow.data(), &n, alpha.data(), beta.data(), reflectors.data(), work.data(), &n, &info);
        LAPACK_dorgtr("U", &n, arrow.data(), &n, reflectors.data(), work.data(), &n, &info);
    }
    alpha.pop_back();

    std::vector<double> y(m * count);
    for (int64_t j = 0; j < count; ++j)
        for (int64_t k = 0; k < count; ++k)
            for (int64_t i = 0; i < m; ++i) y[i + j * m] += kept[k].coordinates[i] * arrow[k + j * order];
    return y;
}

}  // namespace trivet::solvers
