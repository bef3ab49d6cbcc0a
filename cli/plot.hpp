#pragma once

#include <span>
#include <string>
#include <string_view>

namespace trivet::cli {

/// An SVG chart of relative residuals against iterations, on a logarithmic scale, with a line at the tolerance.
/// `title` may be any bytes; it stays text.
std::string history_svg(std::span<const double> history, double tolerance, std::string_view title);

}  // namespace trivet::cli
