#pragma once

#include "eigen/pencil.hpp"

namespace trivet::solvers {

/// If the stored K is the Laplacian of a graph, its lowest eigenvalue is 0, with a vector that is 1 on each piece of
/// the graph. Returns up to `most` of those, column after column; else none. Waits.
template <scalar T>
buffer<T> flat_vectors(const pencil<T>& problem, std::int64_t most);

}  // namespace trivet::solvers
