// What a matrix's entries suggest of the units of its equations and its unknowns. All of it may wait.
#pragma once

#include <functional>

#include "precond/amg/level.hpp"

namespace trivet::precond::amg {

/// The binary digits between the least diagonal entry and the greatest.
inline int diagonal_range(const level_summary& summary) {
    return summary.greatest + summary.least_inverse - 2 * level_summary::bias;
}

inline bool has_both_signs(const level_summary& summary) {
    return summary.of[level_summary::negative] > 0 && summary.of[level_summary::positive] > 0;
}

/// Whether the rows should be divided by their diagonal entries. `unit` is the size of a usual one.
template <class W>
bool rows_have_own_units(const level<W>& finest, const level_summary& summary, double unit,
                         const std::function<bool()>& hermitian);

/// Measures the level again, and returns what its rows were divided by.
template <class W>
buffer<core::native<W>> divide_rows(level<W>& finest, double unit);

struct units_of_unknowns {
    bool are_mixed = false;
    /// Whether the near-null vectors start from the level's scales, by which it is then measured, and not as constants.
    bool follow_diagonal = false;
    /// Whether that start is far from the null space, so that each level has to relax its vectors.
    bool are_unknown = false;
};

/// @param noise the share of a row that is rounding.
template <class W>
units_of_unknowns guess_units(level<W>& finest, const level_summary& summary, double noise);

/// Adaptive multigrid: relaxation on the coarse levels mends the smooth errors of the vectors, which the finest then
/// starts from again. Source: Brezina and others, SIAM J. Sci. Comput. 27(4), 2006.
struct adaptive_setup {
    /// Before the one that is kept.
    int trial_setups;
    int finest_sweeps, coarse_sweeps;
};

adaptive_setup plan_adaptive_setup(const level_summary& summary, bool hermitian);

}  // namespace trivet::precond::amg
