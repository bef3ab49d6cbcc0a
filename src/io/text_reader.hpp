// Lines of numbers, with errors that say where.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "io/byte_source.hpp"

namespace trivet::io {

/// Reads ASCII, UTF-8 or UTF-16, with any of the three line endings.
class text_reader {
public:
    /// The bytes in the longest line. It bounds the memory that a file of another kind can take.
    static constexpr std::size_t longest_line = std::size_t{1} << 20;

    explicit text_reader(byte_source source) : source_(std::move(source)) {}

    /// Moves to the next line that is neither blank nor a comment. False at the end of the file. Before any other
    /// record, a Matrix Market banner is one.
    bool next_record();
    bool at_banner() const;
    /// Counted from 1.
    std::int64_t line_number() const { return line_number_; }
    /// What is left of the line.
    std::string_view rest() const { return rest_; }

    /// The last comment that `next_record` passed, without its marks.
    const std::string& comment() const { return comment_; }

    /// These take the next word of the line. `what` names it in an error: "the row", say.
    std::string_view word(std::string_view what);
    std::int64_t integer(std::string_view what);
    /// As C or Fortran prints it.
    double real(std::string_view what, bool finite = true);
    /// Fails if more than a comment is left on a line that should hold only `what`.
    void end_record(std::string_view what);

    /// Throws errc::invalid_input with "FILE, line N: message".
    template <class... Arguments>
    [[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) const {
        refuse(place(), message, std::forward<Arguments>(arguments)...);
    }
    /// "FILE, line N", by default of the present line.
    std::string place(std::int64_t line = 0) const;
    const std::string& name() const { return source_.name; }

private:
    bool refill();
    bool take_line();

    byte_source source_;
    enum class encoding { unknown, bytes, utf16_little, utf16_big } encoding_ = encoding::unknown;
    std::string text_, comment_;
    std::size_t position_ = 0;
    bool after_carriage_return_ = false, started_ = false;
    std::string_view rest_;
    std::int64_t line_number_ = 0;
};

/// The last two are the bytes of the no-break space, which text copied from a web page has.
inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\xC2' || c == '\xA0'; }
/// How programs and spreadsheets write a value that they lack.
bool is_missing(std::string_view cell);
/// Markdown's fence is one, and a spreadsheet's #N/A is none.
bool is_comment(std::string_view text);

/// Also takes what std::from_chars does not: a leading +, underflow, and Fortran's 1.0D+05 and 1.0-100.
std::optional<double> parse_real(std::string_view word);

std::string lower_case(std::string_view text);

}  // namespace trivet::io
