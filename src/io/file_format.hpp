// What the name of a file that is to be written says of its contents.
#pragma once

#include <filesystem>

namespace trivet::io {

enum class packing { none, gzip, bzip2 };

/// `unspecified` is a name such as x, x.out or x.txt. `foreign` is a well-known format that trivet does not write.
enum class file_format { unspecified, matrix_market, npy, npz, csv, tsv, svg, foreign };

/// By the last extension, in any letter case.
packing packing_of(const std::filesystem::path& name);
/// By the extension before that of the packing.
file_format format_of(const std::filesystem::path& name);

}  // namespace trivet::io
