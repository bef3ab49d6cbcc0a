// How a preconditioner predicts its cost. precond/cost.hpp has the types.
#pragma once

#include <optional>

#include "trivet/solve.hpp"

namespace trivet::precond {

struct cost;
struct matrix_facts;

/// A pure function of numbers, in which the method plays no part. Returns nothing if the preconditioner cannot serve.
using predictor = std::optional<cost>(const matrix_facts& a, const solve_strategy& s, const solve_options& options);

predictor predict_none, predict_jacobi, predict_incomplete, predict_multigrid, predict_schur, predict_exact,
    predict_threshold;

/// The size of exact factors.
struct fill {
    /// Of L and U together, as one solve reads them. Symmetric factors store half as many.
    double entries = 0;
    /// Of one factorisation. The bytes are infinite if they are past a limit.
    double flops = 0, bytes = 0;
};

}  // namespace trivet::precond
