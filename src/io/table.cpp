#include "io/table.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <optional>
#include <string>
#include <vector>

namespace trivet::io {
namespace {

using cells = std::vector<std::string_view>;

std::string_view trimmed(std::string_view text) {
    while (!text.empty() && (is_blank(text.front()) || text.front() == '"')) text.remove_prefix(1);
    while (!text.empty() && (is_blank(text.back()) || text.back() == '"')) text.remove_suffix(1);
    return text;
}

/// Without the comment and the empty cells at the end. A `separator` of ' ' stands for any run of blanks.
void split(std::string_view line, char separator, cells& found) {
    found.clear();
    bool quoted = false;
    for (std::size_t start = 0, k = 0;; ++k) {
        // A spreadsheet's #N/A stands where a number should, and is no comment.
        const bool at_end = k == line.size() || (k > 0 && is_blank(line[k - 1]) && is_comment(line.substr(k)));
        if (!at_end && line[k] == '"') quoted = !quoted;
        if (at_end || (!quoted && (separator == ' ' ? is_blank(line[k]) : line[k] == separator))) {
            if (separator != ' ' || k > start) found.push_back(trimmed(line.substr(start, k - start)));
            start = k + 1;
        }
        if (at_end) break;
    }
    while (!found.empty() && found.back().empty()) found.pop_back();
}

char separator_of(std::string_view line) {
    line = line.substr(0, line.find(" #"));
    return line.find(';') != std::string_view::npos ? ';' : line.find(',') != std::string_view::npos ? ',' : ' ';
}

struct number {
    std::complex<double> value;
    bool is_complex;
};

std::optional<number> parse_number(std::string_view cell, char separator) {
    std::string pointed;
    if (separator == ';') {
        pointed = cell;
        std::ranges::replace(pointed, ',', '.');
        cell = pointed;
    }
    if (cell.starts_with('(') && cell.ends_with(')')) cell = cell.substr(1, cell.size() - 2);
    if (!cell.ends_with('j') && !cell.ends_with('i')) {
        const auto real = parse_real(cell);
        return real ? std::optional(number{*real, false}) : std::nullopt;
    }
    cell.remove_suffix(1);
    std::size_t sign = 0;  // of the imaginary part
    for (std::size_t k = 1; k < cell.size(); ++k)
        if ((cell[k] == '+' || cell[k] == '-') && cell[k - 1] != 'e' && cell[k - 1] != 'E') sign = k;
    const auto real = sign > 0 ? parse_real(cell.substr(0, sign)) : 0.0, imaginary = parse_real(cell.substr(sign));
    return real && imaginary ? std::optional(number{{*real, *imaginary}, true}) : std::nullopt;
}

/// What starts like a number is meant as one, so that a mistyped first row is an error and not a heading.
bool is_name(std::string_view cell) {
    return !cell.empty() && !parse_real(cell) && cell.find_first_of("0123456789+-.(") != 0 &&
           !cell.starts_with("\xE2\x88\x92");
}

/// pandas and R leave the heading of the rows' labels empty. pandas numbers the columns that have no names.
bool heads_labelled_rows(const cells& row) {
    if (!row.front().empty()) return false;
    for (std::size_t k = 1; k < row.size(); ++k)
        if (!is_name(row[k]) && row[k] != std::to_string(k - 1)) return false;
    return true;
}

}  // namespace

host_dense parse_table(text_reader& in) {
    cells row;
    char separator = ' ';
    std::size_t labels = 0;
    for (bool more = !is_comment(in.rest()) || in.next_record();; more = in.next_record()) {
        if (!more) in.fail("the file has no row of numbers, and no Matrix Market banner");
        separator = separator_of(in.rest());
        split(in.rest(), separator, row);
        if (row.empty()) continue;
        if (labels == 0 && heads_labelled_rows(row))
            labels = 1;
        else if (row.size() > labels && !is_name(row[labels]))
            break;
    }

    host_dense a{.cols = static_cast<std::int64_t>(row.size() - labels)};
    const std::int64_t first_line = in.line_number();
    std::vector<std::complex<double>> by_rows;
    do {
        split(in.rest(), separator, row);
        if (row.empty()) continue;
        if (row.size() != labels + a.cols)
            in.fail("it has {} cells, but line {} has {}{}", row.size(), first_line, labels + a.cols,
                    separator == ',' ? "; a comma parts two cells, so write decimal points" : "");
        for (std::size_t k = labels; k < row.size(); ++k) {
            const std::optional<number> found = parse_number(row[k], separator);
            if (!found)
                in.fail("cell {} is {}, which is not a number{}", k + 1, excerpt(row[k]),
                        row[k].find(',') == std::string_view::npos ? "" : "; write a decimal point, and no commas");
            if (!std::isfinite(found->value.real()) || !std::isfinite(found->value.imag()))
                in.fail("cell {} is {}, which is not finite in double precision", k + 1, excerpt(row[k]));
            by_rows.push_back(found->value);
            a.is_complex |= found->is_complex;
        }
        ++a.rows;
    } while (in.next_record());

    for (std::int64_t j = 0; j < a.cols; ++j)
        for (std::int64_t i = 0; i < a.rows; ++i) {
            a.real.push_back(by_rows[i * a.cols + j].real());
            if (a.is_complex) a.imag.push_back(by_rows[i * a.cols + j].imag());
        }
    return a;
}

}  // namespace trivet::io
