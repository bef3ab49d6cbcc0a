// Solves A x = b, by a Krylov method whose preconditioner may be anything up to exact factors.
// docs/solve.md says how the choices are made.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trivet/precondition.hpp"

namespace trivet {

/// `fgmres` is flexible GMRES, whose preconditioner may change between applications.
enum class krylov { automatic, cg, gmres, bicgstab, minres, fgmres };
/// The order in which ILU(0) and IC(0) eliminate. Rows of one colour do not depend on one another.
enum class ordering { automatic, natural, multicolour };
/// How the factors are applied. Eisenstat's form saves the product with A. It takes the factorisation that changes only
/// the diagonal, which is ILU(0) or IC(0) itself on 5- and 7-point stencils.
enum class factor_form { automatic, substitution, sweeps, eisenstat };

/// Where the preconditioner is named, the automatic order is the natural one and the automatic form is substitution.
struct solve_strategy {
    krylov method = krylov::automatic;
    preconditioner precond = preconditioner::automatic;
    ordering order = ordering::automatic;
    factor_form form = factor_form::automatic;

    bool operator==(const solve_strategy&) const = default;
};

struct solve_options {
    solve_strategy strategy = {};
    /// Stop once |b - A x| / |b| is at most max(rtol, atol / |b|), in 2-norms, and `error_estimate` is at most the
    /// square root of that. The default is 1e-8, or 1e-4 in single precision.
    std::optional<double> rtol = {};
    double atol = 0;
    /// Over all the methods that are tried. The default is 1000 + 10 n.
    std::optional<std::int64_t> max_iterations = {};
    /// The iterations between GMRES's restarts.
    std::int64_t restart = 30;
    /// Starts from the contents of x, not from zero.
    bool use_guess = false;
    /// For factor_form::sweeps.
    int sweeps = 3;
    /// As in `factor_options`. Eisenstat's form has no single-precision factors.
    bool single_precision_factors = false;
    bool shift = true;
    /// Called now and then with the iterations so far and the relative residual. Returning false ends the solve.
    std::function<bool(std::int64_t iterations, double residual)> progress = {};
    /// Called with x up to date: after each iteration, or for GMRES after each restart. With it, a GPU waits after
    /// each iteration, and `progress` hears of each.
    std::function<void()> on_iterate = {};
    /// For preconditioner::amg, which coordinates or a near-null space also choose.
    amg_options amg = {};
    /// False leaves SciPy's test, the residual alone. Then no product goes to `scaled_residual` or `error_estimate`.
    bool check_scaled_residual = true;
    /// As SciPy's methods do: slow progress ends nothing, and x is the last finite iterate, not the best.
    bool run_to_limit = false;
    /// For preconditioner::lu and preconditioner::ilut.
    lu_options lu = {};
    /// Columns of A's scalar type that span its null space. x is then the least-squares solution of least norm, and the
    /// residuals are those of the part of b in A's range. An operator's adjoint must have the same null space.
    any_matrix_view nullspace = {};
    /// For preconditioner::schur, whose first block also takes the arrays of `amg`.
    schur_options schur = {};
    /// A `solver` plans only before the first solve of each set of values, so that a repeated solve gives the same
    /// bits.
    bool repeatable = false;
};

enum class solve_stop { converged, limit, stagnation, breakdown, bad_pivot, cancelled, inaccurate };

struct solve_result {
    /// `converged` only if the true residual and `error_estimate` meet their tolerances; `inaccurate` if only the
    /// first can.
    solve_stop stop = solve_stop::limit;
    std::int64_t iterations = 0;
    /// |b - A x| / |b|, recomputed from x; 0 if b is zero.
    double relative_residual = 0;
    /// The relative residual at the start and after each iteration. Between the first and the last, which are true,
    /// they are the method's estimates.
    std::vector<double> history = {};
    /// What ran last. Order and form stay `automatic` where there are no factors.
    solve_strategy strategy = {};
    factor_report factors = {};
    /// For people: the automatic choice, shifts, breakdowns and changes of method. They count rows from 1.
    std::vector<std::string> notes = {};
    /// Has no levels, unless multigrid ran last.
    amg_report hierarchy = {};
    /// The relative residual with each row divided by its largest entry, less what rounding leaves in it. For an
    /// operator, products with random vectors give the rows' sizes.
    double scaled_residual = 0;
    /// Has no order, unless `lu` or `ilut` ran last.
    lu_report lu = {};
    /// An estimate of |x - the solution| / |the solution|, in 2-norms, which errs on the high side. For a singular A
    /// it is to the nearest solution. Infinite where nothing is known.
    double error_estimate = std::numeric_limits<double>::infinity();

