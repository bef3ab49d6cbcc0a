#include "plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "report.hpp"

namespace trivet::cli {
namespace {

constexpr double left = 70, right = 690, top = 40, bottom = 370;

/// XML 1.0 has no way to write the control characters, U+FFFE or U+FFFF.
std::string as_xml(std::string_view bytes) {
    std::string text;
    for (const char c : as_utf8(bytes)) {
        const bool control = static_cast<unsigned char>(c) < ' ';
        text += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, control ? ' ' : c);
        if (text.ends_with("\xEF\xBF\xBE") || text.ends_with("\xEF\xBF\xBF")) text.back() = '\xBD';  // U+FFFD
    }
    return text;
}

/// 1, 2 or 5 times a power of ten, and at least 1, which cuts `span` into 8 parts or fewer.
std::int64_t tick_step(std::int64_t span) {
    for (std::int64_t power = 1;; power *= 10)
        for (const int digit : {1, 2, 5})
            if (8 * digit * power >= span) return digit * power;
}

std::string label(double x, double y, std::string_view anchor, std::string_view text, std::string_view more = "") {
    return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'{}>{}</text>\n", x, y, anchor, more, text);
}

std::string rule(double y, std::string_view style) {
    return fmt::format("<path d='M{} {:.1f}H{}' {}/>\n", left, y, right, style);
}

}  // namespace

std::string history_svg(std::span<const double> history, double tolerance, std::string_view title) {
    double least = tolerance > 0 ? std::min(tolerance, 0.1) : 0.1, most = 1;
    for (const double r : history)
        if (r > 0 && std::isfinite(r)) {
            least = std::min(least, r);
            most = std::max(most, r);
        }
    const auto low = static_cast<std::int64_t>(std::floor(std::log10(least) - 0.01));
    const auto high = static_cast<std::int64_t>(std::ceil(std::log10(most)));
    const std::int64_t last = std::max<std::int64_t>(std::ssize(history) - 1, 1);
    const auto x_of = [&](std::int64_t k) {
        return left + (right - left) * static_cast<double>(k) / static_cast<double>(last);
    };
    const auto y_of = [&](double exponent) {
        const double share = (exponent - static_cast<double>(low)) / static_cast<double>(high - low);
        return bottom - (bottom - top) * (std::isnan(share) ? 1 : std::clamp(share, 0.0, 1.0));
    };

    std::string svg =
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 720 420' font-family='sans-serif' font-size='13'>\n"
        "<rect width='720' height='420' fill='white'/>\n";
    svg += label(left, 24, "start", as_xml(title), " font-size='15'");
    for (std::int64_t e = high, step = tick_step(high - low); e >= low; e -= step) {
        const double y = y_of(static_cast<double>(e));
        svg += rule(y, "stroke='#ddd'") + label(left - 8, y + 4, "end", fmt::format("1e{}", e));
    }
    for (std::int64_t k = 0, step = tick_step(last); k <= last; k += step)
        svg += label(x_of(k), bottom + 18, "middle", std::to_string(k));
    svg += label((left + right) / 2, bottom + 40, "middle", "iteration");
    svg += label(-(top + bottom) / 2, 16, "middle", "relative residual", " transform='rotate(-90)'");
    if (tolerance > 0) {
        const double y = y_of(std::log10(tolerance));
        svg += rule(y, "stroke='#b33' stroke-dasharray='6 4'") +
               label(left + 6, y - 5, "start", "tolerance", " fill='#b33'");
    }
    svg += "<polyline fill='none' stroke='#1f5fa8' stroke-width='1.8' points='";
    for (std::int64_t k = 0, step = last / 4000 + 1; k < std::ssize(history);
         k = k == last ? k + 1 : std::min(k + step, last))
        svg += fmt::format("{:.1f},{:.1f} ", x_of(k), y_of(std::log10(history[k])));
    return svg + "'/>\n</svg>\n";
}

}  // namespace trivet::cli
