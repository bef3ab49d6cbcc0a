#pragma once

#include "harness.hpp"

namespace trivet::bench {

/// y = op(A) x, where A is column-major and the vectors are contiguous.
struct gemv_problem {
    types type;
    bool transposed;
    int rows, cols, ld;
    const void *a, *x;
    void* y;
};

}  // namespace trivet::bench
