// Matrix files, as CSR or entry by entry.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string_view.h>

#include "io/read.hpp"
#include "matrix.hpp"

namespace trivet::python {
namespace {

using std::int64_t;

/// The matrix, whether it is complex, whether its indices have 64 bits, and whether the file is in array form.
std::tuple<matrix, bool, bool, bool> read(const std::filesystem::path& path, std::string_view symmetry) {
    const io::host_csr a = io::read_sparse(path, symmetry);
    const context ctx = context::cpu();
    const bool wide = !io::fits<std::int32_t>(a);
    const auto as = [&]<class T>(T) {
        return wide ? owning(ctx, io::upload<T, int64_t>(ctx, a)) : owning(ctx, io::upload<T>(ctx, a));
    };
    return {a.is_complex ? as(std::complex<double>()) : as(0.0), a.is_complex, wide, a.from_array};
}

/// NumPy's name for the type of the values.
const char* type_of(const io::entry_list& file) {
    switch (file.values) {
        case io::field::complex:
            return "complex128";
        case io::field::integer:
            return "int64";
        case io::field::unsigned_integer:
            return "uint64";
        default:
            return "float64";
    }
}

template <class T, class Element>
void fill(const output& array, std::size_t count, Element element) {
    const vector_view<T> out = staged<T>(context::cpu(), array).vector();
    expect(array.size() == count, "an output has the wrong size");
    for (int64_t k = 0; k < out.size; ++k) out[k] = static_cast<T>(element(k));
}

void copy_entries(const io::entry_list& file, const output& rows, const output& columns, const output& values) {
    const auto& entries = file.entries;
    with_one_of<std::int32_t, int64_t>(rows.dtype(), [&]<class I>() {
        fill<I>(rows, entries.size(), [&](int64_t k) { return entries[k].row; });
        fill<I>(columns, entries.size(), [&](int64_t k) { return entries[k].col; });
    });
    with_one_of<double, std::complex<double>, int64_t, std::uint64_t>(values.dtype(), [&]<class T>() {
        if constexpr (std::is_integral_v<T>)
            fill<T>(values, file.whole.size(), [&](int64_t k) { return file.whole[k]; });
        else
            fill<T>(values, entries.size(), [&](int64_t k) { return io::narrow<T>(entries[k].value); });
    });
}

}  // namespace

void bind_files(nb::module_& m) {
    m.def("read", read, without_gil());
    nb::class_<io::entry_list>(m, "Entries")
        .def_static("read", io::read_entries, without_gil())
        .def_prop_ro("sizes", [](const io::entry_list& f) { return std::tuple(f.rows, f.cols, f.entries.size()); })
        .def_prop_ro("type", type_of)
        .def_ro("is_array", &io::entry_list::is_array)
        .def("copy", copy_entries, without_gil());
}

}  // namespace trivet::python
