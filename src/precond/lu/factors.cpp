#include "precond/lu/factors.hpp"

#include "runtime/checks.hpp"
#include "trivet/devices.hpp"

namespace trivet::precond::lu {

void check_options(const lu_options& o) {
    name_of(o.order);
    const double threshold = o.pivot_threshold.value_or(0);
    require(threshold >= 0 && threshold <= 1, "lu", "pivot_threshold is {}; it must be from 0 to 1", threshold);
    require(o.drop_tolerance >= 0 && o.drop_tolerance <= 1, "lu", "drop_tolerance is {}; it must be from 0 to 1",
            o.drop_tolerance);
    require(o.fill_factor >= 1, "lu", "fill_factor is {}; it must be 1 or more", o.fill_factor);
    require(o.max_bytes.value_or(0) >= 0, "lu", "max_bytes must be 0 or more");
}

double most_host_bytes(const lu_options& options) {
    constexpr double share_of_memory = 0.75;
    return options.max_bytes ? *options.max_bytes : share_of_memory * host_memory_bytes();
}

}  // namespace trivet::precond::lu
