// The triangular systems of the trsv, trsm and itsv rows, and the check of their solutions.
#pragma once

#include "harness.hpp"

namespace trivet::bench {

/// op(L) X = B, for a lower triangle L with sorted rows and a full diagonal.
struct triangular_system {
    any_csr lower;
    op operation;
    any_dense b, x;
};

/// Analysed beforehand.
struct trsv_problem : triangular_system {};
/// The analysis is timed too.
struct trsv_once_problem : triangular_system {};
struct trsm_problem : triangular_system {};

/// Jacobi sweeps from the guess in x, until max |b - L x| is at most `tolerance`.
struct itsv_problem : triangular_system {
    double tolerance;
    std::int64_t max_steps;
    any_csr inverse_diagonal;

    std::size_t vector_bytes() const { return x.rows * lower.type.scalar_bytes(); }
    void clear_guess(const context& ctx) const { ctx.fill_bytes(x.data, 0, vector_bytes()); }

    /// A peer from the two halves of a step: r = b - L x, which returns max |r|, and x += D^-1 r.
    contender compose(const context& ctx, std::size_t workspace, const std::function<double()>& residual,
                      const std::function<void()>& correct) const;
};

/// Owns a workload's triangle in the session's memory, and the present B and X.
class triangular_bench {
public:
    triangular_bench(session& s, const workload& w);

    const any_csr& lower() const { return lower_; }
    /// Makes a new B and X, which replace those of the previous system.
    triangular_system pose(op operation, std::int64_t columns = 1, layout order = layout::column_major);
    /// The same for sweeps with L itself.
    itsv_problem pose_sweeps();
    /// With the bytes and the operations of one pass over the system.
    row heading(const std::string& routine, const std::string& variant, const triangular_system& system) const;
    /// Each row's residual must be within `tolerance` of what rounding explains.
    judge check(const triangular_system& system, double tolerance = 0) const;

private:
    session& session_;
    const workload& workload_;
    uploaded_csr lower_;
    std::optional<uploaded_csr> inverse_diagonal_;
    buffer<std::byte> b_, x_;
};

}  // namespace trivet::bench
