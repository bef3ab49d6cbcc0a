// A GPU's memory, and large copies to and from it. Needs no CUDA header.
#pragma once

#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// Of the whole card.
std::int64_t memory_bytes(const backend& gpu);

/// CUDA passes pageable memory through pinned memory on one thread, at a fraction of the bus's speed. This does it on
/// several, and waits. It returns false, having done nothing, for a copy that would not gain. The GPU must be current.
bool copy_staged(CUstream_st* stream, void* to, const void* from, std::size_t bytes);

}  // namespace trivet::gpu
