#pragma once

#include "core/step.hpp"
#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// Queues a step of core/step.hpp. The files named *_steps.cu instantiate it.
template <class Step>
void run_step(const backend& gpu, std::int64_t count, Step step, core::sum_space space);

/// The same for a row step of core/row_step.hpp.
template <class Step>
void run_row_step(const backend& gpu, std::int64_t rows, Step step, core::sum_space space);

}  // namespace trivet::gpu
