// What factors tell of their matrix. All of it waits, and is worked out on the host.
#pragma once

#include "direct/solver.hpp"

namespace trivet::direct {

template <scalar T>
log_determinant<T> slogdet(solver<T>& of);

template <scalar T>
double rcond(solver<T>& of);

template <scalar T>
triangular_factors<T> export_factors(solver<T>& of);

}  // namespace trivet::direct
