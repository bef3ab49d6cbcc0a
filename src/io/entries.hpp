// Entries in any order, from which the readers make CSR.
#pragma once

#include <complex>
#include <cstdint>
#include <string_view>
#include <vector>

#include "io/host_matrix.hpp"

namespace trivet::io {

struct entry {
    std::int64_t row, col;
    std::complex<double> value;
};

/// @throws error with errc::too_large, and `place` in front, if so many entries could not be held and compressed.
void require_memory_for_entries(std::int64_t rows, std::int64_t cols, double count, std::string_view place);

/// Fills `empty`, which has only its shape and its field. Duplicates are summed in their order.
host_csr compress(const std::vector<entry>& entries, host_csr empty, std::string_view file);

}  // namespace trivet::io
