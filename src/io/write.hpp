// Writers of results. Each fills a staged file, which its caller commits.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/host_dense.hpp"
#include "io/staged_file.hpp"

namespace trivet::io {

enum class packing { none, gzip, bzip2 };

/// `unspecified` is a name such as x, x.out or x.txt. `foreign` is a well-known format that trivet does not write.
enum class file_format { unspecified, matrix_market, npy, npz, csv, tsv, svg, foreign };

/// By the last extension, in any letter case.
packing packing_of(const std::filesystem::path& name);
/// By the extension before that of the packing.
file_format format_of(const std::filesystem::path& name);

/// A .npy file tells a vector from a matrix of one column.
enum class array_shape { vector, matrix };

/// As the name says: .npy, .csv, .tsv, and otherwise a Matrix Market array; packed if it ends in .gz or .bz2. Text has
/// the fewest digits that read back as the same doubles.
void write_array(const staged_file& file, const host_dense& a, array_shape shape = array_shape::matrix);

/// A Matrix Market file of the entries, row by row, packed likewise.
void write_coordinates(const staged_file& file, const host_csr& a);

void write_text(const staged_file& file, std::string_view text);

/// Borrows an array, with NumPy's name for its type.
struct numpy_array {
    template <class T>
    numpy_array(const std::vector<T>& elements)
        : bytes(std::as_bytes(std::span(elements))), size(std::ssize(elements)) {
        const char kind = std::is_integral_v<T> ? 'i' : std::is_floating_point_v<T> ? 'f' : 'c';
        type = std::string{'<', kind} + std::to_string(sizeof(T));
    }

    std::span<const std::byte> bytes;
    std::int64_t size;
    std::string type;
};

/// A compressed matrix as SciPy holds it, with base 0.
struct scipy_sparse {
    /// "csr", "csc" or "bsr".
    std::string_view format;
    /// For "bsr", multiples of `block`.
    std::int64_t rows, cols;
    numpy_array offsets, indices, values;
    /// For "bsr", the side of its square, row-major blocks.
    std::int64_t block = 1;
};

/// An archive for scipy.sparse.load_npz.
void write_npz(const staged_file& file, const scipy_sparse& a);

}  // namespace trivet::io
