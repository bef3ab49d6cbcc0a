#pragma once

#include "core/convert/csr2csc.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

template <class I>
void csr2csc(const backend& device, const core::transposition<I>& job);

/// values.to[k] = values.from[sources[k]], where each source has core::position_bytes(count) bytes.
void permute(const backend& device, const std::byte* sources, std::int64_t count, core::cargo values);

}  // namespace trivet::cpu
