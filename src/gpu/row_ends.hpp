#pragma once

#include "core/row_ends.hpp"
#include "gpu/backend.hpp"

namespace trivet::gpu {

/// Waits.
std::int64_t rows_before_misfit(const backend& gpu, core::misfit_row_end misfit);

}  // namespace trivet::gpu
