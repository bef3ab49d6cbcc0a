// The problems of the rows spmv, spmm, factor and solve-*.
#pragma once

#include "harness.hpp"
#include "trivet/factor.hpp"

namespace trivet::bench {

/// y = A x.
struct spmv_problem {
    any_csr a;
    any_dense x, y;
};

/// Y = A X.
struct spmm_problem : spmv_problem {};

/// Analysis and factorisation. A contender leaves the address of its factors' values in `*result`.
struct factor_problem {
    any_csr a;
    factor_kind kind;
    const void** result;
};

/// Multiplies the factors out in a sample of rows, and says what is wrong.
template <class T>
std::string fault_of_factors(const io::host_csr& a, factor_kind kind, const T* factors);

/// Set-up and solve, from zero: by CG if A is Hermitian, and else by BiCGStab.
struct linear_problem {
    any_csr a;
    any_dense b, x;
    bool hermitian;
    double tolerance;
    const io::host_csr& on_host;
    /// How far the true residual may pass the tolerance. A peer that trusts its recurrence sets it.
    double* slack;
};
/// With IC(0) or ILU(0) in the natural order.
struct factored_problem : linear_problem {};
/// With that, Jacobi or nothing, whichever is fastest.
struct open_problem : linear_problem {};
/// With Jacobi or nothing, whichever is faster.
struct unfactored_problem : linear_problem {};

/// Returns its iterations, or -1 if it does not converge. It gives up once `in_time` is false.
struct solve_candidate {
    std::string name;
    std::function<std::int64_t(const std::function<bool()>& in_time)> run;
};

/// Tries each, for no longer than the best so far took. The row names the winner, with its iterations.
contender fastest(const context& ctx, const std::vector<solve_candidate>& candidates);

}  // namespace trivet::bench
