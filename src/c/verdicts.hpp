#pragma once

#include <vector>

#include "trivet/solve.hpp"
#include "trivet/trivet.h"

namespace trivet::c {

inline trivet_factor_report translate(const factor_report& r) {
    return {r.shift, r.bad_pivot.value_or(-1), r.missing_diagonal.value_or(-1), r.usable, r.sweeps_diverge};
}

/// What the results of the latest solve point to.
class verdicts {
public:
    /// Keeps `found` in place of the last, and writes a result for each.
    void deliver(std::vector<solve_result> found, trivet_solve_result* results);

private:
    struct verdict {
        solve_result whole;
        std::vector<const char*> notes = {};
        std::vector<trivet_level> levels = {};
    };
    std::vector<verdict> kept_;
};

}  // namespace trivet::c
