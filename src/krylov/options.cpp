#include "krylov/options.hpp"

#include "precond/lu/factors.hpp"
#include "precond/registry.hpp"

namespace trivet::solvers {

bool has_factors(const solve_strategy& s) { return precond::has(s.precond, &precond::entry::has_factors); }

bool has_amg_arrays(const solve_options& o) {
    return o.amg.coordinates.index() > 0 || o.amg.near_nullspace.index() > 0;
}

preconditioner_options preconditioner_options_of(const solve_options& o, const solve_strategy& s) {
    return {{s.form == factor_form::sweeps ? o.sweeps : 0, o.single_precision_factors, o.shift}, o.amg, o.lu, o.schur};
}

void check_options(const solve_options& o, bool has_callable, bool has_matrix) {
    constexpr std::string_view routine = "solve";
    const solve_strategy& s = o.strategy;
    const char *precond = name_of(s.precond), *order = name_of(s.order), *form = name_of(s.form);
    name_of(s.method);
    precond::lu::check_options(o.lu);
    require(o.rtol.value_or(0) >= 0 && o.atol >= 0, routine, "rtol and atol must be 0 or more");
    require(o.max_iterations.value_or(0) >= 0, routine, "the limit on iterations is negative");
    require(o.restart > 0, routine, "restart is {}; it must be positive", o.restart);
    require(o.sweeps > 0, routine, "sweeps is {}; it must be positive", o.sweeps);
    const bool open = s.precond == preconditioner::automatic;
    require(open || has_callable == (s.precond == preconditioner::callable), routine,
            "the preconditioner is {}, but {} callable is given", precond, has_callable ? "a" : "no");
    require(has_matrix || open || has_callable || s.precond == preconditioner::none, routine,
            "{} needs a stored matrix, but A is a callable", precond);
    const bool chosen = open && has_matrix && !has_callable;
    require(!has_amg_arrays(o) || chosen || s.precond == preconditioner::amg || s.precond == preconditioner::schur,
            routine, "coordinates and a near-null space apply to amg alone, or inside schur, on a stored matrix");
    const bool factored = has_factors(s) || (chosen && !has_amg_arrays(o));
    require(
        factored || (s.order == ordering::automatic && s.form == factor_form::automatic && !o.single_precision_factors),
        routine, "the ordering ({}), the form ({}) and the precision of factors apply to ilu0 and ic0 alone", order,
        form);
    require(s.form != factor_form::eisenstat || !o.single_precision_factors, routine,
            "Eisenstat's form stands in for A, so its factors cannot be in single precision");
}

}  // namespace trivet::solvers
