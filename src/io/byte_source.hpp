// Bytes as they come, from a file, a pipe or an archive. Failures are errc::io, or errc::invalid_input for damaged
// data.
#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "trivet/error.hpp"

namespace trivet::io {

/// Throws errc::invalid_input with "place: message".
template <class... Arguments>
[[noreturn]] void refuse(std::string_view place, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
    throw error(errc::invalid_input,
                fmt::format("{}: {}", place, fmt::format(message, std::forward<Arguments>(arguments)...)));
}

/// The start of `text` in quotes, with all but printable ASCII escaped, for a message.
std::string excerpt(std::string_view text);

struct byte_source {
    /// Returns how many bytes it read, which is less than `size` only at the end.
    std::size_t read(char* bytes, std::size_t size);
    /// The same into a string, which grows only as the bytes come.
    std::string take(std::size_t size);
    /// The same, but the bytes stay to be read.
    std::string peek(std::size_t size);

    std::string name;
    /// Fills some of the bytes, and returns how many: zero only at the end.
    std::function<std::size_t(char*, std::size_t)> supply;
    /// Whether the same bytes can be had by opening the name again.
    bool is_plain_file = false;
    std::string ahead = {};
};

/// The contents of a file, unpacked if they are gzip or bzip2 data. Of a tar archive they are the only file, or with
/// `is_matrix` the one that is named as its folder is, which is how the SuiteSparse Matrix Collection packs a matrix.
byte_source open_bytes(const std::filesystem::path& path, bool is_matrix);

/// @throws error if the bytes are of a well-known format that trivet does not read, with a command that converts them.
void refuse_foreign(byte_source& source, bool is_matrix);

}  // namespace trivet::io
