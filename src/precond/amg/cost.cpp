#include "precond/cost.hpp"

#include <cmath>

namespace trivet::precond {
namespace {

/// In iterations of plain CG, and in launches.
constexpr double passes_to_set_up = 120, launches_to_set_up = 600, passes_of_cycle = 4, launches_of_cycle = 26;
/// Without constants to go by, the set-up first has to find the smooth vectors.
constexpr double with_search = 2.5;
/// New values keep the interpolations.
constexpr double numeric_share = 0.4;
constexpr double if_dominant = 14, with_constants = 30, if_definite = 100, if_indefinite = 200;

double iterations_on(const matrix_facts& a) {
    if (a.seems_definite())
        return a.everywhere(matrix_facts::count::dominant) ? if_dominant
               : a.favours_constants()                     ? with_constants
                                                           : if_definite;
    // Each negative eigenvalue takes some iterations. Weyl's law counts those of a shifted Laplacian in space.
    constexpr double weyl = 1.5;
    return if_indefinite + a.rows * std::pow(std::abs(a.share(matrix_facts::count::excess)), weyl);
}

}  // namespace

cost cost_of_hierarchy(const matrix_facts& a, double set_ups) {
    const double set_up = set_ups * (passes_to_set_up * a.pass() + launches_to_set_up * a.on.latency);
    return {.family = family::multigrid,
            .analysis = (1 - numeric_share) * set_up,
            .numeric = numeric_share * set_up,
            .application = a.product() + passes_of_cycle * a.pass() + launches_of_cycle * a.on.latency};
}

std::optional<cost> predict_multigrid(const matrix_facts& a, const solve_strategy& /*s*/,
                                      const solve_options& /*options*/) {
    if (!a.has_whole_diagonal()) return {};
    cost c = cost_of_hierarchy(a, a.favours_constants() ? 1 : with_search);
    c.iterations = iterations_on(a);
    return c;
}

}  // namespace trivet::precond
