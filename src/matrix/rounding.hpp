// An operator that works in a lower precision than its vectors' is linear only to that precision. That misleads any
// solver that trusts its recurrences, so only the library's own, which go by the true residual, may apply it so.
#pragma once

#include "trivet/operator.hpp"

namespace trivet {

/// A preconditioner derives from this too if it may choose a lower precision.
struct may_round {
    bool rounding_allowed = true;
};

/// A preconditioner derives from this too if it forbids the rounding of another, which it wraps.
template <scalar T>
class forbids_rounding {
public:
    virtual basic_preconditioner<T>& wrapped() = 0;

protected:
    ~forbids_rounding() = default;
};

/// `m`, which may be null, as the library's own solvers apply it.
template <scalar T, class Operator>
Operator* for_own_solvers(Operator* m) {
    auto* wrapper = dynamic_cast<forbids_rounding<T>*>(m);
    return wrapper ? &wrapper->wrapped() : m;
}

}  // namespace trivet
