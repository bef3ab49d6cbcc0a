#pragma once

#include "core/validate.hpp"
#include "cpu/backend.hpp"

namespace trivet::cpu {

/// The least i below `count` that is bad, or core::no_fault. Waits.
template <class IsBad>
std::int64_t first_fault(const backend& device, std::int64_t count, IsBad is_bad);

}  // namespace trivet::cpu
