// On the host every call finishes before it returns, so a stream is only a name and an event a time.
#include <chrono>

#include "hip/call.hpp"

struct ihipStream_t {};
struct ihipEvent_t {
    std::optional<std::chrono::steady_clock::time_point> recorded;
};

namespace trivet::compat {
extern "C" {

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
    return hip_call([&] {
        NEED_POINTER(stream);
        insist(flags <= hipStreamNonBlocking, fault::value, "flags is out of range");
        ON_CUDA(cudaStreamCreateWithFlags(reinterpret_cast<cudaStream_t*>(stream), flags));
        *stream = new ihipStream_t;
        return hipSuccess;
    });
}

hipError_t hipStreamCreate(hipStream_t* stream) { return hipStreamCreateWithFlags(stream, hipStreamDefault); }

hipError_t hipStreamSynchronize([[maybe_unused]] hipStream_t stream) {
    return hip_call([&] {
        ON_CUDA(cudaStreamSynchronize(reinterpret_cast<cudaStream_t>(stream)));
        return hipSuccess;
    });
}

hipError_t hipStreamDestroy(hipStream_t stream) {
    return hip_call([&] {
        if (!stream) return hipErrorInvalidHandle;
        ON_CUDA(cudaStreamDestroy(reinterpret_cast<cudaStream_t>(stream)));
        delete stream;
        return hipSuccess;
    });
}

hipError_t hipEventCreate(hipEvent_t* event) {
    return hip_call([&] {
        NEED_POINTER(event);
        ON_CUDA(cudaEventCreate(reinterpret_cast<cudaEvent_t*>(event)));
        *event = new ihipEvent_t;
        return hipSuccess;
    });
}

hipError_t hipEventRecord(hipEvent_t event, [[maybe_unused]] hipStream_t stream) {
    return hip_call([&] {
        if (!event) return hipErrorInvalidHandle;
        ON_CUDA(cudaEventRecord(reinterpret_cast<cudaEvent_t>(event), reinterpret_cast<cudaStream_t>(stream)));
        event->recorded = std::chrono::steady_clock::now();
        return hipSuccess;
    });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
    return hip_call([&] {
        if (!event) return hipErrorInvalidHandle;
        ON_CUDA(cudaEventSynchronize(reinterpret_cast<cudaEvent_t>(event)));
        return hipSuccess;
    });
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
    return hip_call([&] {
        NEED_POINTER(milliseconds);
        if (!start || !stop) return hipErrorInvalidHandle;
        ON_CUDA(cudaEventElapsedTime(milliseconds, reinterpret_cast<cudaEvent_t>(start),
                                     reinterpret_cast<cudaEvent_t>(stop)));
        if (!start->recorded || !stop->recorded) return hipErrorInvalidHandle;
        *milliseconds = std::chrono::duration<float, std::milli>(*stop->recorded - *start->recorded).count();
        return hipSuccess;
    });
}

hipError_t hipEventDestroy(hipEvent_t event) {
    return hip_call([&] {
        if (!event) return hipErrorInvalidHandle;
        ON_CUDA(cudaEventDestroy(reinterpret_cast<cudaEvent_t>(event)));
        delete event;
        return hipSuccess;
    });
}

}  // extern "C"
}  // namespace trivet::compat
