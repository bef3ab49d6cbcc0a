#include "io/write.hpp"

#include <bzlib.h>
#include <fmt/core.h>
#include <zip.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <tuple>
#include <utility>

#include "io/npy.hpp"
#include "io/text_reader.hpp"

namespace trivet::io {
namespace {

/// Fills a staged file, and packs it as its name says. The file is whole only after `close`.
class byte_sink {
public:
    explicit byte_sink(const staged_file& file) : file_(file), packing_(packing_of(file.destination())) {
        out_.reset(gzopen(file.temporary().c_str(), packing_ == packing::gzip ? "wb" : "wbT"));
        if (!out_) file.fail(std::strerror(errno));
    }

    void write(std::string_view bytes) { print("{}", bytes); }
    template <class... Arguments>
    void print(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
        constexpr std::size_t chunk_bytes = 890'000;  // a little less than bzip2's largest block
        fmt::format_to(std::back_inserter(pending_), text, std::forward<Arguments>(arguments)...);
        if (pending_.size() >= chunk_bytes) flush();
    }
    void close() {
        flush();
        if (gzclose(out_.release()) != Z_OK) file_.fail(std::strerror(errno));
    }

private:
    void flush() {
        if (packing_ == packing::bzip2) {
            // One whole stream, of which a file may hold many. The bound is that of bzip2's manual.
            auto size = static_cast<unsigned>(pending_.size() + pending_.size() / 100 + 601);
            std::string plain = std::exchange(pending_, std::string(size, '\0'));
            if (BZ2_bzBuffToBuffCompress(pending_.data(), &size, plain.data(), plain.size(), 9, 0, 0) != BZ_OK)
                throw std::bad_alloc();
            pending_.resize(size);
        }
        if (gzwrite(out_.get(), pending_.data(), pending_.size()) != std::ssize(pending_))
            file_.fail(std::strerror(errno));
        pending_.clear();
    }

    const staged_file& file_;
    packing packing_;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> out_{nullptr, gzclose};
    std::string pending_;
};

/// `shape` is the inside of a Python tuple.
std::string npy(std::string_view type, std::string_view shape, std::span<const std::byte> data) {
    return std::move(npy_header(type, shape).append(reinterpret_cast<const char*>(data.data()), data.size()));
}

std::string npy(const numpy_array& a) { return npy(a.type, fmt::format("{},", a.size), a.bytes); }

void write_npy(byte_sink& out, const host_dense& a, array_shape shape) {
    const bool is_vector = shape == array_shape::vector;
    out.write(npy_header(a.is_complex ? "<c16" : "<f8",
                         is_vector ? fmt::format("{},", a.size()) : fmt::format("{}, {}", a.rows, a.cols), !is_vector));
    for (std::int64_t k = 0; k < a.size(); ++k) {
        const std::complex<double> value = a.value(k);
        out.write({reinterpret_cast<const char*>(&value), a.is_complex ? sizeof(value) : sizeof(double)});
    }
}

void write_table(byte_sink& out, const host_dense& a, char separator) {
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (std::int64_t j = 0; j < a.cols; ++j) {
            out.print("{}", a(i, j).real());
            if (a.is_complex) out.print("{:+}j", a(i, j).imag());
            out.print("{}", j + 1 < a.cols ? separator : '\n');
        }
}

void write_banner(byte_sink& out, std::string_view form, bool is_complex) {
    out.print("%%MatrixMarket matrix {} {} general\n", form, is_complex ? "complex" : "real");
}

/// It ends a line of a Matrix Market file.
void write_value(byte_sink& out, std::complex<double> value, bool is_complex) {
    is_complex ? out.print("{} {}\n", value.real(), value.imag()) : out.print("{}\n", value.real());
}

}  // namespace

packing packing_of(const std::filesystem::path& name) {
    const std::string extension = lower_case(name.extension().string());
    if (extension == ".gz" || extension == ".svgz") return packing::gzip;
    return extension == ".bz2" ? packing::bzip2 : packing::none;
}

file_format format_of(const std::filesystem::path& name) {
    std::string extension = lower_case(name.extension().string());
    if (extension == ".gz" || extension == ".bz2") extension = lower_case(name.stem().extension().string());
    if (extension == ".mtx" || extension == ".mm") return file_format::matrix_market;
    if (extension == ".npy") return file_format::npy;
    if (extension == ".npz") return file_format::npz;
    if (extension == ".csv") return file_format::csv;
    if (extension == ".tsv") return file_format::tsv;
    if (extension == ".svg" || extension == ".svgz") return file_format::svg;
    constexpr std::string_view foreign =
        ".7z .br .bz2 .gz .lz .lz4 .lzma .rar .tar .tbz2 .tgz .xz .z .zip .zst "
        ".arrow .bin .db .feather .fits .h5 .hb .hdf .hdf5 .jld2 .mat .nc .parquet .petsc .pickle .pkl .pt .pth .rb "
        ".rda .rdata .rds .rsa .rua .safetensors .sqlite .vtk .vtu .xdmf .zarr "
        ".doc .docx .htm .html .json .jsonl .ods .tex .toml .xls .xlsx .xml .yaml .yml "
        ".avif .bmp .emf .eps .gif .jpeg .jpg .pdf .pgf .png .ppm .ps .tif .tiff .webp ";
    const bool known = !extension.empty() && foreign.find(extension + ' ') != std::string_view::npos;
    return known ? file_format::foreign : file_format::unspecified;
}

void write_array(const staged_file& file, const host_dense& a, array_shape shape) {
    byte_sink out(file);
    const file_format format = format_of(file.destination());
    if (format == file_format::npy) {
        write_npy(out, a, shape);
    } else if (format == file_format::csv || format == file_format::tsv) {
        write_table(out, a, format == file_format::csv ? ',' : '\t');
    } else {
        write_banner(out, "array", a.is_complex);
        out.print("{} {}\n", a.rows, a.cols);
        for (std::int64_t k = 0; k < a.size(); ++k) write_value(out, a.value(k), a.is_complex);
    }
    out.close();
}

void write_coordinates(const staged_file& file, const host_csr& a) {
    byte_sink out(file);
    write_banner(out, "coordinate", a.is_complex);
    out.print("{} {} {}\n", a.rows, a.cols, a.nnz());
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
            out.print("{} {} ", i + 1, a.indices[k] + 1);
            write_value(out, a.value(k), a.is_complex);
        }
    out.close();
}

void write_text(const staged_file& file, std::string_view text) {
    byte_sink out(file);
    out.write(text);
    out.close();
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
