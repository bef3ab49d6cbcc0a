// Sparse triangular solves by substitution.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "trivet/csr2bsr.hpp"

namespace trivet {

/// What a plan's solves do with a diagonal entry that is missing or zero.
enum class on_zero_pivot {
    divide,    ///< so x is Inf or NaN in that row, and in the rows that depend on it
    take_one,  ///< as rocSPARSE does
};

/// Solves op(M) x = alpha b, where M is the `part` triangle of a square sparse matrix.
///
/// Entries outside the triangle are ignored. Rows need not be sorted, and duplicates add up. The plan packs its own
/// copy of M and keeps no pointer to the caller's arrays. A plan runs one solve at a time; the same input on the same
/// device gives the same bits.
template <scalar T, sparse_index I = std::int32_t>
class trsv_plan {
public:
    /// Analyses the pattern, takes the values, and waits.
    /// A missing or zero diagonal entry is recorded, not thrown, since `update` may bring other values: ask
    /// `zero_pivot`.
    /// @throws error if `a` is not square, or has 2^31 - 1 rows or more.
    trsv_plan(const context& ctx, csr_view<const T, I> a, uplo part, diag diagonal = diag::stored,
              op operation = op::none, on_zero_pivot rule = on_zero_pivot::divide);
    /// The same for square blocks. M is the triangle of the matrix of numbers, so it takes a part of each block on the
    /// diagonal. The rows of a block row are solved together. Rows, in what follows, are still those of numbers.
    /// @throws error with errc::too_large also if I cannot count the values.
    template <class = void>  // so that a list in braces means CSR
    trsv_plan(const context& ctx, bsr_view<const T, I> a, uplo part, diag diagonal = diag::stored,
              op operation = op::none, on_zero_pivot rule = on_zero_pivot::divide);
    trsv_plan(trsv_plan&&) noexcept;
    trsv_plan& operator=(trsv_plan&&) noexcept;
    ~trsv_plan();

    /// Queues one pass that takes new values, in the order of the analysed matrix's `values`.
    void update(vector_view<const T> values);
    /// The same, and changes between op::transpose and op::conjugate_transpose, which share their analysis.
    /// @throws error if only one of `operation` and the analysed one is op::none.
    void update(vector_view<const T> values, op operation);

    /// Queues a solve. It allocates nothing and can be captured in a CUDA graph. `x` may be `b` itself, but may not
    /// overlap it otherwise.
    void solve(vector_view<const T> b, vector_view<T> x, multiplier<T> alpha = 1);
    /// Queues a solve for every column. The two layouts are independent, and `x` may be `b` itself.
    /// Takes scratch from the context's stream-ordered pool, and can be captured in a CUDA graph.
    void solve(matrix_view<const T> b, matrix_view<T> x, multiplier<T> alpha = 1);

    /// The first row, counted from 0, whose diagonal entry is missing or, in the latest values, zero. Waits.
    std::optional<std::int64_t> zero_pivot() const;
    /// The first row, counted from 0, that stores no diagonal entry. Never one under diag::unit.
    std::optional<std::int64_t> missing_diagonal() const;
    /// The rows, or the block rows, on the longest chain of dependencies.
    std::int64_t levels() const;
    /// The memory that the plan holds.
    std::size_t bytes() const;
    /// An independent copy on `ctx`, which must name the same device. Waits.
    trsv_plan clone(const context& ctx) const;

private:
    struct state;
    explicit trsv_plan(std::unique_ptr<state> s);
    std::unique_ptr<state> state_;
};

/// Solves op(M) x = alpha b for a matrix that is used once, without the analysis that a plan repays only later. Waits.
/// `x` may be `b` itself.
/// @throws error with errc::zero_pivot and the row; `x` is then unchanged.
template <scalar T, sparse_index I>
void trsv(const context& ctx, csr_view<const T, I> a, uplo part, diag diagonal, op operation, in_vector<T> b,
          in<vector_view<T>> x, in<multiplier<T>> alpha = 1);

}  // namespace trivet
