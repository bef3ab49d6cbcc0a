// Stream capture. On the host every call runs at once, so nothing can be recorded, and no graph exists.
#include "hip/call.hpp"

namespace trivet::compat {
extern "C" {

hipError_t hipStreamBeginCapture([[maybe_unused]] hipStream_t stream, hipStreamCaptureMode mode) {
    return hip_call([&] {
        NEED_ENUM(mode, hipStreamCaptureModeGlobal, hipStreamCaptureModeRelaxed);
        ON_CUDA(cudaStreamBeginCapture(reinterpret_cast<cudaStream_t>(stream), cudaStreamCaptureMode(mode)));
        return hipErrorNotSupported;
    });
}

hipError_t hipStreamEndCapture([[maybe_unused]] hipStream_t stream, hipGraph_t* graph) {
    return hip_call([&] {
        NEED_POINTER(graph);
        ON_CUDA(cudaStreamEndCapture(reinterpret_cast<cudaStream_t>(stream), reinterpret_cast<cudaGraph_t*>(graph)));
        return hipErrorNotSupported;
    });
}

hipError_t hipStreamIsCapturing([[maybe_unused]] hipStream_t stream, hipStreamCaptureStatus* status) {
    return hip_call([&] {
        NEED_POINTER(status);
        ON_CUDA(cudaStreamIsCapturing(reinterpret_cast<cudaStream_t>(stream),
                                      reinterpret_cast<cudaStreamCaptureStatus*>(status)));
        *status = hipStreamCaptureStatusNone;
        return hipSuccess;
    });
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* runnable, hipGraph_t graph,
                                        [[maybe_unused]] unsigned long long flags) {
    return hip_call([&] {
        NEED_POINTER(runnable);
        NEED_POINTER(graph);
        ON_CUDA(cudaGraphInstantiateWithFlags(reinterpret_cast<cudaGraphExec_t*>(runnable),
                                              reinterpret_cast<cudaGraph_t>(graph), flags));
        return hipErrorNotSupported;
    });
}

hipError_t hipGraphInstantiate(hipGraphExec_t* runnable, hipGraph_t graph, hipGraphNode_t* /*failed*/, char* /*log*/,
                               size_t /*log_bytes*/) {
    return hipGraphInstantiateWithFlags(runnable, graph, 0);
}

hipError_t hipGraphLaunch(hipGraphExec_t runnable, [[maybe_unused]] hipStream_t stream) {
    return hip_call([&] {
        NEED_POINTER(runnable);
        ON_CUDA(cudaGraphLaunch(reinterpret_cast<cudaGraphExec_t>(runnable), reinterpret_cast<cudaStream_t>(stream)));
        return hipErrorNotSupported;
    });
}

hipError_t hipGraphExecDestroy(hipGraphExec_t runnable) {
    return hip_call([&] {
        NEED_POINTER(runnable);
        ON_CUDA(cudaGraphExecDestroy(reinterpret_cast<cudaGraphExec_t>(runnable)));
        return hipErrorNotSupported;
    });
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
    return hip_call([&] {
        NEED_POINTER(graph);
        ON_CUDA(cudaGraphDestroy(reinterpret_cast<cudaGraph_t>(graph)));
        return hipErrorNotSupported;
    });
}

}  // extern "C"
}  // namespace trivet::compat
