#include "io/text_reader.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>

namespace trivet::io {
namespace {

constexpr unsigned chunk_bytes = 1U << 18;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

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
        const bool bare_exponent =
            (c == '+' || c == '-') && c_form.find('.') != std::string::npos && is_digit(c_form.back());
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
    std::string chunk(chunk_bytes, '\0');
    const std::size_t count = source_.read(chunk.data(), chunk_bytes);
    if (count == 0) return false;
    chunk.resize(count);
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
        if (length > longest_line) {
            ++line_number_;
            fail("the line is longer than {} bytes; write one entry a line", longest_line);
        }
    } while (position_ + length == text_.size() && refill());
    rest_ = std::string_view(text_).substr(position_, length);
    position_ += length;
    if (position_ < text_.size()) after_carriage_return_ = text_[position_++] == '\r';
    ++line_number_;
    return true;
}

void text_reader::skip_blanks() {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
}

bool text_reader::next_line() {
    while (take_line()) {
        skip_blanks();
        if (!rest_.empty()) return true;
    }
    rest_ = {};
    return false;
}

bool text_reader::next_record() {
    while (next_line())
        if (!is_comment(rest_)) return true;
    return false;
}

std::string_view text_reader::word(std::string_view what) {
    if (rest_.empty()) fail("{} is missing", what);
    const std::string_view found = rest_.substr(0, std::ranges::find_if(rest_, is_blank) - rest_.begin());
    rest_.remove_prefix(found.size());
    skip_blanks();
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

double text_reader::number(std::string_view what) {
    const std::string_view text = word(what);
    const auto value = parse_real(text);
    if (!value)
        fail("{} is {}, which is not a number{}", what, excerpt(text),
             text.find(',') == std::string_view::npos ? "" : "; write a decimal point, and blanks between numbers");
    return *value;
}

double text_reader::real(std::string_view what) {
    const std::string_view line = rest_;
    const double value = number(what);
    if (std::isfinite(value)) return value;
    rest_ = line;
    fail("{} is {}, which is not finite in double precision", what, excerpt(word(what)));
}

void text_reader::end_record(std::string_view what) {
    if (!rest_.empty() && !is_comment(rest_)) fail("{} follows {}, where the line should end", excerpt(rest_), what);
}

std::string text_reader::place() const {
    return fmt::format("{}, line {}", name(), std::max<std::int64_t>(line_number_, 1));
}

std::string lower_case(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return result;
}

std::string excerpt(std::string_view text) {
    constexpr std::size_t longest = 40;
    std::string shown = "'";
    for (const char c : text.substr(0, longest))
        shown += c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    return shown + (text.size() > longest ? "...'" : "'");
}

}  // namespace trivet::io
