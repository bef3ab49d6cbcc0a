#include "cusparse/streams.hpp"

#include <map>

namespace trivet::compat::cusparse {
namespace {

void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // or the program would find it
    refuse(fault::internal, cudaGetErrorString(status));
}

int current_device() {
    int device = 0;
    check(cudaGetDevice(&device));
    return device;
}

/// Runs its function at the end of the scope.
template <class Undo>
struct at_end {
    Undo undo;
    ~at_end() { undo(); }
};
template <class Undo>
at_end(Undo) -> at_end<Undo>;

/// Runs `work` on a new stream, and lets it make the calls that any capture would forbid.
void aside(const std::function<void(cudaStream_t)>& work) {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    check(cudaThreadExchangeStreamCaptureMode(&mode));
    const at_end restore{[&] { cudaThreadExchangeStreamCaptureMode(&mode); }};
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const at_end destroy{[&] { cudaStreamDestroy(stream); }};
    work(stream);
}

}  // namespace

settings::settings(cusparseHandle_t handle) {
    NEED_HANDLE(handle);
    cusparsePointerMode_t mode{};
    need_success(ORIGINAL(cusparseGetPointerMode)(handle, &mode));
    scalars_on_device = mode == CUSPARSE_POINTER_MODE_DEVICE;
    need_success(ORIGINAL(cusparseGetStream)(handle, &stream));
    cudaStreamCaptureStatus capture{};
    check(cudaStreamIsCapturing(stream, &capture));
    capturing = capture != cudaStreamCaptureStatusNone;
}

const context& passing_context(const settings& now) {
    thread_local auto& contexts = *new std::map<int, context>;  // outlives the destructors of a program's globals
    const int device = current_device();
    if (!contexts.contains(device)) contexts.emplace(device, context::gpu(nullptr, device));
    contexts.at(device).set_stream(now.stream);
    return contexts.at(device);
}

void behind_the_scenes(cusparseHandle_t handle, const std::function<void()>& calls) {
    const settings now(handle);
    if (!now.capturing) return calls();
    aside([&](cudaStream_t stream) {
        need_success(ORIGINAL(cusparseSetStream)(handle, stream));
        const at_end restore{[&] { ORIGINAL(cusparseSetStream)(handle, now.stream); }};
        calls();
        check(cudaStreamSynchronize(stream));
    });
}

lodging::lodging(const settings& now) : context_(context::gpu(now.stream)), device_(current_device()) {
    check(cudaEventCreateWithFlags(&used_, cudaEventDisableTiming));
}

lodging::~lodging() { cudaEventDestroy(used_); }

void lodging::mark_use() { check(cudaEventRecord(used_, context_.stream())); }

void lodging::leave(const std::function<void()>& free) noexcept {
    context_.set_stream(nullptr);  // the latest may be gone
    guard([&] {
        const int device = current_device();
        if (device != device_) check(cudaSetDevice(device_));
        const at_end restore{[&] {
            context_.set_stream(nullptr);
            if (device != device_) cudaSetDevice(device);
        }};
        aside([&](cudaStream_t stream) {
            check(cudaStreamWaitEvent(stream, used_));
            context_.set_stream(stream);
            free();
        });
    });
}

}  // namespace trivet::compat::cusparse
