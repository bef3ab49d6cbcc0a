// Readers of matrix files, in the formats that docs/cli.md lists. The contents tell the format, not the name. They
// throw errc::io if a file cannot be read, errc::invalid_input with the place and the cause if it is broken or
// ambiguous, and errc::too_large if its header promises more than memory can hold.
#pragma once

#include <filesystem>
#include <string_view>

#include "io/entries.hpp"
#include "io/host_dense.hpp"

namespace trivet::io {

/// A matrix or a vector of any form, field and symmetry. The other triangle is filled in, duplicates are summed,
/// pattern entries are 1, and stored zeros are kept. NumPy's dense arrays, SciPy's DIA and a tridiagonal .dat file give
/// their nonzero entries. `symmetry` is empty, or the word of a Matrix Market banner that says what a lone triangle is.
host_csr read_sparse(const std::filesystem::path& path, std::string_view symmetry = "");

/// The same as the file has it: the entries in their order, and then their mirror images. Of Matrix Market, NaN,
/// infinity and the diagonal of a skew-symmetric matrix are kept, integers are exact, and memory does not grow with the
/// shape.
entry_list read_entries(const std::filesystem::path& path, std::string_view symmetry = "");

/// With zeros where nothing is stored. A vector is one column. It also takes a table: see table.hpp for `length`.
host_dense read_dense(const std::filesystem::path& path, std::int64_t length = 0);

host_tridiagonal read_tridiagonal(const std::filesystem::path& path, std::string_view symmetry = "");

/// The diagonals of `a`. `name` stands for it in an error.
/// @throws error with the entry that keeps it from being real, symmetric and tridiagonal.
host_tridiagonal as_tridiagonal(const host_csr& a, std::string_view name);

}  // namespace trivet::io
