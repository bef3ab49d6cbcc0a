#include "trivet/context.hpp"

#include <algorithm>
#include <optional>

#include "runtime/checks.hpp"
#include "runtime/cpu.hpp"
#include "runtime/gpu_card.hpp"
#include "trivet/devices.hpp"

namespace trivet {

const char* version() { return TRIVET_VERSION; }

context::context(std::shared_ptr<detail::device> device) : device_(std::move(device)) {}

context context::cpu(int threads) {
    require(threads >= 0, "context", "the thread count is {}; use 0 for the default", threads);
    return context(cpu::open_device(threads));
}

#ifdef TRIVET_HAS_GPU
namespace {

/// Why `attempt` found no GPU; empty if it found one.
template <class Attempt>
std::string refusal_of(Attempt&& attempt) {
    try {
        attempt();
        return {};
    } catch (const gpu::unusable& refused) {
        return refused.reason;
    }
}

}  // namespace

int gpu_count() {
    try {
        return static_cast<int>(std::ranges::count_if(gpu::cards(), &gpu_info::usable, &gpu::card::info));
    } catch (const error&) {
        return 0;
    }
}

device_list list_devices() {
    device_list found{{"cpu", "cuda"}, gpu::built_architectures(), {}, {}};
    found.problem = refusal_of(gpu::cards);
    if (!found.problem.empty()) return found;
    for (gpu::card& card : gpu::cards()) {
        found.gpus.push_back(card.info);
        found.gpus.back().problem = refusal_of([&] { card.open(); });
    }
    return found;
}

void release_gpu_memory() {
    if (!gpu::started()) return;
    for (gpu::card& card : gpu::cards()) card.empty_pool();
}

context context::gpu(CUstream_st* stream, int ordinal) { return context(gpu::open_device(stream, ordinal)); }

context context::automatic() {
    std::optional<context> chosen;
    const int count = gpu_available() ? static_cast<int>(gpu::cards().size()) : -1;
    for (int ordinal = -1; ordinal < count && !chosen; ++ordinal) refusal_of([&] { chosen = gpu(nullptr, ordinal); });
    return chosen ? *chosen : cpu();
}
#else
int gpu_count() { return 0; }

device_list list_devices() {
    return {{"cpu"}, {}, {}, "this build has no CUDA back end; build again with nvcc on the PATH"};
}

void release_gpu_memory() {}

context context::gpu(CUstream_st* /*stream*/, int /*ordinal*/) {
    fail(errc::no_device, "context", "no GPU: {}", list_devices().problem);
}

context context::automatic() { return cpu(); }
#endif

bool gpu_available() { return gpu_count() > 0; }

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
