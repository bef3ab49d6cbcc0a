#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

namespace trivet {

enum class errc {
    invalid_argument = 1,  ///< sizes or options that do not fit together
    invalid_input,         ///< the contents of an array or a file
    too_large,             ///< a result past its index type, or past a stated limit
    out_of_memory,
    no_device,
    device_failure,
    zero_pivot,
    io,
};

/// What every trivet routine throws. The message names the routine, what it found and the way out.
class error : public std::runtime_error {
public:
    error(errc code, const std::string& message, std::optional<std::int64_t> row = {})
        : std::runtime_error(message), code_(code), row_(row) {}

    errc code() const noexcept { return code_; }
    /// The row at fault, counted from 0, where there is one.
    std::optional<std::int64_t> row() const noexcept { return row_; }

private:
    errc code_;
    std::optional<std::int64_t> row_;
};

}  // namespace trivet
