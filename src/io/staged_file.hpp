#pragma once

#include <filesystem>
#include <string_view>

namespace trivet::io {

/// A file that is written under a temporary name and takes its own only when whole, so that a failed run leaves an
/// older one as it was. A link keeps its place, and the file that it names is replaced. A pipe or a device gets a copy.
/// All failures are errc::io.
class staged_file {
public:
    /// Makes the temporary file, empty.
    explicit staged_file(std::filesystem::path destination);
    staged_file(const staged_file&) = delete;
    staged_file& operator=(const staged_file&) = delete;
    /// Removes the temporary file.
    ~staged_file();

    const std::filesystem::path& destination() const { return destination_; }
    /// The destination with its links resolved; empty for a pipe or a device.
    const std::filesystem::path& replaced() const { return replaced_; }
    /// Where to write.
    const std::filesystem::path& temporary() const { return temporary_; }
    void commit();
    /// Throws "cannot write DESTINATION: cause".
    [[noreturn]] void fail(std::string_view cause) const;

private:
    std::filesystem::path destination_, temporary_, replaced_;
};

}  // namespace trivet::io