    bool converged() const { return stop == solve_stop::converged; }
};

/// The names that the command line uses.
const char* name_of(krylov method);
const char* name_of(ordering order);
const char* name_of(factor_form form);
const char* name_of(solve_stop stop);
/// All but `automatic`.
std::vector<krylov> krylov_methods();

/// Sets a member from text, under one of the names `method`, `precond`, `ordering`, `form`,
/// `rtol`, `atol`, `max_iterations`, `restart`, `use_guess`, `sweeps`, `single_precision_factors`, `shift`,
/// `check_scaled_residual`, `run_to_limit`, `repeatable`, `amg_` and one of `amg_option_names`, `lu_` and one of
/// `lu_option_names`, or `schur_` and a setting of `schur_options`.
/// @throws error with errc::invalid_argument, which lists what there is to choose from.
void set_option(solve_options& options, std::string_view name, std::string_view value);

/// Queues y = A x, or y = M^-1 x, on the context. The vectors are contiguous and distinct. A GPU does not wait for each
/// test of convergence, so a few calls may follow the last one that counts. An exception passes through the solver.
template <scalar T>
using linear_operator = std::function<void(vector_view<const T> x, vector_view<T> y)>;

/// For several solves with one pattern. It keeps no pointer to the caller's arrays. Rows need not be sorted, and
/// duplicates add up. It runs one call at a time; the same calls on the same device give the same bits.
template <scalar T, sparse_index I = std::int32_t>
class solver {
public:
    /// Chooses what `options` leaves open, prepares the preconditioner, and waits. `m`, if given, is the
    /// preconditioner.
    /// @throws error if `a` is not square or not finite, or if the options do not fit together.
    solver(const context& ctx, csr_view<const T, I> a, solve_options options = {}, linear_operator<T> m = {});
    /// `m` must outlive the solver, whose `update` passes the values on to it.
    solver(const context& ctx, csr_view<const T, I> a, solve_options options, basic_preconditioner<T>& m);
    solver(solver&&) noexcept;
    solver& operator=(solver&&) noexcept;
    ~solver();

    /// Takes new values, in the order of the analysed matrix's `values`, and keeps what analysis it can. Waits.
    /// If it throws, `solve` uses the old values or the new ones throughout, or throws until an update succeeds.
    void update(vector_view<const T> values);

    /// For the solves that follow, as an inexact Newton method needs.
    /// @throws error if it is negative.
    void set_rtol(std::optional<double> rtol);
    /// Likewise. A start from zero spares a product.
    void set_use_guess(bool use_guess);

    /// Waits. `x` may be `b` itself. Short of convergence, x is finite, and has the least estimated error or else
    /// about the least residual. CG that is cut short gives its last, unless another has half the residual.
    /// @throws error with errc::invalid_input if b or the guess is not finite.
    solve_result solve(vector_view<const T> b, vector_view<T> x);
    /// The same for every column, with a verdict for each. Multigrid and exact factors take the columns together. The
    /// two layouts are independent. With `adjoint` the matrix is A^H, and what it can of the set-up serves again.
    std::vector<solve_result> solve_columns(matrix_view<const T> b, matrix_view<T> x, bool adjoint = false);

private:
    struct state;
    std::unique_ptr<state> state_;
};

/// The same in one call, which does not copy a sorted A.
template <scalar T, sparse_index I>
solve_result solve(const context& ctx, csr_view<const T, I> a, in_vector<T> b, in<vector_view<T>> x,
                   const solve_options& options = {}, const in<linear_operator<T>>& m = {});

template <scalar T, sparse_index I>
solve_result solve(const context& ctx, csr_view<const T, I> a, in_vector<T> b, in<vector_view<T>> x,
                   const solve_options& options, in<basic_preconditioner<T>>& m);

/// The same for every column. `m` may be null.
template <scalar T, sparse_index I>
std::vector<solve_result> solve_columns(const context& ctx, csr_view<const T, I> a, in_matrix<T> b,
                                        in<matrix_view<T>> x, const solve_options& options = {},
                                        in<basic_preconditioner<T>>* m = nullptr);

/// The same for an operator. The only preconditioner is `m`, and the automatic method is BiCGStab, then GMRES.
template <scalar T>
solve_result solve(const context& ctx, const in<linear_operator<T>>& a, in_vector<T> b, vector_view<T> x,
                   const solve_options& options = {}, const in<linear_operator<T>>& m = {});
template <scalar T>
solve_result solve(const context& ctx, basic_operator<T>& a, in_vector<T> b, in<vector_view<T>> x,
                   const solve_options& options = {}, in<basic_preconditioner<T>>* m = nullptr);

}  // namespace trivet
