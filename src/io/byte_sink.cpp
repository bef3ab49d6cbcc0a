#include "io/byte_sink.hpp"

#include <bzlib.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <new>

#include "io/file_format.hpp"

namespace trivet::io {
namespace {

/// One whole stream. A bzip2 file may hold many, and its blocks are independent in any case.
std::string as_bzip2(std::string& bytes) {
    // The bound of bzip2's manual.
    auto size = static_cast<unsigned>(bytes.size() + bytes.size() / 100 + 601);
    std::string packed(size, '\0');
    if (BZ2_bzBuffToBuffCompress(packed.data(), &size, bytes.data(), bytes.size(), 9, 0, 0) != BZ_OK)
        throw std::bad_alloc();
    packed.resize(size);
    return packed;
}

}  // namespace

byte_sink::byte_sink(const staged_file& file)
    : file_(file),
      out_(gzopen(file.temporary().c_str(), packing_of(file.destination()) == packing::gzip ? "wb" : "wbT"), gzclose) {
    if (!out_) file.fail(std::strerror(errno));
}

void byte_sink::write(std::string_view bytes) {
    for (std::size_t done = 0; done < bytes.size(); done += chunk_bytes) {
        pending_ += bytes.substr(done, chunk_bytes);
        if (pending_.size() >= chunk_bytes) flush();
    }
}

void byte_sink::flush() {
    if (packing_of(file_.destination()) == packing::bzip2) pending_ = as_bzip2(pending_);
    if (gzwrite(out_.get(), pending_.data(), pending_.size()) != std::ssize(pending_)) file_.fail(std::strerror(errno));
    pending_.clear();
}

void byte_sink::close() {
    flush();
    if (gzclose(out_.release()) != Z_OK) file_.fail(std::strerror(errno));
}

}  // namespace trivet::io
