#include "io/read.hpp"

#include <utility>
#include <variant>

#include "io/entries.hpp"
#include "io/matrix_market.hpp"
#include "io/memory.hpp"
#include "io/npy.hpp"
#include "io/npz.hpp"
#include "io/table.hpp"
#include "io/text_reader.hpp"

namespace trivet::io {
namespace {

host_tridiagonal parse_dat(text_reader& in) {
    if (is_comment(in.rest())) in.next_record();
    const std::int64_t n = in.integer("the order, with which a file without a Matrix Market banner starts,");
    if (n < 0) in.fail("the order is {}; it cannot be negative", n);
    in.end_record("the order of a file without a Matrix Market banner");
    require_memory(4.0 * sizeof(double) * n, fmt::format("{}: a tridiagonal matrix of order {}", in.place(), n));
    host_tridiagonal t;
    for (std::int64_t i = 1; i <= n; ++i) {
        if (!in.next_record()) in.fail("the file ends after {} of its {} rows", i - 1, n);
        if (const std::int64_t row = in.integer("the row"); row != i)
            in.fail("the row is {}, but {} comes next; each line is 'i d_i e_i', in order from 1", row, i);
        t.diagonal.push_back(in.real("the diagonal entry"));
        if (i < n)
            t.off_diagonal.push_back(in.real("the off-diagonal entry"));
        else if (!in.rest().empty() && !is_comment(in.rest()))
            in.word("the last off-diagonal entry, which means nothing,");
        in.end_record("the off-diagonal entry");
    }
    if (in.next_record()) in.fail("there are more rows than the order, {}", n);
    return t;
}

host_csr as_sparse(const host_tridiagonal& t) {
    host_csr a{t.order(), t.order()};
    const auto add = [&](std::int64_t col, double value) {
        if (value == 0) return;
        a.indices.push_back(col);
        a.real.push_back(value);
    };
    for (std::int64_t i = 0; i < a.rows; ++i) {
        if (i > 0) add(i - 1, t.off_diagonal[i - 1]);
        add(i, t.diagonal[i]);
        if (i + 1 < a.rows) add(i + 1, t.off_diagonal[i]);
        a.offsets.push_back(a.nnz());
    }
    return a;
}

/// The nonzero elements.
host_csr as_sparse(const host_dense& dense, std::string_view name) {
    std::int64_t count = 0;
    for (std::int64_t k = 0; k < dense.size(); ++k) count += dense.value(k) != 0.0;
    require_memory_for_entries(dense.rows, dense.cols, static_cast<double>(count), name);
    std::vector<entry> entries;
    entries.reserve(count);
    for (std::int64_t k = 0; k < dense.size(); ++k)
        if (dense.value(k) != 0.0) entries.push_back({k % dense.rows, k / dense.rows, dense.value(k)});
    return compress(entries,
                    {.rows = dense.rows, .cols = dense.cols, .is_complex = dense.is_complex, .from_array = true}, name);
}

/// What a file holds, in the form that is nearest to the file's.
using contents = std::variant<host_csr, host_dense, host_tridiagonal>;

/// `without_banner` reads text that is not Matrix Market. Its meaning depends on what the file is for.
contents read_file(const std::filesystem::path& path, contents (*without_banner)(text_reader&)) {
    byte_source source(path);
    if (source.starts_with(npy_signature))
        return npy_reader([&](char* bytes, std::size_t size) { return source.read(bytes, size); }, source.name())
            .dense();
    if (source.starts_with(npz_signature))
        return std::visit([](auto&& a) { return contents(std::forward<decltype(a)>(a)); }, parse_npz(source));
    text_reader in(std::move(source));
    if (!in.next_line()) in.fail("the file is empty");
    return at_banner(in) ? parse_matrix_market(in) : without_banner(in);
}

}  // namespace

host_csr read_sparse(const std::filesystem::path& path) {
    // A table is not taken here: lines of "row, column, value" would pass for a dense matrix of three columns.
    contents found = read_file(path, [](text_reader& in) -> contents {
        const std::size_t after_digits = in.rest().find_first_not_of("0123456789");
        const bool one_number = in.rest().find_first_not_of(" \t", after_digits) == std::string_view::npos;
        return one_number ? as_sparse(parse_dat(in)) : parse_matrix_market(in);
    });
    if (const auto* dense = std::get_if<host_dense>(&found)) return as_sparse(*dense, path.string());
    return std::get<host_csr>(std::move(found));
}

host_dense read_dense(const std::filesystem::path& path) {
    contents found = read_file(path, [](text_reader& in) -> contents { return parse_table(in); });
    if (const auto* a = std::get_if<host_csr>(&found)) return dense_block(*a, path.string(), 0, 0, a->rows, a->cols);
    return std::get<host_dense>(std::move(found));
}

host_tridiagonal read_tridiagonal(const std::filesystem::path& path) {
    contents found = read_file(path, [](text_reader& in) -> contents { return parse_dat(in); });
    if (const auto* dense = std::get_if<host_dense>(&found)) found = as_sparse(*dense, path.string());
    if (const auto* a = std::get_if<host_csr>(&found)) return as_tridiagonal(*a, path.string());
    return std::get<host_tridiagonal>(std::move(found));
}

host_tridiagonal as_tridiagonal(const host_csr& a, std::string_view name) {
    const auto refuse = [&](const std::string& cause) {
        throw error(errc::invalid_input,
                    fmt::format("{}: {}; the matrix must be real, symmetric and tridiagonal", name, cause));
    };
    if (a.rows != a.cols) refuse(fmt::format("it is {} x {}", a.rows, a.cols));
    std::vector<double> below(std::max<std::int64_t>(a.rows - 1, 0));
    host_tridiagonal t{std::vector<double>(a.rows), below};
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
            const std::int64_t j = a.indices[k];
            if (a.value(k) == 0.0) continue;
            if (a.value(k).imag() != 0) refuse(fmt::format("entry ({}, {}) is complex", i + 1, j + 1));
            if (std::abs(i - j) > 1) refuse(fmt::format("entry ({}, {}) is off the three diagonals", i + 1, j + 1));
            (j == i ? t.diagonal[i] : j > i ? t.off_diagonal[i] : below[j]) = a.real[k];
        }
    for (std::int64_t i = 0; i < std::ssize(below); ++i)
        if (below[i] != t.off_diagonal[i])
            refuse(fmt::format("entry ({0}, {1}) is {2}, but ({1}, {0}) is {3}", i + 1, i + 2, t.off_diagonal[i],
                               below[i]));
    return t;
}

}  // namespace trivet::io
