// What limits the host's memory. `host_memory_bytes` itself is public, in devices.hpp.
#pragma once

#include <istream>

#include "trivet/devices.hpp"

namespace trivet::detail {

/// The least limit on memory, in bytes, of a process's control groups and those above them; infinity if there is none.
/// @param groups, mounts as /proc/self/cgroup and /proc/self/mountinfo have them.
double cgroup_memory_limit(std::istream& groups, std::istream& mounts);

}  // namespace trivet::detail
