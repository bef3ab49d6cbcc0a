#pragma once

#include "core/factor/colouring.hpp"
#include "core/triangular/triangle.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// `earlier` lists each row's earlier neighbours, and has a row at least.
core::colouring colour(const backend& gpu, core::dependencies earlier);

}  // namespace trivet::gpu
