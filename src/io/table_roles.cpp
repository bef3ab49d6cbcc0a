// What the columns of a table mean: labels and vectors, or the indices and the values of a matrix.
#include <algorithm>
#include <numeric>
#include <regex>

#include "io/table.hpp"

namespace trivet::io {
namespace {

bool is_named(const table_column& c, const std::regex& form) {
    return std::ranges::any_of(c.names, [&](const auto& name) { return std::regex_match(name, form); });
}

/// The row of each of the numbers 0 to n - 1, or 1 to n. Empty unless the column holds just those.
std::vector<std::int64_t> rows_by_label(const table_column& c) {
    std::vector<std::int64_t> rows(c.real.size(), -1);
    const double base = std::ranges::count(c.real, 0.0) > 0 ? 0 : 1;
    for (std::int64_t i = 0; i < std::ssize(rows); ++i)
        if (c.first_non_index > 0 || c.real[i] - base >= std::ssize(rows) ||
            std::exchange(rows[static_cast<std::size_t>(c.real[i] - base)], i) >= 0)
            return {};
    return rows;
}

/// Whether the first column could number the rows, or with `in_pairs` the first two, as node and degree of freedom.
bool starts_with_indices(const std::vector<table_column>& c, bool in_pairs) {
    if (c.size() < 2 || c[0].real.size() < 2 || c[0].first_non_index > 0) return false;
    const auto &major = c[0].real, &minor = in_pairs && c.size() > 2 && c[1].first_non_index == 0 ? c[1].real : major;
    for (std::size_t i = 1; i < major.size(); ++i)
        if (std::pair(major[i - 1], minor[i - 1]) >= std::pair(major[i], minor[i])) return !rows_by_label(c[0]).empty();
    return major.size() > 2 ? major.front() < major.back() : !rows_by_label(c[0]).empty();
}

}  // namespace

host_dense parse_table(text_reader& in, std::int64_t length) {
    table found = read_table(in);
    std::vector<table_column>& columns = found.columns;
    const std::int64_t rows = std::ssize(columns[0].real);
    const std::string place = in.place(found.first_line);
    const std::regex label_name(R"((node|dof|row|point|eq|equation)s?([ _.-]*(id|index|label|number|no|nr|#)\.?)?|)"
                                "id|index|idx|label|no.?|nr.?|i|unnamed: 0");
    const std::regex data_name("x|[bx]_?[01]");
    const auto is_label = [&](const table_column& c) {
        return found.width > 1 && c.first_non_index == 0 && is_named(c, label_name);
    };
    std::vector<std::int64_t> order(rows);
    std::iota(order.begin(), order.end(), 0);
    if (const auto labels = std::ranges::find_if(columns, is_label); labels != columns.end()) {
        if ((order = rows_by_label(*labels)).empty() || columns.size() == 1)
            refuse(place, "the column {} must hold each of 1 to {}, or of 0 to {}, once, beside a column of numbers",
                   excerpt(labels->names[0]), rows, rows - 1);
        columns.erase(labels);
    } else if (std::ranges::count(columns[0].names, "") > 0 && !is_named(columns[0], data_name) &&
               starts_with_indices(columns, false)) {
        columns.erase(columns.begin());  // pandas's labels, under a title of several cells
    }
    const bool all_named = !columns.back().names.empty(), is_data = all_named && is_named(columns[0], data_name);
    const bool is_one_row = rows == 1 && std::ssize(columns) == length;
    for (std::size_t k = 1; k < columns.size() && !is_data && !is_one_row; ++k)
        if (columns[k].may_be_decimals &&
            (columns[k].looks_like_decimals || (length > 0 && columns.size() == 2 && !all_named)))
            refuse(place, "its commas may be decimal commas; write decimal points, or a heading such as 'b1,b2'");
    if (std::ranges::any_of(columns, is_label) || (starts_with_indices(columns, length > 0) && !is_data))
        refuse(place, "its first numbers may be labels or data; say which by a heading, as 'node,load' or 'b1,b2'");
    if (rows + 1 == length && rows > 1 && found.passed_line > 0)
        refuse(in.place(found.passed_line), "{} was taken for no number, which leaves {} rows where {} are needed",
               excerpt(found.passed_text), rows, length);

    host_dense a{rows, std::ssize(columns)};
    for (const table_column& c : columns) a.is_complex |= !c.imag.empty();
    for (const table_column& c : columns)
        for (const std::int64_t i : order) {
            a.real.push_back(c.real[i]);
            if (a.is_complex) a.imag.push_back(c.imag.empty() ? 0 : c.imag[i]);
        }
    return a;
}

entry_list parse_triplets(text_reader& in) {
    table found = read_table(in);
    std::vector<table_column>& columns = found.columns;
    const std::string place = in.place(found.first_line);
    constexpr std::string_view forms = "a matrix in a table is rows of 'row, column, value'; save a dense one as .npy";
    const auto move_to = [&](std::size_t to, const char* name) {
        const auto c =
            std::ranges::find_if(columns, [form = std::regex(name)](auto& any) { return is_named(any, form); });
        return c != columns.end() && to < columns.size() && (std::swap(columns[to], *c), true);
    };
    const bool headed = move_to(0, "i|r|i?row.*") && move_to(1, "j|c|[ij]?col.*");
    const bool in_parts = columns.size() == 4 && move_to(3, "im.*");
    if (columns.size() != 3 + std::size_t{in_parts})
        refuse(place, "it has {} columns of numbers, and no Matrix Market banner; {}", columns.size(), forms);
    const auto &i = columns[0].real, &j = columns[1].real, &x = columns[2].real,
               &y = in_parts ? columns[3].real : columns[2].imag;
    for (const int k : {0, 1})
        if (columns[k].first_non_index > 0)
            refuse(in.place(columns[k].first_non_index), "the {} is no index; {}", k == 0 ? "row" : "column", forms);
    if (i.size() == 3 && !headed)
        refuse(place, "it may be a dense 3 x 3 matrix or three entries; save it as .npy, or head it 'row,col,value'");

    // Matrix Market less its banner starts with the sizes. They are certain only if the last entry is stored as well.
    const double base = std::min(std::ranges::min(i), std::ranges::min(j)) > 0 ? 1 : 0;
    const bool bounds_all = i[0] == std::ranges::max(i) && j[0] == std::ranges::max(j) && y.empty();
    const bool counts_all = bounds_all && x[0] + 1 == std::ssize(x);
    bool has_corner = false;
    for (std::size_t k = 1; k < x.size(); ++k) has_corner |= i[k] + 1 == i[0] + base && j[k] + 1 == j[0] + base;
    if (!headed && (counts_all ? !has_corner : bounds_all && has_corner && x[0] > 0 && x[0] == std::floor(x[0])))
        refuse(place, "it may be the sizes or an entry; add a banner of Matrix Market, or the heading 'row,col,value'");

    entry_list a{.values = y.empty() ? field::real : field::complex, .mirror = symmetry::unstated};
    a.entries.reserve(x.size());
    for (std::size_t k = counts_all && has_corner ? 1 : 0; k < x.size(); ++k) {
        const auto row = static_cast<std::int64_t>(i[k] - base), col = static_cast<std::int64_t>(j[k] - base);
        a.entries.push_back({row, col, {x[k], y.empty() ? 0 : y[k]}});
        a.rows = std::max(a.rows, row + 1), a.cols = std::max(a.cols, col + 1);
    }
    return a;
}

}  // namespace trivet::io
