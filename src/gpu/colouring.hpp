#pragma once

#include "core/colouring.hpp"
#include "core/triangle.hpp"
#include "gpu/backend.hpp"

namespace trivet::gpu {

/// `earlier` lists each row's earlier neighbours, and has a row at least.
core::colouring colour(const backend& gpu, core::dependencies earlier);

}  // namespace trivet::gpu
