#pragma once

#include <optional>

#include "core/triangular/row_ends.hpp"
#include "trivet/context.hpp"

namespace trivet {

/// The first row, counted from 0, that `misfit` picks out. Waits.
std::optional<std::int64_t> first_misfit(const context& ctx, core::misfit_row_end misfit);

}  // namespace trivet
