#pragma once

#include "core/triangular/row_ends.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// Waits.
std::int64_t rows_before_misfit(const backend& gpu, core::misfit_row_end misfit);

}  // namespace trivet::gpu
