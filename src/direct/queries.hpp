// What factors tell of their matrix. All of it waits, and is worked out on the host.
#pragma once

#include "direct/solver.hpp"

namespace trivet::direct {

template <scalar T>
struct pivot_summary {
    log_determinant<T> determinant;
    matrix_inertia signs;
};

/// Of each system. It takes the pivots at their word.
template <scalar T>
std::vector<pivot_summary<T>> summarise_pivots(const factors<T>& m);

template <scalar T>
log_determinant<T> slogdet(solver<T>& of);

template <scalar T>
double rcond(solver<T>& of);

template <scalar T>
triangular_factors<T> export_factors(solver<T>& of);

}  // namespace trivet::direct
