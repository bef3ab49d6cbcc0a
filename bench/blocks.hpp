// The problems of the rows bsrsv and bsrilu0, in double precision with blocks stored by rows.
#pragma once

#include "solve.hpp"
#include "trivet/csr2bsr.hpp"

namespace trivet::bench {

/// L x = b for the lower triangle of A, analysed beforehand. `numbers` is the same matrix.
struct block_solve_problem {
    bsr_view<const double, int> a;
    csr_view<const double, int> numbers;
    vector_view<const double> b;
    vector_view<double> x;
};

/// Analysis and ILU(0). A peer works in `values`, which hold those of A before each run.
struct block_factor_problem {
    bsr_view<const double, int> a;
    double* values;
    std::function<void()> restore;
};

}  // namespace trivet::bench
