#include "io/byte_source.hpp"

#include <bzlib.h>
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>

#include "trivet/error.hpp"

namespace trivet::io {

class byte_source::unpacker {
public:
    explicit unpacker(const std::filesystem::path& path) : name(path.string()) {
        file_.reset(gzopen(path.c_str(), "rb"));
        if (!file_) throw error(errc::io, fmt::format("cannot open {}: {}", name, std::strerror(errno)));
        refill();
        is_bzip2_ = pending_.starts_with("BZh");
    }
    unpacker(const unpacker&) = delete;
    unpacker& operator=(const unpacker&) = delete;
    ~unpacker() { BZ2_bzDecompressEnd(&bzip2_); }

    /// Zero at the end.
    std::size_t read_some(char* bytes, std::size_t size) {
        if (is_bzip2_) return read_bzip2(bytes, std::min(size, chunk_bytes));
        if (pending_.empty()) refill();
        const std::size_t count = pending_.copy(bytes, size);
        pending_.remove_prefix(count);
        return count;
    }

    bool is_packed() const { return is_bzip2_ || gzdirect(file_.get()) == 0; }

    const std::string name;

private:
    static constexpr std::size_t chunk_bytes = std::size_t{1} << 16;

    [[noreturn]] void fail(std::string_view format, bool cut_short) const {
        throw error(errc::invalid_input, fmt::format("{}: the {} data is {}; fetch or compress the file again", name,
                                                     format, cut_short ? "cut short" : "damaged"));
    }

    /// zlib passes on what is not gzip data as it is.
    void refill() {
        const int count = gzread(file_.get(), chunk_.data(), chunk_bytes);
        int status = Z_OK;
        if (count <= 0) gzerror(file_.get(), &status);
        if (status == Z_ERRNO) throw error(errc::io, fmt::format("cannot read {}: {}", name, std::strerror(errno)));
        if (status != Z_OK) fail("gzip", status == Z_BUF_ERROR);
        pending_ = std::string_view(chunk_).substr(0, count);
    }

    /// Parallel compressors write many streams, one after the other.
    std::size_t read_bzip2(char* bytes, std::size_t size) {
        for (;;) {
            if (pending_.empty()) refill();
            const bool at_end = pending_.empty();
            if (bzip2_.state == nullptr) {
                if (at_end) return 0;
                if (BZ2_bzDecompressInit(&bzip2_, 0, 0) != BZ_OK) throw std::bad_alloc();
            }
            bzip2_.next_in = const_cast<char*>(pending_.data());
            bzip2_.avail_in = pending_.size();
            bzip2_.next_out = bytes;
            bzip2_.avail_out = size;
            const int status = BZ2_bzDecompress(&bzip2_);
            pending_.remove_prefix(pending_.size() - bzip2_.avail_in);
            if (status == BZ_STREAM_END)
                BZ2_bzDecompressEnd(&bzip2_);
            else if (status != BZ_OK)
                fail("bzip2", false);
            if (bzip2_.avail_out < size) return size - bzip2_.avail_out;
            if (at_end && status == BZ_OK) fail("bzip2", true);
        }
    }

    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_{nullptr, gzclose};
    std::string chunk_ = std::string(chunk_bytes, '\0');
    std::string_view pending_;
    bool is_bzip2_ = false;
    bz_stream bzip2_{};
};

byte_source::byte_source(const std::filesystem::path& path) : unpacker_(std::make_unique<unpacker>(path)) {}
byte_source::byte_source(byte_source&&) noexcept = default;
byte_source::~byte_source() = default;

std::size_t byte_source::read(char* bytes, std::size_t size) {
    std::size_t done = ahead_.copy(bytes, size);
    ahead_.erase(0, done);
    while (done < size) {
        const std::size_t count = unpacker_->read_some(bytes + done, size - done);
        if (count == 0) break;
        done += count;
    }
    return done;
}

bool byte_source::starts_with(std::string_view signature) {
    std::string start(signature.size(), '\0');
    start.resize(read(start.data(), start.size()));
    ahead_.insert(0, start);
    return start == signature;
}

bool byte_source::is_plain_file() const { return !unpacker_->is_packed() && std::filesystem::is_regular_file(name()); }

const std::string& byte_source::name() const { return unpacker_->name; }

}  // namespace trivet::io
