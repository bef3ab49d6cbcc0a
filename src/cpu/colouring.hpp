#pragma once

#include "core/colouring.hpp"
#include "core/triangle.hpp"
#include "cpu/backend.hpp"

namespace trivet::cpu {

/// `earlier` lists each row's earlier neighbours, and has a row at least.
core::colouring colour(const backend& cpu, core::dependencies earlier);

}  // namespace trivet::cpu
