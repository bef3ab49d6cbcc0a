// The device that the vendor libraries share, as trivet-hip chooses and tracks it.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstddef>
#include <optional>

#include "trivet/context.hpp"

namespace trivet::compat {

/// The choice of TRIVET_DEVICE, or else whether there is a GPU. Made once for the process.
/// @throws error with errc::no_device if the variable asks for what is not there.
bool on_gpu();

/// Throws for an error of the runtime.
void check(hipError_t status);

/// The calling thread's device.
int current_device();

/// The bytes from `inside` to the end of the allocation that holds it, if hipMemGetAddressRange knows one.
std::optional<std::size_t> bytes_from(const void* inside);

/// A context and the HIP stream that it follows: what each vendor's handle or queue holds.
class lane {
public:
    explicit lane(int device = current_device());

    const context& ctx() const { return context_; }
    int device() const { return device_; }
    hipStream_t stream() const { return stream_; }
    void set_stream(hipStream_t stream) {
        stream_ = stream;
        context_.set_stream(reinterpret_cast<CUstream_st*>(stream));
    }

private:
    context context_;
    int device_;
    hipStream_t stream_ = nullptr;
};

}  // namespace trivet::compat
