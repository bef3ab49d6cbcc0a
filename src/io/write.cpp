#include "io/write.hpp"

#include <fmt/core.h>
#include <zip.h>
#include <zlib.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <iterator>
#include <memory>
#include <tuple>
#include <utility>

namespace trivet::io {
namespace {

static_assert(std::endian::native == std::endian::little, "the types of .npy files are written as little-endian");

/// Version 1.0 of numpy.lib.format. `shape` is the inside of a Python tuple.
std::string npy(std::string_view type, std::string_view shape, std::span<const std::byte> data) {
    // A fixed 128 bytes hold any of our headers, and keep the data aligned to 64 as the format asks.
    constexpr std::string_view start{"\x93NUMPY\x01\x00\x76\x00", 10};
    const auto dictionary = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", type, shape);
    std::string file = fmt::format("{}{:<117}\n", start, dictionary);
    return std::move(file.append(reinterpret_cast<const char*>(data.data()), data.size()));
}

std::string npy(const numpy_array& a) { return npy(a.type, fmt::format("{},", a.size), a.bytes); }

}  // namespace

void write_array(const staged_file& file, const host_dense& a) {
    const char* mode = file.destination().extension() == ".gz" ? "wb" : "wbT";
    std::unique_ptr<gzFile_s, int (*)(gzFile)> out(gzopen(file.temporary().c_str(), mode), gzclose);
    if (!out) file.fail(std::strerror(errno));
    std::string text = fmt::format("%%MatrixMarket matrix array {} general\n{} {}\n", a.is_complex ? "complex" : "real",
                                   a.rows, a.cols);
    const auto flush = [&] {
        if (gzwrite(out.get(), text.data(), text.size()) != std::ssize(text)) file.fail(std::strerror(errno));
        text.clear();
    };
    for (std::int64_t k = 0; k < a.size(); ++k) {
        if (text.size() > 1 << 16) flush();
        if (a.is_complex)
            fmt::format_to(std::back_inserter(text), "{} {}\n", a.real[k], a.imag[k]);
        else
            fmt::format_to(std::back_inserter(text), "{}\n", a.real[k]);
    }
    flush();
    if (gzclose(out.release()) != Z_OK) file.fail(std::strerror(errno));
}

void write_npz(const staged_file& file, const scipy_sparse& a) {
    const std::string blocks = fmt::format("{0}, {1}, {1}", a.indices.size, a.block);
    const std::pair<const char*, std::string> members[] = {
        {"format.npy", npy("|S3", "", std::as_bytes(std::span(a.format)))},
        {"shape.npy", npy(std::vector{a.rows, a.cols})},
        {"indptr.npy", npy(a.offsets)},
        {"indices.npy", npy(a.indices)},
        {"data.npy", a.format == "bsr" ? npy(a.values.type, blocks, a.values.bytes) : npy(a.values)},
    };
    std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open(file.temporary().c_str(), ZIP_TRUNCATE, nullptr),
                                                     zip_discard);
    if (!archive) file.fail(std::strerror(errno));
    for (const auto& [name, contents] : members) {
        zip_source_t* source = zip_source_buffer(archive.get(), contents.data(), contents.size(), 0);
        const zip_int64_t index = zip_file_add(archive.get(), name, source, 0);
        if (index < 0) zip_source_free(source);
        // Deflating the digits of real numbers saves little, and takes far longer than any conversion.
        if (index < 0 || zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) != 0)
            file.fail(zip_strerror(archive.get()));
    }
    if (zip_close(archive.get()) != 0) file.fail(zip_strerror(archive.get()));
    std::ignore = archive.release();  // closing freed it
}

}  // namespace trivet::io
