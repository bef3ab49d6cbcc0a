#include "harness.hpp"

#include <omp.h>

#include <algorithm>

namespace trivet::bench {
namespace {

/// A run that takes longer is timed once.
constexpr double long_run_ms = 500;

bool chosen(const std::vector<std::string>& choices, const std::string& name) {
    return choices.empty() || std::ranges::count(choices, name) > 0;
}

/// CPU peers take their thread count from OpenMP.
class openmp_threads {
public:
    explicit openmp_threads(const context& ctx) {
        if (!ctx.is_gpu()) omp_set_num_threads(ctx.threads());
    }
    openmp_threads(const openmp_threads&) = delete;
    openmp_threads& operator=(const openmp_threads&) = delete;
    ~openmp_threads() { omp_set_num_threads(before_); }

private:
    int before_ = omp_get_max_threads();
};

}  // namespace

std::vector<routine>& routines() {
    static std::vector<routine> all;
    return all;
}

bool add_routine(routine r) {
    routines().push_back(std::move(r));
    return true;
}

session::session(context ctx, const settings& options, instruments& tools, report& results)
    : ctx_(std::move(ctx)), options_(options), tools_(tools), results_(results) {}

types session::types_for(const workload& w) const {
    types type = options_.type;
    type.is_complex = type.is_complex || (w.set() != "systems" && w.matrix().is_complex);
    return type;
}

bool session::wants(const std::string& variant) const { return chosen(options_.variants, variant); }

double session::time_once(const contender& c) {
    const openmp_threads threads(ctx_);
    if (c.reset) c.reset();
    return tools_.milliseconds(c.run);
}

double session::median_time(const contender& c, int repeats) {
    std::vector<double> times = {time_once(c)};
    while (times.front() <= long_run_ms && std::ssize(times) < repeats) times.push_back(time_once(c));
    std::ranges::sort(times);
    return times[times.size() / 2];
}

double session::time_aside(const std::function<void()>& run) {
    time_once({run});
    return median_time({run}, std::min(3, options_.repeats));
}

outcome session::measure(const std::string& who, const judge& check, const contender& c) {
    if (c.recorded_ms > 0) return {.ms = c.recorded_ms};
    check.poison();
    const double first = time_once(c);
    outcome result{.workspace = c.workspace, .fault = check.fault()};
    if (!result.fault.empty()) return result;
    // A CPU's last cache takes several runs to settle on a working set, which would favour whoever comes second.
    double spent = first;
    for (int run = 0; !ctx_.is_gpu() && run < 20 && spent < 50; ++run) spent += time_once(c);
    const bool ran_before = !warm_.insert(who).second;
    result.ms = ran_before && first > long_run_ms ? first : median_time(c, options_.repeats);
    if (c.details) result.details = c.details();
    return result;
}

void session::compare(row heading, const judge& check, const contender& ours, const std::vector<rival>& rivals) {
    heading.threads = ctx_.is_gpu() ? 0 : ctx_.threads();
    heading.ours = measure(heading.routine, check, ours);
    bool compared = false;
    for (const rival& r : rivals) {
        if (!chosen(options_.peers, r.name)) continue;
        try {
            const auto theirs = (openmp_threads(ctx_), r.prepare());
            if (!theirs) continue;
            heading.theirs = measure(heading.routine + r.name, check, *theirs);
        } catch (const std::exception& failure) {
            heading.theirs = {.fault = failure.what()};
        }
        heading.peer = r.name;
        results_.add(heading);
        compared = true;
    }
    if (!compared) results_.add(heading);
}

}  // namespace trivet::bench
