#include "report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

namespace trivet::cli {

report::report() : fields_(std::make_unique<nlohmann::ordered_json>(nlohmann::ordered_json::object())) {}
report::~report() = default;

void report::line(std::string_view label, std::string_view text) {
    text_ += text.empty() ? "\n" : fmt::format("{:<12} {}\n", label, text);
}

void report::lines(std::string_view label, const std::string& text) {
    std::istringstream rest(text);
    for (std::string next; std::getline(rest, next);) line(std::exchange(label, ""), next);
}

void report::field(const std::string& key, const value& v) {
    std::visit([&](const auto& held) { (*fields_)[key] = held; }, v);
}

void report::time(const std::string& key, double milliseconds, std::string_view of) {
    line("time", fmt::format("{:.3f} ms {}", milliseconds, of));
    field(key, milliseconds);
}

void report::preview(std::string_view label, const io::host_dense& v) {
    constexpr std::int64_t at_each_end = 3;
    std::string text = v.size() == 0 ? "none" : "";
    for (std::int64_t k = 0; k < v.size(); ++k) {
        if (k == at_each_end && v.size() > 2 * at_each_end + 1) {
            text += ", ...";
            k = v.size() - at_each_end;
        }
        text += fmt::format("{}{:.7g}", k == 0 ? "" : ", ", v.real[k]);
        if (v.is_complex) text += fmt::format("{:+.7g}i", v.imag[k]);
    }
    line(label, text);
}

void report::check(const std::string& key, std::string_view what, double measured, double bound) {
    field(key, measured);
    field(key + "_bound", bound);
    check(fmt::format("{} is {:.2g}, within {:.2g}", what, measured, bound), measured <= bound);
}

void report::check(std::string_view claim, bool holds) {
    line("check", fmt::format("{}: {}", holds ? "ok" : "FAILED", claim));
    field("checked", holds);
    if (!holds) throw wrong_answer(fmt::format("the answer failed its check: it is not true that {}", claim));
}

void report::append(const report& more) {
    text_ += more.text_;
    fields_->update(*more.fields_);
}

void report::section(const std::string& key, std::string_view heading, const report& part) {
    text_ += fmt::format("\n== {} ==\n{}", heading, part.text_);
    fields(key, part);
}

void report::fields(const std::string& key, const report& part) { (*fields_)[key] = *part.fields_; }

void report::item(const std::string& key, const report& part) { (*fields_)[key].push_back(*part.fields_); }

std::string as_utf8(std::string_view bytes) {
    using json = nlohmann::ordered_json;
    return json::parse(json(bytes).dump(-1, ' ', false, json::error_handler_t::replace));
}

std::string report::json() const {
    // A file's name need not be UTF-8.
    return fields_->dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace trivet::cli
