// Readers of matrix files: Matrix Market, NumPy's .npy and SciPy's .npz, packed by gzip or bzip2 or not. The contents
// tell the format, not the name. They throw errc::io if a file cannot be read, errc::invalid_input with the place and
// the cause if it is broken, and errc::too_large if its header promises more than memory can hold.
#pragma once

#include <filesystem>
#include <string_view>

#include "io/host_dense.hpp"
#include "io/host_matrix.hpp"

namespace trivet::io {

/// A matrix or a vector of any form, field and symmetry. The other triangle is filled in, duplicates are summed,
/// pattern entries are 1, and stored zeros are kept. NumPy's dense arrays, SciPy's DIA and a tridiagonal .dat file give
/// their nonzero entries.
host_csr read_sparse(const std::filesystem::path& path);

/// With zeros where nothing is stored. A vector is one column. It also takes a plain or CSV table: see table.hpp.
host_dense read_dense(const std::filesystem::path& path);

/// A real symmetric tridiagonal matrix, or the .dat form of STCollection: a line with the order
/// n, then n lines "i d_i e_i".
host_tridiagonal read_tridiagonal(const std::filesystem::path& path);

/// The diagonals of `a`. `name` stands for it in an error.
/// @throws error with the entry that keeps it from being real, symmetric and tridiagonal.
host_tridiagonal as_tridiagonal(const host_csr& a, std::string_view name);

}  // namespace trivet::io
