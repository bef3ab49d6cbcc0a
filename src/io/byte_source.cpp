#include "io/byte_source.hpp"

#include <bzlib.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "io/memory.hpp"

namespace trivet::io {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 16, tar_block = 512;

[[noreturn]] void damaged(std::string_view name, std::string_view format, bool cut_short) {
    refuse(name, "the {} data is {}; fetch or pack the file again", format, cut_short ? "cut short" : "damaged");
}

/// zlib passes on what is not gzip data as it is.
byte_source gunzip(const std::string& name) {
    const std::shared_ptr<gzFile_s> file(gzopen(name.c_str(), "rb"), gzclose);
    if (!file) throw error(errc::io, fmt::format("cannot open {}: {}", name, std::strerror(errno)));
    const auto supply = [=](char* bytes, std::size_t size) -> std::size_t {
        const int count = gzread(file.get(), bytes, size);
        int status = Z_OK;
        if (count <= 0) gzerror(file.get(), &status);
        if (status == Z_ERRNO) throw error(errc::io, fmt::format("cannot read {}: {}", name, std::strerror(errno)));
        if (status != Z_OK) damaged(name, "gzip", status == Z_BUF_ERROR);
        return count;
    };
    return {name, supply, std::filesystem::is_regular_file(name) && gzdirect(file.get()) == 1};
}

/// Parallel compressors write many streams, one after the other.
byte_source bunzip2(byte_source packed) {
    const std::shared_ptr<bz_stream> state(new bz_stream{}, [](bz_stream* s) { BZ2_bzDecompressEnd(s), delete s; });
    return {packed.name, [=, chunk = std::string()](char* bytes, std::size_t size) mutable -> std::size_t {
                state->next_out = bytes;
                for (state->avail_out = size; state->avail_out == size;) {
                    if (state->avail_in == 0) state->avail_in = (chunk = packed.take(chunk_bytes)).size();
                    if (state->state == nullptr && chunk.empty()) break;
                    if (state->state == nullptr && BZ2_bzDecompressInit(&*state, 0, 0) != BZ_OK) throw std::bad_alloc();
                    state->next_in = chunk.data() + chunk.size() - state->avail_in;
                    const int status = BZ2_bzDecompress(&*state);
                    if (status == BZ_STREAM_END) BZ2_bzDecompressEnd(&*state);
                    if (status < 0 || (status == BZ_OK && chunk.empty() && state->avail_out == size))
                        damaged(packed.name, "bzip2", status == BZ_OK);
                }
                return size - state->avail_out;
            }};
}

bool is_tar(const std::string& header) { return header.size() == tar_block && header.substr(257, 5) == "ustar"; }

/// A header of POSIX's ustar has the name at byte 0, the size at 124, in octal or GNU's base 256, and the type at 156.
byte_source untar(byte_source tar, bool is_matrix) {
    std::string header, names, only;
    int files = 0;
    while (is_tar(header = tar.take(tar_block))) {
        const std::filesystem::path name = header.substr(0, std::min<std::size_t>(header.find('\0'), 100));
        std::size_t size = std::strtoull(&header[124], nullptr, 8);
        for (int k = 128; header[124] == '\x80' && k < 136; ++k) size = size << 8 | (header[k] & 255);
        const std::size_t padding = -size % tar_block;
        // macOS adds a hidden file for each one.
        const bool is_file = header[156] == '0' && !name.filename().string().starts_with('.');
        if (is_file && is_matrix && name.stem() == name.parent_path().filename())
            return {tar.name, [=](char* bytes, std::size_t most) mutable {
                        if (size == 0)  // the packing's checksum is at the very end
                            while (tar.read(bytes, most) > 0) continue;
                        most = std::min(most, size);
                        if (tar.read(bytes, most) < most) damaged(tar.name, "tar", true);
                        size -= most;
                        return most;
                    }};
        if (is_file && ++files == 1) only = tar.take(std::exchange(size, 0));
        if (is_file && names.size() < tar_block) names.append(" ") += excerpt(name.filename().string());
        for (size += padding; size > 0; size -= std::min(size, chunk_bytes))
            if (tar.take(std::min(size, chunk_bytes)).empty()) break;
    }
    if (header != std::string(tar_block, '\0')) damaged(tar.name, "tar", header.size() < tar_block);
    while (!tar.take(chunk_bytes).empty()) continue;
    if (files != 1) refuse(tar.name, "the archive holds {} files; unpack it, and give one:{}", files, names);
    return {tar.name, [at = std::size_t{0}, only = std::move(only)](char* bytes, std::size_t most) mutable {
                most = only.copy(bytes, most, at);
                at += most;
                return most;
            }};
}

}  // namespace

std::string excerpt(std::string_view text) {
    constexpr std::size_t longest = 40;
    std::string shown = "'";
    for (const char c : text.substr(0, longest))
        shown += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    return shown + (text.size() > longest ? "...'" : "'");
}

std::size_t byte_source::read(char* bytes, std::size_t size) {
    std::size_t done = ahead.copy(bytes, size);
    ahead.erase(0, done);
    for (std::size_t count = 1; count > 0 && done < size; done += count)
        count = supply(bytes + done, std::min(size - done, chunk_bytes));
    return done;
}

std::string byte_source::take(std::size_t size) {
    std::string bytes;
    for (std::size_t done = 0; done < size;) {
        if (done > 0) require_memory(2.0 * static_cast<double>(done), name + ": the archive", "unpack it");
        bytes.resize(std::min(size, done + chunk_bytes));
        done += read(bytes.data() + done, bytes.size() - done);
        if (done < bytes.size()) bytes.resize(size = done);
    }
    return bytes;
}

std::string byte_source::peek(std::size_t size) {
    const std::string start = take(size);
    return ahead.insert(0, start).substr(0, start.size());
}

byte_source open_bytes(const std::filesystem::path& path, bool is_matrix) {
    byte_source source = gunzip(path.string());
    if (source.peek(3) == "BZh") source = bunzip2(std::move(source));
    return is_tar(source.peek(tar_block)) ? untar(std::move(source), is_matrix) : source;
}

}  // namespace trivet::io
