#include "io/file_format.hpp"

#include <string>
#include <string_view>

#include "io/text_reader.hpp"

namespace trivet::io {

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

}  // namespace trivet::io
