// The small dense problems of Rayleigh-Ritz. W is double or std::complex<double>.
#pragma once

#include "matrix/tall.hpp"

namespace trivet::solvers {

template <class W>
small_matrix<W> operator*(const small_matrix<W>& a, const small_matrix<W>& b);
template <class W>
small_matrix<W> adjoint_of(const small_matrix<W>& a);
/// So many columns from `first`. Those past the end of `a` are zeros.
template <class W>
small_matrix<W> columns_of(const small_matrix<W>& a, std::int64_t first, std::int64_t count);

template <class W>
struct small_pairs {
    /// Ascending.
    std::vector<double> values;
    /// One a column.
    small_matrix<W> vectors;
};

/// Of the Hermitian part.
/// @throws error with errc::invalid_input unless it is finite.
template <class W>
small_pairs<W> eigenpairs_of(const small_matrix<W>& a);

/// The combinations of some vectors that are orthonormal, from their inner products. They are scaled to length 1 first,
/// and the values are the squared singular values after that. Those below `least` are left out.
/// Source: Stathopoulos and Wu, SIAM J. Sci. Comput. 23(6), 2002.
template <class W>
small_pairs<W> orthonormalise(const small_matrix<W>& products, double least);

/// The pairs of a pencil, without the directions in which `m` is below `least`.
template <class W>
small_pairs<W> eigenpairs_of(const small_matrix<W>& k, const small_matrix<W>& m, double least);

template <class W>
struct small_triplets {
    /// Descending.
    std::vector<double> values;
    /// One a column.
    small_matrix<W> left, right;
};

/// The singular values and vectors of a square matrix.
/// @throws error with errc::invalid_input unless it is finite.
template <class W>
small_triplets<W> triplets_of(small_matrix<W> a);

}  // namespace trivet::solvers
