#include <utility>

#include "hip/call.hpp"

namespace trivet::compat {
namespace {

thread_local hipError_t last_error = hipSuccess;

constexpr status_text errors[] = {
    STATUS_TEXT(hipSuccess, "no error"),
    STATUS_TEXT(hipErrorInvalidValue, "an argument is invalid"),
    STATUS_TEXT(hipErrorOutOfMemory, "out of memory"),
    STATUS_TEXT(hipErrorNotInitialized, "the runtime could not start"),
    STATUS_TEXT(hipErrorInvalidDevicePointer, "not a device pointer"),
    STATUS_TEXT(hipErrorInvalidMemcpyDirection, "not a direction of copying"),
    STATUS_TEXT(hipErrorNoDevice, "TRIVET_DEVICE names no device that is here; unset it, or set it to cpu"),
    STATUS_TEXT(hipErrorInvalidDevice, "there is no device of that number"),
    STATUS_TEXT(hipErrorInvalidHandle, "not a usable stream or event"),
    STATUS_TEXT(hipErrorNotReady, "the work has not finished"),
    STATUS_TEXT(hipErrorLaunchOutOfResources, "the device lacks the resources for a launch"),
    STATUS_TEXT(hipErrorNotSupported, "not supported"),
    STATUS_TEXT(hipErrorStreamCaptureUnsupported, "the call is not allowed while a stream is captured"),
    STATUS_TEXT(hipErrorStreamCaptureInvalidated, "an earlier error has spoilt the capture"),
    STATUS_TEXT(hipErrorUnknown, "unknown error"),
};

}  // namespace

hipError_t remember(hipError_t status) noexcept {
    if (status == hipSuccess) return status;
#ifdef TRIVET_HAS_CUDA
    cudaGetLastError();  // or the next kernel launch would report it as its own
#endif
    if (status != hipErrorNotReady) last_error = status;
    return status;
}

hipError_t record_hip_error() noexcept {
    switch (faces::record_exception()) {
        case TRIVET_INVALID_ARGUMENT:
            return hipErrorInvalidValue;
        case TRIVET_OUT_OF_MEMORY:
            return hipErrorOutOfMemory;
        case TRIVET_NO_DEVICE:
            return hipErrorNoDevice;
        default:
            return hipErrorUnknown;
    }
}

void check(hipError_t status) {
    if (status != hipSuccess)
        throw error(status == hipErrorOutOfMemory ? errc::out_of_memory : errc::device_failure,
                    std::string("trivet: ") + hipGetErrorString(status));
}

extern "C" {

hipError_t hipPeekAtLastError() {
    hip_call([] {
        ON_CUDA(cudaGetLastError());  // from the program's own kernel launches
        return hipSuccess;
    });
    return last_error;
}

hipError_t hipGetLastError() {
    hipPeekAtLastError();
    return std::exchange(last_error, hipSuccess);
}

const char* hipGetErrorName(hipError_t error) {
    const status_text& text = text_of(error, errors);
    return text.status == error ? text.name : "hipErrorUnknown";
}

const char* hipGetErrorString(hipError_t error) {
    const status_text& text = text_of(error, errors);
#ifdef TRIVET_HAS_CUDA
    if (text.status != error) return cudaGetErrorString(static_cast<cudaError_t>(error));
#endif
    return text.meaning;
}

}  // extern "C"
}  // namespace trivet::compat
