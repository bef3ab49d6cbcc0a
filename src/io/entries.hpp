// Entries in any order, from which the readers make CSR.
#pragma once

#include <complex>
#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "io/host_dense.hpp"

namespace trivet::io {

struct entry {
    std::int64_t row, col;
    std::complex<double> value;
};

enum class field { real, complex, pattern, integer, unsigned_integer };
/// What the entries say of their mirror images. Text with no banner leaves that `unstated`.
enum class symmetry { unstated, general, symmetric, skew, hermitian };

struct entry_list {
    std::int64_t rows = 0, cols = 0;
    field values = field::real;
    bool is_array = false;
    symmetry mirror = symmetry::general;
    std::vector<entry> entries = {};
    /// If they were asked for, the exact values of an integer field. An unsigned one is its bits.
    std::vector<std::int64_t> whole = {};
};

/// What a file holds, in the form that is nearest to the file's.
using contents = std::variant<host_csr, host_dense, entry_list>;

/// @throws error with errc::too_large, and `place` in front, if `count` entries could not be held and compressed.
void require_memory_for_entries(const entry_list& shape, double count, std::string_view place);

/// Appends what `list.mirror` implies.
void add_mirror_images(entry_list& list);

/// Duplicates are summed in their order.
host_csr compress(const entry_list& list, std::string_view file);

}  // namespace trivet::io
