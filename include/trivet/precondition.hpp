// The library's preconditioners, by name.
#pragma once

#include <memory>
#include <vector>

#include "trivet/operator.hpp"
#include "trivet/schur.hpp"

namespace trivet {

/// `callable` is only reported: it stands for the caller's own.
enum class preconditioner { automatic, none, jacobi, ilu0, ic0, callable, amg, lu, ilut, schur };

const char* name_of(preconditioner precond);
/// Those that `make_preconditioner` makes: all but `automatic`, `none` and `callable`.
std::vector<preconditioner> preconditioners();

/// Each preconditioner reads its own part.
struct preconditioner_options {
    factor_options factors = {};
    amg_options amg = {};
    lu_options lu = {};
    schur_options schur = {};
};

/// Sets up a preconditioner for a square matrix, and waits. It keeps no pointer to the caller's arrays. Rows need not
/// be sorted, and duplicates add up. If M does not exist, that is recorded, not thrown: ask `report`; `apply` then
/// throws errc::zero_pivot. It runs one call at a time; the same input on the same device gives the same bits.
template <scalar T, sparse_index I>
std::unique_ptr<basic_preconditioner<T>> make_preconditioner(const context& ctx, csr_view<const T, I> a,
                                                             preconditioner kind,
                                                             const preconditioner_options& options = {});

}  // namespace trivet
