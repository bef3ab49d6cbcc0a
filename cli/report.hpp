#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "io/host_dense.hpp"
#include "trivet/context.hpp"

namespace trivet::cli {

/// The mathematics failed on valid input: a zero pivot, an overflow, no convergence. The exit status is 1.
struct failure : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// An answer failed its check, or the library's own, which is a fault in trivet or in the machine. The exit status
/// is 1.
struct wrong_answer : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// What a run found, as lines for people and as a JSON object for scripts.
class report {
public:
    using value = std::variant<bool, std::int64_t, double, std::string, std::vector<double>, std::vector<std::int64_t>,
                               std::vector<std::string>>;

    report();
    ~report();

    /// For the text alone. Without `text` the line is blank.
    void line(std::string_view label, std::string_view text);
    /// The same for several lines, of which the first has the label.
    void lines(std::string_view label, const std::string& text);
    /// For the JSON alone. A number that is not finite becomes null.
    void field(const std::string& key, const value& v);

    /// The line "time", and the field `key`.
    void time(const std::string& key, double milliseconds, std::string_view of);
    /// The line `label` with the first and last few elements of `v`.
    void preview(std::string_view label, const io::host_dense& v);
    /// The line "check", and the fields `key`, `key`_bound and "checked".
    /// @throws wrong_answer unless `measured` is at most `bound`.
    void check(const std::string& key, std::string_view what, double measured, double bound);
    /// The line "check", and the field "checked".
    /// @throws wrong_answer unless the claim holds.
    void check(std::string_view claim, bool holds);
    /// Adds the lines and the fields of `more`.
    void append(const report& more);
    /// Adds the fields of `part`, as the object `key`.
    void fields(const std::string& key, const report& part);
    /// Adds the fields of `part`, as one more object in the list `key`.
    void item(const std::string& key, const report& part);
    /// Adds `part` under a heading, and as the object `key`.
    void section(const std::string& key, std::string_view heading, const report& part);

    const std::string& text() const { return text_; }
    std::string json() const;

private:
    std::string text_;
    std::unique_ptr<nlohmann::ordered_json> fields_;
};

/// With U+FFFD for what is not UTF-8.
std::string as_utf8(std::string_view bytes);

/// The milliseconds that `work` takes, queued work included. A first run also loads kernels and maps memory, so work
/// that is short runs twice, and the second run counts.
template <class Work>
double timed(const context& ctx, Work work) {
    constexpr double short_milliseconds = 500;
    const auto once = [&] {
        ctx.synchronize();
        const auto start = std::chrono::steady_clock::now();
        work();
        ctx.synchronize();
        return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    };
    const double first = once();
    return first < short_milliseconds ? once() : first;
}

}  // namespace trivet::cli
