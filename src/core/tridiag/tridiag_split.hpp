// Splitting a matrix into blocks, on the host.
#pragma once

#include <span>
#include <vector>

#include "core/tridiag/tridiag.hpp"

namespace trivet::core::tridiag {

/// A finite matrix. e[i] lies between rows i and i + 1.
struct entries {
    std::vector<double> d, e;
};

/// One past the last row of each block, by LAPACK's test for a type with this epsilon and least normal number.
std::vector<std::int64_t> find_block_ends(const entries& t, double type_epsilon, double type_minimum);

struct split_matrix {
    std::vector<block> blocks;
    std::vector<row> rows;
    std::vector<vector_row> vector_rows;  ///< empty unless asked for

    std::int64_t order() const { return std::ssize(rows); }
};

split_matrix split(const entries& t, std::span<const std::int64_t> block_ends, bool for_vectors);

}  // namespace trivet::core::tridiag
