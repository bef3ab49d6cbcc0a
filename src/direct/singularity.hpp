// Whether a matrix is singular to working precision, and which pivots show it. Both wait, and need the host.
#pragma once

#include "direct/factors.hpp"

namespace trivet::direct {

/// What rounding does to the entries of a matrix that is assembled in double precision, and then stored as T.
template <scalar T>
inline constexpr double entry_rounding = std::numeric_limits<real_of<T>>::epsilon() +
                                         8 * std::numeric_limits<double>::epsilon();

/// If changing each entry of A by that share of itself can make it singular, a row that then depends on the others.
template <scalar T>
std::optional<int64_t> find_dependent_row(factors<T>& m, const buffer<T>& values);

struct zero_pivots {
    matrix_inertia signs;
    int64_t first_step = 0;
    /// Whether they are the small pivots, no more and no fewer.
    bool stand_out = true;
};

/// The pivots of a singular matrix that are nothing but rounding: one at least.
template <scalar T>
zero_pivots find_zero_pivots(factors<T>& m);

}  // namespace trivet::direct
