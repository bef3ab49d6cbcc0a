// The small matrices of the Lanczos method, on the host and in double precision.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace trivet::solvers {

struct ritz_pair {
    double value;
    /// Of the operator on the Ritz vector.
    double residual;
    std::vector<double> coordinates;
};

/// The operator on the Lanczos vectors: tridiagonal, and beta.back() joins the last of them to the next.
struct lanczos_matrix {
    std::vector<double> alpha, beta;

    std::int64_t size() const { return std::ssize(alpha); }
    /// Ascending.
    std::vector<ritz_pair> ritz_pairs() const;
    /// Shrinks to the span of `kept`, in a basis that leaves it tridiagonal, with the same next vector. Returns that
    /// basis, column after column. Source: Wu and Simon, SIAM J. Matrix Anal. Appl. 22(2), 2000.
    std::vector<double> restart(std::span<const ritz_pair> kept);
};

}  // namespace trivet::solvers
