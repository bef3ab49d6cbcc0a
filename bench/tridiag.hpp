#pragma once

#include "harness.hpp"

namespace trivet::bench {

/// The `count` smallest eigenpairs, in any order. Arrays are real, and in the context's memory.
struct tridiag_problem {
    types type;
    int order, count;
    const void *diagonal, *off_diagonal;
    /// Room for all pairs, so that a dense solver can work in place.
    void *values, *vectors;
    bool generated;
};

}  // namespace trivet::bench
