#pragma once

#include "precond/registry.hpp"

namespace trivet::precond {

/// A with ILU(0) or IC(0) worked in.
template <scalar T, sparse_index I>
std::unique_ptr<matrix_system<T>> make_eisenstat_system(const system_recipe<T, I>& recipe);

}  // namespace trivet::precond
