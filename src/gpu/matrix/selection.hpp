#pragma once

#include "core/matrix/selection.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// Waits.
template <class I>
core::selection<I> select_entries(const backend& gpu, core::side_of<I> side);

}  // namespace trivet::gpu
