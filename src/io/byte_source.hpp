#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace trivet::io {

/// The bytes of a file or a pipe, read once, and unpacked if they are gzip or bzip2 data.
/// Failures are errc::io, or errc::invalid_input for packed data that is damaged.
class byte_source {
public:
    explicit byte_source(const std::filesystem::path& path);
    byte_source(byte_source&&) noexcept;
    ~byte_source();

    /// Returns how many bytes it read, which is less than `size` only at the end.
    std::size_t read(char* bytes, std::size_t size);
    /// Whether the bytes that are not yet read start with `signature`.
    bool starts_with(std::string_view signature);
    /// Whether the same bytes can be had by opening the name again.
    bool is_plain_file() const;
    const std::string& name() const;

private:
    class unpacker;
    std::unique_ptr<unpacker> unpacker_;
    std::string ahead_;
};

}  // namespace trivet::io
