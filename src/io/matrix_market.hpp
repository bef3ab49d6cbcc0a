#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "io/entries.hpp"
#include "io/host_matrix.hpp"
#include "io/text_reader.hpp"

namespace trivet::io {

/// Whether the present line is a Matrix Market banner.
bool at_banner(const text_reader& in);

/// Reads from the present line, which should be the banner, to the end of the file.
host_csr parse_matrix_market(text_reader& in);

enum class market_field { real, complex, pattern, integer, unsigned_integer };

/// A Matrix Market file as it stands: its entries in their order, and then their mirror images. Duplicates, NaN,
/// infinity and the diagonal of a skew-symmetric matrix are kept. Pattern entries are 1.
struct market_entries {
    std::int64_t rows, cols;
    bool is_array;
    market_field field;
    std::vector<entry> entries = {};
    /// For the two integer fields, the entries' values, which are then zero in `entries`. An unsigned one is its bits.
    std::vector<std::int64_t> whole = {};
};

/// Its memory does not grow with the shape. It fails as the readers of read.hpp do, and with errc::too_large for an
/// integer that needs more than 64 bits.
market_entries read_market_entries(const std::filesystem::path& path);

}  // namespace trivet::io
