// The names of the solvers' choices.
#include <array>

#include "krylov/method.hpp"
#include "precond/registry.hpp"

namespace trivet {
namespace {

template <class Enum, std::size_t Count>
const char* pick(Enum value, const std::array<const char*, Count>& names) {
    const auto number = static_cast<std::size_t>(value);
    require(number < Count, "solve", "{} is not a value of its enumeration", static_cast<int>(value));
    return names[number];
}

}  // namespace

const char* name_of(ordering order) { return pick(order, std::array{"auto", "natural", "multicolour"}); }
const char* name_of(factor_form form) { return pick(form, std::array{"auto", "substitution", "sweeps", "eisenstat"}); }
const char* name_of(solve_stop stop) {
    return pick(stop,
                std::array{"converged", "limit", "stagnation", "breakdown", "bad pivot", "cancelled", "inaccurate"});
}

const char* name_of(krylov method) {
    const solvers::method_entry* found = solvers::method_registry::find(method);
    return found ? found->name : pick(method, std::array{"auto"});
}
const char* name_of(preconditioner precond) {
    if (precond == preconditioner::callable) return "callable";
    const precond::entry* found = precond::registry::find(precond);
    return found ? found->name : pick(precond, std::array{"auto", "none"});
}
const char* name_of(amg_coarsening coarsening) {
    return pick(coarsening, std::array{"auto", "classical", "aggregation"});
}
const char* name_of(lu_ordering order) {
    return pick(order, std::array{"auto", "natural", "row_minimum_degree", "minimum_degree", "nested_dissection"});
}
const char* name_of(schur_approximation approximation) {
    return pick(approximation, std::array{"auto", "diagonal", "product", "additive", "commutator"});
}
const char* name_of(amg_smoother smoother) { return pick(smoother, std::array{"auto", "jacobi", "chebyshev", "ilu0"}); }

std::vector<krylov> krylov_methods() { return solvers::method_registry::kinds(); }
std::vector<preconditioner> preconditioners() { return precond::registry::kinds(); }

}  // namespace trivet
