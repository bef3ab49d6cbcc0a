// Many right-hand sides as one system. Its matrix has a copy of A for each, and so the spectrum of A. Any method then
// serves them all, with products on blocks and one set of scalars.
// Source: Jbilou, Messaoudi and Sadok, Appl. Numer. Math. 31(1), 1999.
#pragma once

#include <span>

#include "trivet/solve.hpp"

namespace trivet::solvers {

/// Improves the columns of the row-major `x`, whose leading dimension is their count, a multiple of 4. `b` may have
/// fewer columns, with these `norms`. It proves nothing about any one column. Waits.
template <scalar T>
solve_result solve_stacked(const context& ctx, basic_operator<T>& a, basic_preconditioner<T>& m, krylov method,
                           solve_options options, matrix_view<const T> b, std::span<const double> norms,
                           matrix_view<T> x);

}  // namespace trivet::solvers
