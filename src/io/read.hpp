// Readers of matrix files, gzipped or not. They throw errc::io if a file cannot be read, errc::invalid_input with the
// line and the cause if it is broken, and errc::too_large if its header promises more than memory can hold.
#pragma once

#include <filesystem>
#include <string_view>

#include "io/host_dense.hpp"
#include "io/host_matrix.hpp"

namespace trivet::io {

/// A Matrix Market matrix or vector of any form, field and symmetry. The other triangle is filled in, duplicates are
/// summed, pattern entries are 1, and stored zeros are kept. A tridiagonal .dat file gives its nonzero entries.
host_csr read_sparse(const std::filesystem::path& path);

/// A Matrix Market file, with zeros where nothing is stored. A vector is one column.
host_dense read_dense(const std::filesystem::path& path);

/// A Matrix Market file of a real symmetric tridiagonal matrix, or the .dat form of STCollection: a line with the order
/// n, then n lines "i d_i e_i". The contents tell which, not the name.
host_tridiagonal read_tridiagonal(const std::filesystem::path& path);

/// The diagonals of `a`. `name` stands for it in an error.
/// @throws error with the entry that keeps it from being real, symmetric and tridiagonal.
host_tridiagonal as_tridiagonal(const host_csr& a, std::string_view name);

}  // namespace trivet::io
