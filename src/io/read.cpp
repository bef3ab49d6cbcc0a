#include "io/read.hpp"

#include <algorithm>
#include <utility>

#include "io/matrix_market.hpp"
#include "io/npy.hpp"
#include "io/table.hpp"

namespace trivet::io {
namespace {

/// The nonzero entries of STCollection's form: a line with the order n, then n lines "i d_i e_i".
entry_list parse_tridiagonal(text_reader& in) {
    const std::int64_t n = in.integer("the order, with which a file without a Matrix Market banner starts,");
    if (n < 0) in.fail("the order is {}; it cannot be negative", n);
    entry_list a{.rows = n, .cols = n, .mirror = symmetry::symmetric};
    require_memory_for_entries(a, 3.0 * n, in.place());
    for (std::int64_t i = 0; i < n; ++i) {
        if (!in.next_record()) in.fail("the file ends after {} of its {} rows", i, n);
        if (const std::int64_t row = in.integer("the row"); row != i + 1)
            in.fail("the row is {}, but {} comes next; each line is 'i d_i e_i', in order from 1", row, i + 1);
        a.entries.push_back({i, i, in.real("the diagonal entry")});
        if (i + 1 < n) a.entries.push_back({i + 1, i, in.real("the off-diagonal entry")});
        if (i + 1 == n && !in.rest().empty() && !is_comment(in.rest())) in.word("the last entry, which means nothing,");
        in.end_record("the off-diagonal entry");
    }
    if (in.next_record()) in.fail("there are more rows than the order, {}", n);
    std::erase_if(a.entries, [](const entry& e) { return e.value == 0.0; });
    add_mirror_images(a);
    return a;
}

/// Text without a banner is a table, unless it is a matrix.
contents read_file(const std::filesystem::path& path, bool is_matrix, bool exact, std::int64_t length = 0) {
    byte_source source = open_bytes(path, is_matrix);
    if (source.peek(npy_signature.size()) == npy_signature) return read_dense_npy(source);
    if (source.peek(npz_signature.size()) == npz_signature) return read_npz(source);
    refuse_foreign(source, is_matrix);
    text_reader in(std::move(source));
    if (!in.next_record()) in.fail("the file is empty, or holds only comments");
    if (in.at_banner()) return parse_matrix_market(in, exact);
    if (!is_matrix) return parse_table(in, length);
    const std::string_view line = in.rest().substr(0, in.rest().find_first_of("%#"));
    const bool one_number = parse_real(line.substr(0, line.find_last_not_of(" \t") + 1)).has_value();
    return one_number ? parse_tridiagonal(in) : parse_triplets(in);
}

/// Of a dense array, the nonzero elements.
entry_list entries_of(contents found, std::string_view name) {
    const auto list = [&](const auto& a, bool is_array, std::int64_t count) {
        entry_list empty{a.rows, a.cols, a.is_complex ? field::complex : field::real, is_array};
        require_memory_for_entries(empty, static_cast<double>(count), name);
        empty.entries.reserve(count);
        return empty;
    };
    entry_list all;
    if (const auto* a = std::get_if<host_dense>(&found)) {
        all = list(*a, true, a->size() - std::ranges::count(a->real, 0.0));
        for (std::int64_t k = 0; k < a->size(); ++k)
            if (a->value(k) != 0.0) all.entries.push_back({k % a->rows, k / a->rows, a->value(k)});
    } else if (const auto* b = std::get_if<host_csr>(&found)) {
        all = list(*b, false, b->nnz());
        for (std::int64_t i = 0; i < b->rows; ++i)
            for (auto k = b->offsets[i]; k < b->offsets[i + 1]; ++k)
                all.entries.push_back({i, b->indices[k], b->value(k)});
    } else {
        all = std::get<entry_list>(std::move(found));
    }
    return all;
}

/// Gives a lone triangle the meaning that the user named. A file with a symmetry of its own keeps that.
entry_list completed(entry_list a, std::string_view named, std::string_view file) {
    const symmetry meant = named.empty() ? symmetry::unstated : symmetry_named(named, file);
    if (a.mirror > symmetry::general || (meant <= symmetry::general && a.mirror != meant)) return a;
    bool sides[3] = {};  // below, on and above the diagonal
    for (const entry& e : a.entries) sides[(e.row <= e.col) + (e.row < e.col)] |= e.value != 0.0;
    if (meant == symmetry::unstated && a.rows == a.cols && sides[0] != sides[2])
        refuse(file,
               "it holds only the {} triangle, and does not say whether the other is its mirror image or zero; give "
               "--symmetry symmetric or --symmetry general, or in Python symmetry=",
               sides[0] ? "lower" : "upper");
    if (meant > symmetry::general && (a.rows != a.cols || (sides[0] && sides[2])))
        refuse(file, "a symmetry is given, but the file holds more than one triangle of a square matrix");
    if (meant == symmetry::skew && sides[1]) refuse(file, "its diagonal is not zero, so it is not skew-symmetric");
    a.mirror = meant;
    add_mirror_images(a);
    return a;
}

}  // namespace

host_csr read_sparse(const std::filesystem::path& path, std::string_view symmetry) {
    const std::string name = path.string();
    contents found = read_file(path, true, false);
    if (auto* a = std::get_if<host_csr>(&found); a != nullptr && symmetry.empty()) return std::move(*a);
    return compress(completed(entries_of(std::exchange(found, {}), name), symmetry, name), name);
}

entry_list read_entries(const std::filesystem::path& path, std::string_view symmetry) {
    return completed(entries_of(read_file(path, true, true), path.string()), symmetry, path.string());
}

host_dense read_dense(const std::filesystem::path& path, std::int64_t length) {
    contents found = read_file(path, false, false, length);
    if (const auto* list = std::get_if<entry_list>(&found)) found = compress(*list, path.string());
    if (const auto* a = std::get_if<host_csr>(&found)) return dense_block(*a, path.string(), 0, 0, a->rows, a->cols);
    return std::get<host_dense>(std::move(found));
}

host_tridiagonal read_tridiagonal(const std::filesystem::path& path, std::string_view symmetry) {
    return as_tridiagonal(read_sparse(path, symmetry), path.string());
}

host_tridiagonal as_tridiagonal(const host_csr& a, std::string_view name) {
    const auto fail = [&](const std::string& cause) {
        refuse(name, "{}; the matrix must be real, symmetric and tridiagonal", cause);
    };
    if (a.rows != a.cols) fail(fmt::format("it is {} x {}", a.rows, a.cols));
    std::vector<double> below(std::max<std::int64_t>(a.rows - 1, 0));
    host_tridiagonal t{std::vector<double>(a.rows), below};
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
            const std::int64_t j = a.indices[k];
            if (a.value(k) == 0.0) continue;
            if (a.value(k).imag() != 0) fail(fmt::format("entry ({}, {}) is complex", i + 1, j + 1));
            if (std::abs(i - j) > 1) fail(fmt::format("entry ({}, {}) is off the three diagonals", i + 1, j + 1));
            (j == i ? t.diagonal[i] : j > i ? t.off_diagonal[i] : below[j]) = a.real[k];
        }
    for (std::int64_t i = 0; i < std::ssize(below); ++i)
        if (below[i] != t.off_diagonal[i])
            fail(fmt::format("entry ({0}, {1}) is {2}, but ({1}, {0}) is {3}", i + 1, i + 2, t.off_diagonal[i],
                             below[i]));
    return t;
}

}  // namespace trivet::io
