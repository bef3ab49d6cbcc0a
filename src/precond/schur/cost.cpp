#include "precond/cost.hpp"

#include <algorithm>

namespace trivet::precond {
namespace {

using count = core::matrix_survey;

/// Beside multigrid on a matrix of A's size. Without symmetry two approximations are made, and both are tried.
constexpr double set_up_if_hermitian = 1.5, set_up_otherwise = 3, share_of_cycle = 1.2;
constexpr double iterations_if_hermitian = 35, iterations_otherwise = 50;
/// For constraints that are no second field of a continuum.
constexpr double for_other_constraints = 20;

/// A pressure fills the domain, so it has a fixed share of the unknowns: 1 in 25 for Taylor and Hood's elements in
/// space, and more for others. Multipliers on a surface have fewer.
bool fills_domain(const matrix_facts& a, double second) {
    constexpr double least_share = 1 / 32.0;
    return second >= least_share * a.rows;
}

/// If F is diagonal, multigrid meets the Schur complement itself. That is a graph's Laplacian if each unknown of the
/// first field is a flux between two of the second. In optimisation it has more, and S is like a fourth derivative.
bool suits_multigrid(const matrix_facts& a, double first, double couplings_of_first) {
    constexpr double ends_of_flux = 2;
    const double between_fields = a.entries - a.rows - couplings_of_first,
                 within_first = couplings_of_first - between_fields;
    return within_first >= first || between_fields <= ends_of_flux * first;
}

}  // namespace

std::optional<cost> predict_schur(const matrix_facts& a, const solve_strategy& /*s*/,
                                  const solve_options& /*options*/) {
    const double first = std::max(a.survey.of[count::positive], a.survey.of[count::negative]), second = a.rows - first;
    if (first == 0 || second == 0) return {};
    const bool hermitian = a.survey.hermitian();
    const bool suits =
        fills_domain(a, second) && (!a.couplings_of_first || suits_multigrid(a, first, *a.couplings_of_first));
    cost c = cost_of_hierarchy(a, hermitian ? set_up_if_hermitian : set_up_otherwise);
    c.family = family::blocks;
    c.application *= share_of_cycle;
    c.iterations = (suits ? 1 : for_other_constraints) * (hermitian ? iterations_if_hermitian : iterations_otherwise);
    c.is_lower_bound = suits && !a.couplings_of_first;
    return c;
}

}  // namespace trivet::precond
