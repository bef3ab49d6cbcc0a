// Splitting and scaling, on the host.
#pragma once

#include <span>
#include <vector>

#include "core/tridiag.hpp"

namespace trivet::core::tridiag {

/// Finite matrices of one order, end to end. e[i] lies to the left of d[i], and is 0 in each matrix's first row.
struct entries {
    std::int64_t order;
    std::vector<double> d, e;
};

/// One past the last row of each block, by LAPACK's test for a type with this epsilon and least normal number.
std::vector<std::int64_t> find_block_ends(const entries& t, double type_epsilon, double type_minimum);

struct split_matrix {
    std::int64_t order;
    std::vector<block> blocks;
    std::vector<row> rows;
    std::vector<vector_row> vector_rows;  ///< empty unless asked for
};

split_matrix split(const entries& t, std::span<const std::int64_t> block_ends, bool for_vectors);

}  // namespace trivet::core::tridiag
