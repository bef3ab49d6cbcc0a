// Eigenvalues and eigenvectors of real symmetric tridiagonal matrices.
//
// With eps the machine epsilon of R, every vector z with value w that is not reported as failed meets
//     |T z - w z|_2 <= 2 n eps |T|_1    and    |z . y - (y is z)| <= 2 n eps  for every other such vector y,
// however the eigenvalues cluster. Its first component of largest magnitude is positive. k vectors take O(n k) memory.
// The same input on the same device gives the same bits.
//
// Views are in the context's memory, and std::vectors on the host. Every routine here waits, and throws error with
// errc::invalid_input, and the row, if the matrix holds a NaN or an Inf.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "trivet/buffer.hpp"
#include "trivet/context.hpp"
#include "trivet/views.hpp"

namespace trivet {

/// T(i, i) = diagonal[i] and T(i, i + 1) = T(i + 1, i) = off_diagonal[i], which has one entry fewer.
template <real_scalar R>
struct tridiag_view {
    vector_view<const R> diagonal;
    vector_view<const R> off_diagonal;
};

/// Which eigenvalues are wanted.
struct tridiag_range {
    enum class kind { all, index, value };

    static constexpr tridiag_range all() { return {}; }
    /// Exactly `count` of them in ascending order, from number `first`. The smallest is number 0.
    static constexpr tridiag_range by_index(std::int64_t first, std::int64_t count) {
        return {kind::index, first, count, 0, 0};
    }
    /// Those in (lower, upper]. Either end may be infinite.
    static constexpr tridiag_range by_value(double lower, double upper) { return {kind::value, 0, 0, lower, upper}; }

    kind by = kind::all;
    std::int64_t first = 0, count = 0;
    double lower = 0, upper = 0;
};

enum class tridiag_order {
    ascending,
    by_block,  ///< block after block from the top, ascending inside each
};

struct tridiag_options {
    tridiag_order order = tridiag_order::ascending;
    /// The absolute error that will do. 0 asks for every digit that the matrix determines, of tiny eigenvalues too.
    double tolerance = 0;
};

/// Eigenvalues, and the diagonal blocks into which negligible off-diagonal entries split the matrix.
template <real_scalar R>
struct tridiag_spectrum {
    std::vector<R> values;
    /// The block of each value, counted from 0.
    std::vector<std::int64_t> blocks;
    /// One past the last row of every block of the matrix, so ending with n.
    std::vector<std::int64_t> block_ends;
};

struct tridiag_report {
    /// The columns that were written.
    std::int64_t count = 0;
    /// The columns, counted from 0 and ascending, that miss the bounds above. Each still holds a unit vector.
    std::vector<std::int64_t> failed;
};

/// Eigenpairs that own their memory.
template <real_scalar R>
struct tridiag_pairs : tridiag_report {
    std::int64_t rows;
    buffer<R> values;
    buffer<R> vectors;  ///< column after column

    matrix_view<const R> matrix() const { return {vectors.data(), rows, count, std::max<std::int64_t>(rows, 1)}; }
};

/// How many eigenvalues `range` holds, in O(n) time.
template <real_scalar R>
std::int64_t tridiag_count(const context& ctx, tridiag_view<R> t, tridiag_range range);

/// Eigenvalues alone, by bisection, in O(n) memory. The matrix splits where LAPACK's stebz splits it.
/// @throws error with errc::too_large if an eigenvalue overflows R.
template <real_scalar R>
tridiag_spectrum<R> tridiag_eigenvalues(const context& ctx, tridiag_view<R> t, tridiag_range range = {},
                                        tridiag_options options = {});

/// Ascending eigenvalues, and their vectors in the same order.
template <real_scalar R>
tridiag_pairs<R> tridiag_eigenpairs(const context& ctx, tridiag_view<R> t, tridiag_range range = {});

/// The same into the first entries of `values` and the first columns of `vectors`, which has n rows.
/// @throws error if either has too little room; both are then unchanged.
template <real_scalar R>
tridiag_report tridiag_eigenpairs(const context& ctx, tridiag_view<R> t, tridiag_range range, in<vector_view<R>> values,
                                  in<matrix_view<R>> vectors);

/// Vectors for known eigenvalues, in any order: column j of `vectors` belongs to spectrum.values[j], and is exactly
/// zero outside its block. For a complex T the imaginary parts are zero.
///
/// Each value is matched with an eigenvalue of its block, no two with the same one. Its column fails if they differ by
/// more than rounding plus `tolerance`, which may be infinite; if the value is not finite; if there is no such block;
/// or if the block has no eigenvalue left.
/// @throws error with errc::invalid_input if `block_ends` does not rise to n.
template <scalar T>
tridiag_report tridiag_eigenvectors(const context& ctx, in<tridiag_view<real_of<T>>> t,
                                    const in<tridiag_spectrum<real_of<T>>>& spectrum, matrix_view<T> vectors,
                                    double tolerance = 0);

/// Many matrices of one order n in one call. Matrix b is column b of `diagonals` (n rows) and of `off_diagonals`
/// (n - 1 rows). With k = values.rows, its eigenvalues number `first` to first + k - 1 go to column b of `values`, and
/// their vectors to columns b k to b k + k - 1 of `vectors`. A `vectors` without columns asks for the values alone.
template <real_scalar R>
tridiag_report tridiag_eigenpairs_batched(const context& ctx, in_matrix<R> diagonals, in_matrix<R> off_diagonals,
                                          matrix_view<R> values, in<matrix_view<R>> vectors = {},
                                          std::int64_t first = 0);

}  // namespace trivet
