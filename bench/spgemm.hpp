#pragma once

#include "harness.hpp"

namespace trivet::bench {

/// C = A B, with its pattern and its memory. A contender leaves C in `*result`, and keeps it until its next run.
struct spgemm_problem {
    any_csr a, b;
    any_csr* result;
};

}  // namespace trivet::bench
