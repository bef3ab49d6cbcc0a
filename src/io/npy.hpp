// NumPy's file of one array, as numpy.lib.format describes it, in versions 1 to 3, and archives of such files.
#pragma once

#include "io/byte_source.hpp"
#include "io/entries.hpp"

namespace trivet::io {

inline constexpr std::string_view npy_signature = "\x93NUMPY", npz_signature = "PK\x03\x04";

/// Finite numbers of any type, integers, or one ASCII string.
enum class npy_use { numbers, integers, text };

/// The elements are in the order of the file, in the members that their use names.
struct npy_array {
    std::vector<std::int64_t> shape;
    bool fortran_order = false, is_complex = false;
    host_array<double> real, imag;
    host_array<std::int64_t> integers;
    std::string text;

    /// The distance between neighbours along `axis`, in elements.
    std::int64_t stride(std::size_t axis) const;
};

npy_array read_npy(byte_source in, npy_use use);
/// An array of at most two dimensions. A vector is one column.
host_dense read_dense_npy(const byte_source& in);
/// What scipy.sparse.save_npz writes, in any of its formats, or numpy.savez's archive of one array.
contents read_npz(byte_source& source);

/// What precedes the elements of a little-endian array. `shape` is the inside of a Python tuple.
std::string npy_header(std::string_view type, std::string_view shape, bool fortran_order = false);

}  // namespace trivet::io
