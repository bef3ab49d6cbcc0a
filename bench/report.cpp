#include "report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "workload.hpp"

namespace trivet::bench {

const char* commit();

namespace {

/// The ratios of some rows that share their routine, threads and peer.
struct summary {
    std::string routine, variant, set, peer;
    int threads = 0, count = 0;
    double log_sum = 0, least = INFINITY;
    std::string least_at = {};

    double geometric_mean() const { return std::exp(log_sum / count); }
};

/// The row's own set, and the unions that hold it and of which every part was measured.
std::vector<std::string> groups_of(const row& r, const std::vector<row>& rows) {
    const auto measured = [&](const std::string& set) {
        return std::ranges::any_of(rows, [&](const row& o) { return o.routine == r.routine && o.set == set; });
    };
    std::vector<std::string> names = {r.set};
    for (const auto& [name, sets] : workload_groups())
        if (sets.size() > 1 && std::ranges::count(sets, r.set) > 0 && std::ranges::all_of(sets, measured))
            names.push_back(name);
    return names;
}

/// For each variant, and for all of a routine's variants together as "all".
std::vector<summary> summarise(const std::vector<row>& rows) {
    std::map<std::tuple<std::string, std::string, int, std::string, std::string>, summary> groups;
    for (const row& r : rows) {
        if (!r.has_ratio()) continue;
        std::vector<std::string> variants = {r.variant};
        if (std::ranges::any_of(rows, [&](const row& o) { return o.routine == r.routine && o.variant != r.variant; }))
            variants.emplace_back("all");
        for (const std::string& set : groups_of(r, rows))
            for (const std::string& variant : variants) {
                const summary empty{r.routine, variant, set, r.peer, r.threads};
                summary& s = groups.try_emplace({r.routine, r.peer, r.threads, variant, set}, empty).first->second;
                ++s.count;
                s.log_sum += std::log(r.ratio());
                if (r.ratio() < s.least) s.least = r.ratio(), s.least_at = r.workload;
            }
    }
    std::vector<summary> all;
    all.reserve(groups.size());
    for (const auto& group : groups) all.push_back(group.second);
    return all;
}

double per_nanosecond(double amount, double ms) { return ms > 0 ? amount / ms / 1e6 : 0; }

std::string shown(double value, int decimals) { return value > 0 ? fmt::format("{:.{}f}", value, decimals) : "-"; }

std::string with_threads(const std::string& name, int threads) {
    return threads > 0 ? fmt::format("{}/{}", name, threads) : name;
}

void add_outcome(nlohmann::ordered_json& to, const std::string& prefix, const outcome& o) {
    to[prefix + "ms"] = o.ms > 0 ? nlohmann::ordered_json(o.ms) : nullptr;
    to[prefix + "workspace"] = o.workspace;
    for (const auto& [name, value] : o.details) to[prefix + name] = value;
    if (!o.fault.empty()) to[prefix + "fault"] = o.fault;
}

constexpr std::string_view row_format =
    "{:<12} {:<11} {:<17} {:>9} {:>6} {:>5} {:>7} {:>7}  {:<12} {:>9} {:>7} {:>6} {}\n";

}  // namespace

report::report(std::string device, double copy_gbs) : device_(std::move(device)), copy_gbs_(copy_gbs) {
    fmt::print("trivet {} on {}; a copy moves {:.0f} GB/s\n\n", commit(), device_, copy_gbs_);
    fmt::print(row_format, "routine", "variant", "workload", "ms", "GB/s", "limit", "GFlop/s", "work MB", "peer", "ms",
               "work MB", "ratio", "");
}

void report::add(const row& r) {
    rows_.push_back(r);
    std::string notes;
    for (const auto& [prefix, o] : {std::pair("", &r.ours), std::pair("peer_", &r.theirs)}) {
        for (const auto& [name, value] : o->details) notes += fmt::format(" {}{}={:.4g}", prefix, name, value);
        if (!o->fault.empty()) notes += fmt::format(" {}FAULT: {}", prefix, o->fault);
    }
    const double gbs = per_nanosecond(r.bytes, r.ours.ms);
    const auto megabytes = [](const outcome& o) { return shown(static_cast<double>(o.workspace) / 1e6, 1); };
    fmt::print(row_format, with_threads(r.routine, r.threads), r.variant, r.workload, shown(r.ours.ms, 4),
               shown(gbs, 0), gbs > 0 ? shown(100 * gbs / copy_gbs_, 0) + "%" : "-",
               shown(per_nanosecond(r.flops, r.ours.ms), 1), megabytes(r.ours), r.peer, shown(r.theirs.ms, 4),
               megabytes(r.theirs), shown(r.has_ratio() ? r.ratio() : 0, 2), notes);
    std::fflush(stdout);
}

bool report::failed() const {
    return std::ranges::any_of(rows_, [](const row& r) { return !r.ours.fault.empty(); });
}

void report::print_summary() const {
    constexpr std::string_view format = "{:<12} {:<11} {:<10} {:<12} {:>4} {:>14} {:>7} {}\n";
    const std::vector<summary> all = summarise(rows_);
    if (all.empty()) return;
    fmt::print("\n");
    fmt::print(format, "routine", "variant", "set", "peer", "rows", "geometric mean", "least", "");
    for (const summary& s : all)
        fmt::print(format, with_threads(s.routine, s.threads), s.variant, s.set, s.peer, s.count,
                   shown(s.geometric_mean(), 2), shown(s.least, 2), s.least_at);
}

std::string report::json() const {
    using object = nlohmann::ordered_json;
    const auto heading = [](const auto& of) {
        object o = {{"routine", of.routine}, {"variant", of.variant}, {"set", of.set}, {"peer", of.peer}};
        if (of.threads > 0) o["threads"] = of.threads;
        return o;
    };
    object rows = object::array(), summaries = object::array();
    for (const row& r : rows_) {
        object& o = rows.emplace_back(heading(r));
        o["workload"] = r.workload;
        o["scalar"] = std::string(r.type.is_complex ? "complex-" : "") + (r.type.is_double ? "double" : "float");
        o["index_bits"] = 8 * r.type.index_bytes();
        add_outcome(o, "", r.ours);
        add_outcome(o, "peer_", r.theirs);
        if (r.has_ratio()) o["ratio"] = r.ratio();
        if (const double gbs = per_nanosecond(r.bytes, r.ours.ms); gbs > 0) {
            o["gbs"] = gbs;
            o["of_limit"] = gbs / copy_gbs_;
        }
        if (const double gflops = per_nanosecond(r.flops, r.ours.ms); gflops > 0) o["gflops"] = gflops;
    }
    for (const summary& s : summarise(rows_)) {
        object& o = summaries.emplace_back(heading(s));
        o["count"] = s.count;
        o["geometric_mean"] = s.geometric_mean();
        o["least"] = s.least;
        o["least_at"] = s.least_at;
    }
    const object all = {
        {"commit", commit()}, {"device", device_}, {"copy_gbs", copy_gbs_}, {"rows", rows}, {"summaries", summaries}};
    return all.dump(1, ' ', false, object::error_handler_t::replace) + "\n";
}

}  // namespace trivet::bench
