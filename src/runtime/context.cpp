#include "trivet/context.hpp"

#include "runtime/checks.hpp"
#include "runtime/dispatch.hpp"

namespace trivet {

const char* version() { return TRIVET_VERSION; }

context::context(std::shared_ptr<detail::device> device) : device_(std::move(device)) {}

context context::cpu(int threads) {
    require(threads >= 0, "context", "the thread count is {}; use 0 for the default", threads);
    return context(cpu::open_device(threads));
}

#ifdef TRIVET_HAS_GPU
int gpu_count() { return gpu::why_unavailable() ? 0 : gpu::device_count(); }

context context::gpu(CUstream_st* stream, int ordinal) {
    if (const auto reason = gpu::why_unavailable()) fail(errc::no_device, "context", "no GPU: {}", *reason);
    return context(gpu::open_device(stream, ordinal));
}
#else
int gpu_count() { return 0; }

context context::gpu(CUstream_st* /*stream*/, int /*ordinal*/) {
    fail(errc::no_device, "context", "no GPU: this build has no CUDA back end; build again with nvcc on the PATH");
}
#endif

bool gpu_available() { return gpu_count() > 0; }

context context::automatic() { return gpu_available() ? gpu() : cpu(); }

bool context::is_gpu() const { return device_->is_gpu; }
std::string context::name() const { return device_->name(); }
int context::threads() const { return device_->threads; }
CUstream_st* context::stream() const { return device_->stream; }
void context::synchronize() const { device_->synchronize(); }
void context::set_monitor(monitor listener) const { device_->listener = std::move(listener); }

void context::set_stream(CUstream_st* stream) const {
    if (is_gpu()) device_->stream = stream;
}

void* context::allocate(std::size_t bytes) const {
    if (bytes == 0) return nullptr;
    void* const borrowed = device_->lent.take(bytes);
    return borrowed ? borrowed : device_->allocate(bytes);
}

void context::deallocate(void* memory) const noexcept {
    if (memory && !device_->lent.give_back(memory)) device_->deallocate(memory);
}

void context::copy(void* to, const void* from, std::size_t bytes) const {
    if (bytes > 0) device_->copy(to, from, bytes);
}

void context::fill_bytes(void* to, unsigned char byte, std::size_t bytes) const {
    if (bytes > 0) device_->fill_bytes(to, byte, bytes);
}

}  // namespace trivet
