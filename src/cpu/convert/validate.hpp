#pragma once

#include <array>

#include "core/convert/validate.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

/// For each of two checks, the least i below its count that is bad, or core::no_fault. Waits once.
template <class A, class B>
std::array<std::int64_t, 2> first_faults(const backend& device, core::check<A> a, core::check<B> b);

}  // namespace trivet::cpu
