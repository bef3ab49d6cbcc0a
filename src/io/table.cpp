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

constexpr std::string_view minus_sign = "\u2212";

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
    std::string plain(cell);
    if (separator == ';') std::ranges::replace(plain, ',', '.');
    if (plain.starts_with(minus_sign)) plain.replace(0, minus_sign.size(), "-");
    cell = plain;
    // NumPy puts a complex number in brackets. An accountant's (2.5) is negative, and is refused.
    if (cell.starts_with('(') && cell.ends_with("j)")) cell = cell.substr(1, cell.size() - 2);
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

/// How programs and spreadsheets write a value that they lack.
bool is_missing(std::string_view cell) {
    constexpr std::string_view words[] = {"na",     "n/a",    "null",  "none",  "#n/a",   "#div/0!",
                                          "#name?", "#null!", "#num!", "#ref!", "#value!"};
    return std::ranges::count(words, lower_case(cell)) > 0;
}

/// Moves on from a comment, which a spreadsheet's #N/A is not. False at the end of the file.
bool pass_comments(text_reader& in) {
    while (is_comment(in.rest()) && !is_missing(in.rest().substr(0, in.rest().find_first_of(",; \t"))))
        if (!in.next_line()) return false;
    return true;
}

/// What starts like a number is meant as one, so that a mistyped first row is an error and not a heading.
bool is_name(std::string_view cell) {
    return !cell.empty() && !parse_real(cell) && !is_missing(cell) && cell.find_first_of("0123456789+-.") != 0 &&
           !cell.starts_with(minus_sign) && !(cell.starts_with('(') && !is_name(cell.substr(1, 1)));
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
    // A heading as wide as the table, with numbers in it, is a damaged first row.
    std::size_t doubtful_width = 0;
    for (bool more = pass_comments(in);; more = in.next_line() && pass_comments(in)) {
        if (!more) in.fail("the file has no row of numbers, and no Matrix Market banner");
        if (lower_case(in.rest()).find("%matrixmarket") != std::string::npos)
            in.fail("{} has something before its Matrix Market banner; remove that", excerpt(in.rest()));
        separator = separator_of(in.rest());
        split(in.rest(), separator, row);
        if (row.empty()) continue;
        if (labels == 0 && heads_labelled_rows(row)) {
            labels = 1;
            continue;
        }
        if (row.size() > labels && !is_name(row[labels])) break;
        doubtful_width = parse_number(row.back(), separator) ? row.size() : 0;
    }
    if (row.size() == doubtful_width)
        in.fail("the row before this one mixes words and numbers; correct it, or put # before it if it is a heading");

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
    } while (in.next_line() && pass_comments(in));

    for (std::int64_t j = 0; j < a.cols; ++j)
        for (std::int64_t i = 0; i < a.rows; ++i) {
            a.real.push_back(by_rows[i * a.cols + j].real());
            if (a.is_complex) a.imag.push_back(by_rows[i * a.cols + j].imag());
        }
    return a;
}

}  // namespace trivet::io
