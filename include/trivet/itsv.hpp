// Sparse triangular solves by Jacobi sweeps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "trivet/context.hpp"
#include "trivet/views.hpp"

namespace trivet {

struct itsv_options {
    /// Stop once max |alpha b - op(M) x| is at most this. It is absolute. Without one, every step is taken.
    std::optional<double> tolerance = {};
    /// The limit on steps. A step is `free_sweeps` updates, a test of the residual and, unless that passes, an update.
    std::int64_t max_steps = 1000;
    std::int64_t free_sweeps = 0;
};

enum class itsv_stop { converged, limit };

struct itsv_result {
    itsv_stop stop = itsv_stop::limit;
    /// The steps whose test did not pass: 0 if the first passed, `max_steps` at the limit.
    std::int64_t steps = 0;
    /// The residual at each test. A NaN in the residual makes it NaN, which never passes.
    std::vector<double> history = {};

    bool converged() const { return stop == itsv_stop::converged; }
};

/// Solves op(M) x = alpha b by updates x <- D^-1 (alpha b - N x), where op(M) = D + N and D is its diagonal. M is the
/// `part` triangle of a square sparse matrix.
///
/// Entries outside the triangle are ignored. Rows need not be sorted, and duplicates add up. The plan packs its own
/// copy of M and keeps no pointer to the caller's arrays. The same input on the same device gives the same bits.
template <scalar T, sparse_index I = std::int32_t>
class itsv_plan {
public:
    /// Packs the matrix, and waits. A missing or zero diagonal entry is recorded, not thrown: ask `zero_pivot`.
    /// @throws error if `a` is not square, or has 2^31 - 1 rows or more.
    itsv_plan(const context& ctx, csr_view<const T, I> a, uplo part, diag diagonal = diag::stored,
              op operation = op::none);
    itsv_plan(itsv_plan&&) noexcept;
    itsv_plan& operator=(itsv_plan&&) noexcept;
    ~itsv_plan();

    /// Queues one pass that takes new values, in the order of the analysed matrix's `values`.
    void update(vector_view<const T> values);
    /// The same, and changes between op::transpose and op::conjugate_transpose, which share their analysis.
    /// @throws error if only one of `operation` and the analysed one is op::none.
    void update(vector_view<const T> values, op operation);

    /// Iterates from the guess in `x`, which may not overlap `b`, and waits. On convergence `x` is the iterate that
    /// passed the test. It takes up to seven vectors of scratch if it can.
    /// @throws error with errc::zero_pivot and the row; `x` is then unchanged.
    itsv_result solve(vector_view<const T> b, vector_view<T> x, const itsv_options& options, multiplier<T> alpha = 1);
    /// Queues `count` untested updates of the guess in `x`. It can be captured in a CUDA graph, and allocates nothing
    /// unless a vector has a stride. A zero pivot gives Inf or NaN in its row.
    void sweep(vector_view<const T> b, vector_view<T> x, std::int64_t count, multiplier<T> alpha = 1);

    /// The first row, counted from 0, whose diagonal entry is missing or, in the latest values, zero. Waits.
    std::optional<std::int64_t> zero_pivot() const;
    /// The first row, counted from 0, that stores no diagonal entry. Never one under diag::unit.
    std::optional<std::int64_t> missing_diagonal() const;
    /// The memory that the plan holds.
    std::size_t bytes() const;
    /// An independent copy on `ctx`, which must name the same device. Waits.
    itsv_plan clone(const context& ctx) const;

private:
    struct state;
    explicit itsv_plan(std::unique_ptr<state> s);
    std::unique_ptr<state> state_;
};

}  // namespace trivet
