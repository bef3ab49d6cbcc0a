#pragma once

#include <fmt/core.h>

#include <optional>
#include <string_view>

#include "trivet/error.hpp"

namespace trivet {

/// For a triangular solve that waits, and so can refuse.
inline error zero_pivot_error(std::string_view routine, std::int64_t row,
                              std::optional<std::int64_t> missing_diagonal) {
    return {errc::zero_pivot,
            fmt::format("trivet::{}: row {} has {}; store one that is not zero, or pass diag::unit", routine, row,
                        row == missing_diagonal ? "no diagonal entry" : "a zero diagonal entry"),
            row};
}

}  // namespace trivet
