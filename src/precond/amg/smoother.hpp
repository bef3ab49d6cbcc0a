// The choice of a level's smoother, and of its weights.
#pragma once

#include <functional>

#include "precond/amg/level.hpp"

namespace trivet::precond::amg {

struct smoothing_facts {
    const amg_options& options;
    amg_coarsening coarsening;
    /// Over the finest level's rows: the sum of a row's moduli over its diagonal entry's.
    double mean_spread;
    /// As in the finest level's `coarsening_rules`.
    bool spread_is_sharp;
    /// Asked only if it matters.
    const std::function<bool()>& hermitian;
};

/// May wait.
template <class W>
void choose_smoother(level<W>& l, bool is_finest, const smoothing_facts& facts);

}  // namespace trivet::precond::amg
