#include "precond/amg/smoother.hpp"

#include <numbers>

namespace trivet::precond::amg {
namespace {

/// Past this spread, a row's other entries outweigh its diagonal. Unless A is Hermitian, no weight then makes Jacobi
/// smooth well.
constexpr double convective_spread = 2.5;
/// Over the spread. Twice 6/7 is the best weight for the 7-point stencil, whose spread of 2 is also its largest
/// eigenvalue. The wider stencils of coarse levels stay well below their spread.
constexpr float finest_weight = 1.7F, coarse_weight = 1.9F;
/// Lanczos underestimates the largest eigenvalue a little.
constexpr double ritz_margin = 1.05;
/// Chebyshev's polynomial is least from the largest eigenvalue down to that over so many times its degree.
constexpr double range_for_a_step = 4;

/// The steps are Jacobi's, with the inverse roots of a Chebyshev polynomial as weights.
std::vector<double> chebyshev_steps(int degree, double top) {
    const double bottom = top / (range_for_a_step * degree);
    std::vector<double> steps(degree);
    for (int k = 0; k < degree; ++k) {
        // Large and small weights alternate, which keeps the errors between them bounded.
        const int root = k % 2 == 0 ? k / 2 : degree - 1 - k / 2;
        steps[k] = 2 / (top + bottom + (top - bottom) * std::cos(std::numbers::pi * (root + 0.5) / degree));
    }
    return steps;
}

}  // namespace

template <class W>
void choose_smoother(level<W>& l, bool is_finest, const smoothing_facts& facts) {
    const bool aggregation = facts.coarsening == amg_coarsening::aggregation;
    l.smoother = facts.options.smoother != amg_smoother::automatic                ? facts.options.smoother
                 : !(facts.mean_spread < convective_spread) && !facts.hermitian() ? amg_smoother::ilu0
                 : aggregation && facts.hermitian()                               ? amg_smoother::chebyshev
                                                                                  : amg_smoother::jacobi;
    const int sweeps = facts.options.sweeps.value_or(
        l.smoother == amg_smoother::chebyshev || (aggregation && l.smoother == amg_smoother::jacobi) ? 2 : 1);
    if (l.smoother != amg_smoother::chebyshev) {
        l.steps.assign(sweeps, 1);
        l.weight = {0, is_finest ? finest_weight : coarse_weight};
    } else if (!(is_finest && facts.spread_is_sharp) && facts.hermitian()) {
        l.steps = chebyshev_steps(sweeps, ritz_margin * l.estimate_eigenvalue());
        l.weight = {1, 0};
    } else {
        // Without Lanczos, the spread bounds the spectrum by 1.
        l.steps = chebyshev_steps(sweeps, 1);
        l.weight = {0, 1};
    }
}

template decltype(choose_smoother<double>) choose_smoother<double>;
template decltype(choose_smoother<std::complex<double>>) choose_smoother<std::complex<double>>;

}  // namespace trivet::precond::amg
