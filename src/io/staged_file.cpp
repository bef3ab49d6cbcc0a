#include "io/staged_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>

#include "trivet/error.hpp"

namespace trivet::io {

namespace fs = std::filesystem;

staged_file::staged_file(fs::path destination) : destination_(std::move(destination)) {
    std::error_code unknown;  // opening the file will say what is wrong
    const fs::file_status old = fs::status(destination_, unknown);
    if (fs::is_directory(old) || !destination_.has_filename()) fail("that is a folder; give the name of a file");
    if (fs::exists(old) && access(destination_.c_str(), W_OK) != 0) fail(std::strerror(errno));
    const bool is_stream = fs::is_other(old) || fs::equivalent(destination_, "/dev/stdout", unknown);
    if (!is_stream) replaced_ = fs::weakly_canonical(fs::absolute(destination_));

    const fs::path folder = is_stream ? fs::temp_directory_path() : replaced_.parent_path();
    temporary_ = folder / fmt::format(".trivet-{}-{:08x}", getpid(), std::random_device()());
    const int file = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL, fs::exists(old) ? 0600 : 0666);
    if (file < 0) fail(std::strerror(errno));
    close(file);
}

staged_file::~staged_file() { unlink(temporary_.c_str()); }

void staged_file::commit() {
    if (replaced_.empty()) {
        std::ofstream stream(destination_, std::ios::binary | std::ios::app);
        if (!(stream << std::ifstream(temporary_, std::ios::binary).rdbuf() << std::flush)) fail(std::strerror(errno));
        return;
    }
    // Without this, a power cut could leave the new name on data that never reached the disk.
    const int file = open(temporary_.c_str(), O_WRONLY);
    const int status = file < 0 || fsync(file) != 0 ? errno : 0;
    if (file >= 0) close(file);
    if (status != 0) fail(std::strerror(status));
    if (fs::exists(replaced_)) fs::permissions(temporary_, fs::status(replaced_).permissions());
    if (std::rename(temporary_.c_str(), replaced_.c_str()) != 0) fail(std::strerror(errno));
}

void staged_file::fail(std::string_view cause) const {
    throw error(errc::io, fmt::format("cannot write {}: {}", destination_.string(), cause));
}

}  // namespace trivet::io
