#pragma once

#include "core/factor/colouring.hpp"
#include "core/triangular/triangle.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

/// `earlier` lists each row's earlier neighbours, and has a row at least.
core::colouring colour(const backend& cpu, core::dependencies earlier);

}  // namespace trivet::cpu
