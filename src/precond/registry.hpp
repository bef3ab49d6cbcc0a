// The systems that a stored matrix gives.
#pragma once

#include <memory>

#include "core/factor/colouring.hpp"
#include "matrix/sorted_matrix.hpp"
#include "precond/system.hpp"
#include "trivet/solve.hpp"

namespace trivet::solvers {

/// Its constructor analyses, and it keeps references to the matrix and the colouring.
template <class V>
class matrix_system : public linear_system<V> {
public:
    using linear_system<V>::linear_system;

    /// Takes the matrix's present values. `hermitian` says what they are. Waits.
    virtual factor_report refresh(bool hermitian) = 0;
};

template <scalar T, sparse_index I>
struct system_recipe {
    const sorted_matrix<T, I>& a;
    /// With nothing left open.
    solve_strategy strategy;
    const solve_options& options;
    /// Null for the natural order.
    const core::colouring* colours;
};

/// A itself, alone or with incomplete factors beside it.
template <scalar T, sparse_index I>
std::unique_ptr<matrix_system<core::native<T>>> make_product_system(const system_recipe<T, I>& recipe);

/// A with its preconditioner worked in: Jacobi's, or Eisenstat's form.
template <scalar T, sparse_index I>
std::unique_ptr<matrix_system<core::native<T>>> make_split_system(const system_recipe<T, I>& recipe);

}  // namespace trivet::solvers
