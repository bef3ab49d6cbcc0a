// Lines of numbers, with errors that say where.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "trivet/error.hpp"

struct gzFile_s;

namespace trivet::io {

/// Reads a file or a pipe once, gzipped or not, in ASCII, UTF-8 or UTF-16, with any of the three line endings.
class text_reader {
public:
    /// The bytes in the longest line. It bounds the memory that a file of another kind can take.
    static constexpr std::size_t longest_line = std::size_t{1} << 20;

    explicit text_reader(const std::filesystem::path& path);

    /// Moves to the next line that is not blank. False at the end of the file.
    bool next_line();
    /// Moves to the next line that is neither blank nor a comment. False at the end of the file.
    bool next_record();
    /// Counted from 1.
    std::int64_t line_number() const { return line_number_; }
    /// What is left of the line.
    std::string_view rest() const { return rest_; }

    /// These take the next word of the line. `what` names it in an error: "the row", say.
    std::string_view word(std::string_view what);
    std::int64_t integer(std::string_view what);
    /// A finite number as C or Fortran prints it.
    double real(std::string_view what);
    /// Fails if more than a comment is left on a line that should hold only `what`.
    void end_record(std::string_view what);

    /// Throws errc::invalid_input with "FILE, line N: message".
    template <class... Arguments>
    [[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) const {
        throw error(errc::invalid_input, place() + ": " + fmt::format(message, std::forward<Arguments>(arguments)...));
    }
    /// "FILE, line N".
    std::string place() const;
    const std::string& name() const { return name_; }

private:
    bool refill();
    bool take_line();
    void skip_blanks();

    std::string name_;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
    enum class encoding { unknown, bytes, utf16_little, utf16_big } encoding_ = encoding::unknown;
    std::string text_;
    std::size_t position_ = 0;
    bool after_carriage_return_ = false;
    std::string_view rest_;
    std::int64_t line_number_ = 0;
};

inline bool is_comment(std::string_view text) { return text.starts_with('%') || text.starts_with('#'); }

/// The start of `text` in quotes, with all but printable ASCII escaped, for a message.
std::string excerpt(std::string_view text);

}  // namespace trivet::io
