// A few singular triplets of a sparse matrix or an operator of any shape. docs/least-squares.md has the method.
#pragma once

#include "trivet/eigs.hpp"

namespace trivet {

template <scalar T>
struct svds_result {
    /// On the host, ascending.
    std::vector<real_of<T>> values;
    /// The orthonormal u and v of A v = s u, column after column.
    buffer<T> left, right;
    /// The greater of |A v - s u| and |A^H u - s v|, recomputed from each triplet.
    std::vector<double> residuals = {};
    /// The triplets, counted from 0, that miss the tolerance.
    std::vector<std::int64_t> unconverged = {};
    /// Whether the search for further copies of these values came to its end.
    bool complete = false;
    /// Each is one with A and one with its adjoint.
    std::int64_t products = 0;

    bool converged() const { return complete && unconverged.empty(); }
};

/// The k `largest` or `smallest` triplets, with every copy of a repeated value. One has converged if its residual is at
/// most max(tolerance s, 100 eps |A|); for the smallest the second term is |A| / s times as large. A tolerance below
/// the default is aimed at, but not demanded. `start` is empty, or has min(rows, columns) entries. Waits. The same
/// input on the same device gives the same bits.
/// @throws error with errc::invalid_input if A is not finite.
template <scalar T, sparse_index I>
svds_result<T> svds(const context& ctx, csr_view<const T, I> a, std::int64_t k, const eigs_options& options = {},
                    in_vector<T> start = {});

/// The same for an operator with an adjoint.
template <scalar T>
svds_result<T> svds(const context& ctx, basic_operator<T>& a, std::int64_t k, const eigs_options& options = {},
                    in_vector<T> start = {});

}  // namespace trivet
