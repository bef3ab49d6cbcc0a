// From the lines of a table to its columns of numbers.
#include "io/table.hpp"

#include <algorithm>
#include <cmath>

namespace trivet::io {
namespace {

using cells = std::vector<std::string_view>;

constexpr std::string_view minus_sign = "\u2212", digits = "0123456789";
constexpr std::size_t none = std::string_view::npos, longest_name = 40;

std::string_view trimmed(std::string_view text) {
    while (!text.empty() && (is_blank(text.front()) || text.front() == '"')) text.remove_prefix(1);
    while (!text.empty() && (is_blank(text.back()) || text.back() == '"')) text.remove_suffix(1);
    return text;
}

bool has_only(std::string_view text, std::string_view letters) { return text.find_first_not_of(letters) == none; }

/// What starts like a number is meant as one, so that a mistyped one is an error and not a name. 1/s is a unit.
bool is_name(std::string_view cell) {
    const std::size_t first = cell.find_first_not_of("(+-.,\u2212");
    const bool numeric = first != none && digits.find(cell[first]) != none;
    return numeric ? cell.starts_with("1/") && cell.find_first_of(digits, 2) != 2
                   : !cell.empty() && !parse_real(cell) && !is_missing(cell);
}

/// Without the comment and the empty cells at the end. A `separator` of ' ' stands for any run of blanks, but where
/// there are tabs a name runs to the next.
cells split(std::string_view line, char separator) {
    cells found;
    const bool tabbed = line.find('\t') != none;
    bool quoted = false;
    for (std::size_t start = 0, k = 0;; ++k) {
        const bool at_end = k == line.size() || (k > 0 && is_blank(line[k - 1]) && is_comment(line.substr(k)));
        if (!at_end && line[k] == '"') quoted = !quoted;
        if (at_end || (!quoted && (separator == ' ' ? is_blank(line[k]) : line[k] == separator))) {
            const std::string_view cell = line.substr(start, k - start);
            if (!at_end && tabbed && line[k] == ' ' && is_name(cell.substr(0, 8))) continue;
            if (separator != ' ' || k > start) found.push_back(trimmed(cell));
            start = k + 1;
        }
        if (at_end) break;
    }
    while (!found.empty() && found.back().empty()) found.pop_back();
    return found;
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

/// The first that makes a number of the line's first cell, since remarks may hold the others.
char separator_of(std::string_view line) {
    line = line.substr(0, line.find(" #"));
    for (const char c : {';', ',', ' '})
        if (const cells row = split(line, c);
            (c == ' ' || line.find(c) != none) && !row.empty() && parse_number(row[0], c))
            return c;
    return line.find(';') != none ? ';' : line.find(',') != none ? ',' : ' ';
}

/// The present line, and those that follow while a quoted remark is open.
std::string record(text_reader& in) {
    std::string text(in.rest());
    const std::size_t quote = text.rfind('"');
    bool open = std::ranges::count(text, '"') % 2 == 1 && (quote == 0 || text.find_first_of(",;\t", quote - 1) < quote);
    for (const std::int64_t first = in.line_number(); open; open = std::ranges::count(in.rest(), '"') % 2 == 0) {
        if (!in.next_record()) refuse(in.place(first), "a quotation mark is never closed");
        text += in.rest();
    }
    return text;
}

struct line {
    std::int64_t number;
    std::string text;
    char separator = separator_of(text);

    cells row() const { return split(text, separator); }
    /// pandas and R leave the heading of the rows' labels empty. pandas numbers the columns that have no names.
    bool heads_labels() const {
        const cells all = row();
        for (std::size_t k = 1; k < all.size(); ++k)
            if (!is_name(all[k]) && all[k] != std::to_string(k - 1)) return false;
        return all[0].empty();
    }
    bool starts_with_number() const {
        const cells all = row();
        return !heads_labels() && !is_name(*std::ranges::find_if_not(all, &std::string_view::empty));
    }
};

/// A column as it is read. Only at the end is it known to hold numbers or remarks.
struct tally : table_column {
    bool has_name = false, has_text = false;
    /// The first cell that is no finite number, and its line; and the line of the first that is one.
    std::string odd_cell = {};
    std::int64_t odd_line = 0, number_line = 0;

    void add(std::string_view cell, char separator, std::int64_t line) {
        const std::optional<number> found = parse_number(cell, separator);
        if (!found || !std::isfinite(found->value.real()) || !std::isfinite(found->value.imag())) {
            if (odd_line == 0) odd_cell = cell, odd_line = line;
            has_name |= is_name(cell);
            has_text |= !cell.empty();
            return;
        }
        if (number_line == 0) number_line = line;
        if (found->is_complex || !imag.empty()) imag.resize(real.size()), imag.push_back(found->value.imag());
        const double x = real.emplace_back(found->value.real());
        if (first_non_index == 0 && (found->is_complex || x < 0 || x > 0x1p53 || x != std::floor(x)))
            first_non_index = line;
    }
};

class table_reader {
public:
    void add(std::int64_t line, std::string_view text) {
        if (separator_ == ' ' && columns_.size() < 2) separator_ = separator_of(text);
        const cells row = split(text, separator_);
        if (row.empty()) return;
        if (rows_++ == 0) found_.first_line = line;
        if (rows_ > 1 && line > last_line_ + 1 && found_.passed_line == 0) found_.passed_line = line - 1;
        last_line_ = line;
        while (columns_.size() < row.size())
            if (columns_.emplace_back(); rows_ > 1) columns_.back().add("", separator_, found_.first_line);
        for (std::size_t k = 0; k < std::max(row.size(), filled_); ++k) {
            const std::string_view cell = k < row.size() ? row[k] : "";
            tally& column = columns_[k];
            column.add(cell, separator_, line);
            column.may_be_decimals &= separator_ == ',' && k > 0 && k < row.size() &&
                                      has_only(row[k - 1], "+-0123456789") && cell.find_first_of(digits) == 0 &&
                                      has_only(cell, "+-0123456789eEdD") && row[k - 1].end() + 1 == cell.begin();
            column.looks_like_decimals |= !has_only(cell, digits) || (cell.size() > 1 && cell[0] == '0');
        }
        filled_ = row.size();
    }

    /// `headings` are the lines above the rows.
    table finish(const text_reader& in, const std::vector<line>& headings) {
        for (const line& heading : headings) {
            const cells names = heading.row();
            if (heading.number > 0 && found_.passed_line < found_.first_line)
                found_.passed_line = heading.number, found_.passed_text = heading.text;
            const bool is_title = names.size() < 2 || (separator_ != ' ' && heading.separator != separator_);
            for (std::size_t k = 0; k < std::min(names.size(), columns_.size()) && !is_title; ++k)
                columns_[k].names.push_back(lower_case(names[k].substr(0, longest_name)));
        }
        const auto has_numbers = [](const tally& column) { return !column.real.empty(); };
        const auto last = std::find_if(columns_.rbegin(), columns_.rend(), has_numbers).base();
        for (auto c = columns_.begin(); c != columns_.end(); ++c) {
            const auto blanks = std::ranges::count(c->names, "");
            if (c == columns_.begin() && blanks > 0 && (c->real.empty() || blanks == std::ssize(c->names))) continue;
            if (c->real.empty() && (c->has_name || (!c->has_text && (found_.columns.empty() || c >= last)))) continue;
            if (c->odd_line > 0) complain(in, *c, c - columns_.begin() + 1);
            found_.columns.push_back(std::move(*c));
        }
        if (found_.columns.empty()) in.fail("the file has no row of numbers, and no Matrix Market banner");
        found_.width = columns_.size();
        return std::move(found_);
    }

private:
    [[noreturn]] void complain(const text_reader& in, const tally& c, std::int64_t k) const {
        const bool commas = c.odd_cell.find(',') != none || (c.odd_cell.empty() && separator_ == ',' && k == 2);
        const char* hint = commas ? "; if a comma is in a number, write a decimal point, and no commas" : "";
        if (!c.real.empty() && 2 * std::ssize(c.real) < rows_ && c.odd_line < c.number_line)
            refuse(in.place(c.number_line), "cell {} is a number, but most of its column is not{}", k, hint);
        refuse(in.place(c.odd_line), "cell {} is {}, which is not {}{}", k, excerpt(c.odd_cell),
               parse_number(c.odd_cell, separator_) ? "finite in double precision" : "a number", hint);
    }

    table found_;
    std::vector<tally> columns_;
    char separator_ = ' ';
    std::int64_t rows_ = 0, last_line_ = 0;
    std::size_t filled_ = 0;
};

}  // namespace

table read_table(text_reader& in) {
    // numpy.savetxt makes a comment of its heading.
    std::vector<line> above{{0, in.comment()}};
    do {
        if (lower_case(in.rest()).find("%matrixmarket") != none)
            in.fail("{} has something before its Matrix Market banner; remove that", excerpt(in.rest()));
        if (line next{in.line_number(), record(in)}; !next.row().empty()) above.push_back(std::move(next));
    } while ((above.size() == 1 || !above.back().starts_with_number()) && in.next_record());

    // Rows that start with a name are data too if they have a number where the last one has: those just above it, or
    // all from the first on if the last one starts with a name itself.
    auto first = above.end() - (above.size() > 1);
    if (above.size() > 1) {
        const cells last = first->row();
        std::size_t k = last.size() - 1;
        while (k > 0 && !parse_number(last[k], first->separator)) --k;
        const auto is_data = [&](const line& l) {
            return l.number > 0 && k < l.row().size() && parse_number(l.row()[k], l.separator) && !l.heads_labels();
        };
        if (!first->starts_with_number()) first = std::ranges::find_if(above, is_data);
        while (first != above.end() && is_data(first[-1]) && first[-1].row().size() == last.size()) --first;
    }
    table_reader rows;
    for (auto l = first; l != above.end(); ++l) rows.add(l->number, l->text);
    for (std::int64_t number = 0; in.next_record(); rows.add(number, record(in))) number = in.line_number();
    return rows.finish(in, {above.begin(), first});
}

}  // namespace trivet::io
