// The frame of every HIP entry point: its checks, then CUDA's call of the same name, or else the host's version.
#pragma once

#include "common/checks.hpp"
#include "common/device.hpp"

#ifdef TRIVET_HAS_CUDA
#include <cuda_runtime_api.h>

/// On a GPU, returns the outcome of this CUDA call. HIP and CUDA number their errors alike.
#define ON_CUDA(call) \
    if (on_gpu()) return static_cast<hipError_t>(call)
#else
#define ON_CUDA(call) static_cast<void>(0)
#endif

namespace trivet::compat {

/// Keeps a failure for hipGetLastError.
hipError_t remember(hipError_t status) noexcept;
/// Inside a catch block.
hipError_t record_hip_error() noexcept;

template <class Body>
hipError_t hip_call(Body&& body) noexcept {
    try {
        on_gpu();
        return remember(body());
    } catch (...) {
        return remember(record_hip_error());
    }
}

/// Frees what hipMalloc and its kin have allocated on the current device.
void free_all();

}  // namespace trivet::compat
