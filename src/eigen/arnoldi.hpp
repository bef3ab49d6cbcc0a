#pragma once

#include "eigen/basis.hpp"
#include "matrix/tall.hpp"
#include "trivet/general_eigs.hpp"

namespace trivet::solvers {

template <scalar T>
struct arnoldi_task {
    std::int64_t rows;
    linear_operator<T> map;
    /// Orders the eigenvalues of `map`. Higher is more wanted.
    std::function<double(std::complex<double>)> merit;
    /// About the entries that one product reads.
    double work;
};

/// The eigenvectors are the first columns of `schur_vectors` times `coordinates`.
template <scalar T>
struct arnoldi_pairs {
    /// The most wanted first.
    std::vector<std::complex<double>> values;
    basis<T> schur_vectors;
    small_matrix<std::complex<double>> coordinates;
    bool complete;
    std::int64_t products;
};

/// The residuals come within the tolerance times the least of the moduli. Of the options `which` is not read. Trusts
/// its arguments; k is positive.
template <scalar T>
arnoldi_pairs<T> arnoldi(const context& ctx, const arnoldi_task<T>& task, std::int64_t k,
                         const general_eigs_options& options, vector_view<const T> start);

}  // namespace trivet::solvers
