#include "io/text_reader.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace trivet::io {
namespace {

constexpr unsigned chunk_bytes = 1U << 18;

std::string_view from_word(std::string_view text) { return {std::ranges::find_if_not(text, is_blank), text.end()}; }

/// Only ASCII means anything in these formats, so any other character may become '?'.
void narrow_utf16(std::string& text, bool little_endian) {
    for (std::size_t i = 0; i < text.size() / 2; ++i) {
        const char low = text[2 * i + !little_endian], high = text[2 * i + little_endian];
        text[i] = high == 0 ? low : '?';
    }
    text.resize(text.size() / 2);
}

template <class T>
std::optional<T> parse_plain(std::string_view word) {
    T value{};
    const auto [end, status] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (status != std::errc{} || end != word.data() + word.size()) return {};
    return value;
}

}  // namespace

std::optional<double> parse_real(std::string_view word) {
    if (const auto value = parse_plain<double>(word)) return value;
    std::string c_form;
    for (const char c : word) {
        const bool bare_exponent = (c == '+' || c == '-') && c_form.find('.') != std::string::npos &&
                                   c_form.back() >= '0' && c_form.back() <= '9';
        if (bare_exponent) c_form += 'e';
        c_form += c == 'd' || c == 'D' ? 'e' : c;
    }
    char* end = nullptr;
    const double value = std::strtod(c_form.c_str(), &end);
    if (word.empty() || end != c_form.data() + c_form.size() || word.find_first_of("xX") != std::string_view::npos)
        return {};
    return value;
}

bool text_reader::refill() {
    std::string chunk = source_.take(chunk_bytes);
    if (chunk.empty()) return false;
    if (encoding_ == encoding::unknown) {
        encoding_ = chunk.starts_with("\xFF\xFE")   ? encoding::utf16_little
                    : chunk.starts_with("\xFE\xFF") ? encoding::utf16_big
                                                    : encoding::bytes;
        chunk.erase(0, encoding_ != encoding::bytes ? 2 : chunk.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    }
    if (encoding_ != encoding::bytes) narrow_utf16(chunk, encoding_ == encoding::utf16_little);
    text_.erase(0, std::exchange(position_, 0));
    text_ += chunk;
    return true;
}

bool text_reader::take_line() {
    if (position_ == text_.size() && !refill()) return false;
    if (std::exchange(after_carriage_return_, false) && text_[position_] == '\n') {
        ++position_;
        if (position_ == text_.size() && !refill()) return false;
    }
    std::size_t length = 0;
    do {
        const char* start = text_.data() + position_;
        const char* stop = text_.data() + text_.size();
        length = std::find_if(start + length, stop, [](char c) { return c == '\n' || c == '\r'; }) - start;
        if (length > longest_line)
            refuse(place(line_number_ + 1), "the line is longer than {} bytes; write one entry a line", longest_line);
    } while (position_ + length == text_.size() && refill());
    rest_ = from_word(std::string_view(text_).substr(position_, length));
    position_ += length;
    if (position_ < text_.size()) after_carriage_return_ = text_[position_++] == '\r';
    ++line_number_;
    return true;
}

bool text_reader::next_record() {
    while (take_line()) {
        if (rest_.empty()) continue;
        if (!is_comment(rest_) || (!started_ && at_banner())) return started_ = true;
        comment_ = rest_.substr(std::min(rest_.find_first_not_of("%#"), rest_.size()));
    }
    rest_ = {};
    return false;
}

bool text_reader::at_banner() const {
    std::string words = lower_case(rest_.substr(0, 80));
    if (words.starts_with("%%matrixmarket")) return true;
    std::erase_if(words, [](char c) { return c == '%' || is_blank(c); });
    return words.starts_with("matrixmarketmatrix") || words.starts_with("matrixmarketvector");
}

std::string_view text_reader::word(std::string_view what) {
    if (rest_.empty()) fail("{} is missing", what);
    const std::string_view found(rest_.begin(), std::ranges::find_if(rest_, is_blank));
    rest_ = from_word(rest_.substr(found.size()));
    return found;
}

std::int64_t text_reader::integer(std::string_view what) {
    const std::string_view text = word(what);
    if (const auto value = parse_plain<std::int64_t>(text)) return *value;
    // Programs that keep a table in one array of doubles print its indices as 1.000000e+00.
    const auto value = parse_real(text);
    if (!value || *value != std::floor(*value)) fail("{} is {}, which is not a whole number", what, excerpt(text));
    if (std::abs(*value) > 0x1p53) fail("{} is {}, which is too large", what, excerpt(text));
    return static_cast<std::int64_t>(*value);
}

double text_reader::real(std::string_view what, bool finite) {
    const std::string_view text = word(what);
    const auto value = parse_real(text);
    if (!value)
        fail("{} is {}, which is not a number{}", what, excerpt(text),
             text.find(',') == std::string_view::npos ? "" : "; write a decimal point, and blanks between numbers");
    if (finite && !std::isfinite(*value))
        fail("{} is {}, which is not finite in double precision", what, excerpt(text));
    return *value;
}

void text_reader::end_record(std::string_view what) {
    if (!rest_.empty() && !is_comment(rest_)) fail("{} follows {}, where the line should end", excerpt(rest_), what);
}

std::string text_reader::place(std::int64_t line) const {
    return fmt::format("{}, line {}", name(), line > 0 ? line : std::max<std::int64_t>(line_number_, 1));
}

std::string lower_case(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return result;
}

bool is_missing(std::string_view cell) {
    constexpr std::string_view words = " na n/a null none #n/a #div/0! #name? #null! #num! #ref! #value! ";
    return cell.find(' ') == std::string_view::npos &&
           words.find(fmt::format(" {} ", lower_case(cell))) != std::string_view::npos;
}

bool is_comment(std::string_view text) {
    if (!text.starts_with('#')) return text.starts_with('%') || text.starts_with("```");
    return !is_missing(text.substr(0, text.find_first_of(",; \t")));
}

}  // namespace trivet::io
