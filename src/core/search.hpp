#pragma once

#include "core/scalar.hpp"

namespace trivet::core {

/// The first i in [low, high) for which before(i) fails, or `high`. `before` holds on a prefix of the range.
template <class Index, class Before>
TRIVET_HD Index first_not(Index low, Index high, Before before) {
    while (low < high) {
        const Index middle = low + (high - low) / 2;
        if (before(middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

}  // namespace trivet::core
