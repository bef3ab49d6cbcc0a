#include "files.hpp"

#include <cmath>
#include <filesystem>
#include <list>
#include <span>

#include "general.hpp"
#include "io/generate.hpp"
#include "io/read.hpp"
#include "io/write.hpp"

namespace trivet::cli {
namespace {

/// A file comes before a generated problem of the same name. Where it cannot be told, the reader will say why.
bool is_file(const std::string& name) {
    std::error_code ignored;
    const auto type = std::filesystem::status(name, ignored).type();
    return type != std::filesystem::file_type::not_found && type != std::filesystem::file_type::directory;
}

using generator = std::optional<io::host_csr> (*)(std::string_view);

io::host_csr generate(const std::string& name, generator make = io::generate_sparse) {
    if (auto a = make(name)) return std::move(*a);
    refuse("{}: there is no such file, and no such generated problem; those are {}", name, io::generated_names());
}

void round_values(const settings& s, const std::string& name, std::initializer_list<std::span<double>> arrays) {
    if (!s.single) return;
    for (const std::span<double> values : arrays)
        for (double& value : values) {
            if (std::isinf(static_cast<float>(value)))
                refuse("{}: the value {} is too large for single precision; use --precision double", name, value);
            value = static_cast<float>(value);
        }
}

/// The two ways in which a text file of the right column comes out in another shape.
const char* misreading(const io::host_dense& v, std::int64_t size) {
    if (v.rows == size && v.cols == 2) return "; keep one column";
    const bool numbered_heading = v.rows == size + 1 && v.cols == 1 && v.value(0) == 0.0;
    return numbered_heading ? "; if its first 0 is a heading, as pandas writes one, remove it" : "";
}

io::host_dense as_vector(io::host_dense v, const std::string& name, std::int64_t size) {
    if (v.size() != size || (v.rows != 1 && v.cols != 1))
        refuse("{}: it is {} x {}, but the matrix needs a vector of {} elements{}", name, v.rows, v.cols, size,
               misreading(v, size));
    v.rows = size;
    v.cols = 1;
    return v;
}

io::host_csr load(const settings& s, const std::string& name, generator make, report& out) {
    io::host_csr a = is_file(name) ? io::read_sparse(name, s.symmetry) : generate(name, make);
    round_values(s, name, {a.real, a.imag});
    const char* field = a.is_complex ? "complex" : "real";
    out.line("matrix", fmt::format("{}: {} x {}, {} entries, {}", name, a.rows, a.cols, a.nnz(), field));
    out.field("matrix", name);
    out.field("rows", a.rows);
    out.field("cols", a.cols);
    out.field("nnz", a.nnz());
    out.field("field", field);
    return a;
}

}  // namespace

void matrix_argument(options& o, std::string& name) {
    o.input("A", "MATRIX", name, "A file, or a generated problem", options::need::required);
}

io::host_csr load_matrix(const settings& s, const std::string& name, report& out) {
    return load(s, name, io::generate_sparse, out);
}

io::host_csr load_equations(const settings& s, const std::string& name, report& out) {
    return load(s, name, io::generate_system, out);
}

io::host_csr load_system(const settings& s, const std::string& name, report& out) {
    io::host_csr a = load_equations(s, name, out);
    if (a.rows != a.cols) refuse("{}: it is {} x {}, but must be square", name, a.rows, a.cols);
    return a;
}

io::host_tridiagonal load_tridiagonal(const settings& s, const std::string& name, report& out) {
    io::host_tridiagonal t =
        is_file(name) ? io::read_tridiagonal(name, s.symmetry) : io::as_tridiagonal(generate(name), name);
    round_values(s, name, {t.diagonal, t.off_diagonal});
    out.line("matrix", fmt::format("{}: symmetric tridiagonal, of order {}", name, t.order()));
    out.field("matrix", name);
    out.field("rows", t.order());
    return t;
}

io::host_dense load_array(const settings& s, const std::string& name, std::int64_t length) {
    io::host_dense a = io::read_dense(name, length);
    round_values(s, name, {a.real, a.imag});
    return a;
}

io::host_dense load_vector(const settings& s, const std::string& name, std::int64_t size) {
    if (name.empty()) return {size, 1, std::vector<double>(size, 1.0)};
    return as_vector(load_array(s, name, size), name, size);
}

io::host_dense load_columns(const settings& s, const std::string& name, std::int64_t size) {
    if (name.empty()) return load_vector(s, name, size);
    io::host_dense b = load_array(s, name, size);
    return b.rows == size && b.cols > 1 ? b : as_vector(std::move(b), name, size);
}

index_range within(const std::optional<index_range>& range, std::int64_t size, std::string_view option,
                   std::string_view things) {
    if (range && range->first + range->count > size)
        refuse("{} ends at {}, but the matrix has {} {}", option, range->first + range->count, size, things);
    return range.value_or(index_range{0, size});
}

io::host_dense load_coordinates(const settings& s, const std::string& name, std::int64_t unknowns) {
    io::host_dense xyz = load_array(s, name);
    if (xyz.is_complex || xyz.size() == 0 || xyz.cols > 3 || unknowns % xyz.rows != 0)
        refuse(
            "{}: it is {} x {}{}, but coordinates are real, in 1 to 3 columns, with one row for each node of the {} "
            "unknowns",
            name, xyz.rows, xyz.cols, xyz.is_complex ? " and complex" : "", unknowns);
    return xyz;
}

void save(std::initializer_list<output> outputs, report& out) {
    std::list<io::staged_file> files;
    for (const output& o : outputs)
        if (!o.name.empty()) io::write_array(files.emplace_back(o.name), o.array, o.shape);
    for (io::staged_file& file : files) {
        file.commit();
        out.line("wrote", file.destination().string());
    }
}

void save_text(const std::string& name, std::string_view text, report& out) {
    io::staged_file file(name);
    io::write_text(file, text);
    file.commit();
    out.line("wrote", name);
}

}  // namespace trivet::cli
