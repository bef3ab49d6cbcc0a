// The two ways to make a level's interpolation. Each gives nothing where the level should be the last, and both wait.
#pragma once

#include "precond/amg/level.hpp"

namespace trivet::precond::amg {

/// What a level's matrix nearly annihilates.
template <class W>
struct near_nullspace {
    int block = 1, count = 1;
    /// Row-major. For classical coarsening, empty means ones.
    buffer<core::native<W>> vectors;
};

struct coarsening_rules {
    bool hermitian;
    /// Whether the rows' spreads are near the largest eigenvalue, which then needs no estimate.
    bool spread_is_sharp;
    double strength;
    /// No product may have more entries.
    std::int64_t budget;
};

/// The level's facts are weighted by `null`, which then becomes the coarse level's.
template <class W>
std::optional<interpolation<W>> coarsen_classically(level<W>& fine, near_nullspace<W>& null, coarsening_rules rules);

/// `null` becomes the coarse level's.
template <class W>
std::optional<interpolation<W>> aggregate(level<W>& fine, near_nullspace<W>& null, coarsening_rules rules);

/// The unknowns of a node, as far as the pattern and the values show them. May wait.
template <class W>
int find_block_size(const context& ctx, view<W> a);

}  // namespace trivet::precond::amg
