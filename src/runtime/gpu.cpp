#include "runtime/gpu.hpp"

#include <cuda_runtime.h>
#include <fmt/core.h>

#include <map>
#include <mutex>

#include "trivet/error.hpp"

namespace trivet::gpu {
namespace {

/// Returns the device that was current.
int make_current(int ordinal) noexcept {
    int previous = ordinal;
    cudaGetDevice(&previous);
    if (previous != ordinal) cudaSetDevice(ordinal);
    return previous;
}

class current_device {
public:
    explicit current_device(int ordinal) : previous_(make_current(ordinal)) {}
    current_device(const current_device&) = delete;
    current_device& operator=(const current_device&) = delete;
    ~current_device() { make_current(previous_); }

private:
    int previous_;
};

/// What all contexts on one GPU share, for the life of the process.
struct card {
    std::string name;
    device_limits limits;
    cudaMemPool_t pool;
};

card describe(int ordinal) {
    cudaDeviceProp device{};
    check(cudaGetDeviceProperties(&device, ordinal));
    card found{
        device.name,
        {ordinal, device.multiProcessorCount, static_cast<int>(device.sharedMemPerBlockOptin), device.l2CacheSize},
        nullptr};
    cudaMemPoolProps pool{};
    pool.allocType = cudaMemAllocationTypePinned;
    pool.location.type = cudaMemLocationTypeDevice;
    pool.location.id = ordinal;
    check(cudaMemPoolCreate(&found.pool, &pool));
    // Mapping memory costs more than an analysis, so the pool keeps some; the rest goes back for other libraries.
    std::uint64_t kept = device.totalGlobalMem / 16;
    check(cudaMemPoolSetAttribute(found.pool, cudaMemPoolAttrReleaseThreshold, &kept));
    return found;
}

const card& card_at(int ordinal) {
    static std::mutex mutex;
    static std::map<int, card> cards;
    const std::scoped_lock lock(mutex);
    if (!cards.contains(ordinal)) cards.emplace(ordinal, describe(ordinal));
    return cards.at(ordinal);
}

class cuda_device final : public detail::device {
public:
    explicit cuda_device(int ordinal) : gpu(card_at(ordinal)) { is_gpu = true; }

    std::string name() const override { return gpu.name; }
    void synchronize() override {
        const current_device here(gpu.limits.ordinal);
        check(cudaStreamSynchronize(stream));
    }
    void* allocate(std::size_t bytes) override {
        const current_device here(gpu.limits.ordinal);
        void* memory = nullptr;
        const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, gpu.pool, stream);
        if (status == cudaErrorMemoryAllocation) report_out_of_memory(bytes);
        check(status);
        return memory;
    }
    void deallocate(void* memory) noexcept override {
        const current_device here(gpu.limits.ordinal);
        cudaFreeAsync(memory, stream);
    }
    void copy(void* to, const void* from, std::size_t bytes) override {
        const current_device here(gpu.limits.ordinal);
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    }
    void fill_bytes(void* to, unsigned char byte, std::size_t bytes) override {
        const current_device here(gpu.limits.ordinal);
        check(cudaMemsetAsync(to, byte, bytes, stream));
    }

    const card& gpu;
    std::shared_ptr<cublasContext> blas;
    std::shared_ptr<void> mailbox;

private:
    [[noreturn]] void report_out_of_memory(std::size_t bytes) const {
        cudaGetLastError();
        cudaMemPoolTrimTo(gpu.pool, 0);
        std::size_t free = 0, total = 0;
        cudaMemGetInfo(&free, &total);
        throw error(errc::out_of_memory,
                    fmt::format("trivet: out of GPU memory: {} MiB were asked for, and {} has {} of {} MiB free; use a "
                                "smaller problem, single precision or the CPU",
                                bytes >> 20, gpu.name, free >> 20, total >> 20));
    }
};

}  // namespace

backend::backend(const context& ctx) : context(ctx), previous_ordinal_(make_current(limits().ordinal)) {}
backend::~backend() { make_current(previous_ordinal_); }

const device_limits& backend::limits() const { return static_cast<cuda_device&>(device()).gpu.limits; }
std::shared_ptr<cublasContext>& backend::blas_handle() const { return static_cast<cuda_device&>(device()).blas; }

std::int64_t* backend::mailbox() const {
    std::shared_ptr<void>& held = static_cast<cuda_device&>(device()).mailbox;
    if (!held) {
        void* memory = nullptr;
        check(cudaMallocHost(&memory, sizeof(std::int64_t)));
        held.reset(memory, cudaFreeHost);
    }
    return static_cast<std::int64_t*>(held.get());
}

std::optional<std::string> why_unavailable() {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && count > 0) return {};
    cudaGetLastError();
    if (status == cudaErrorInsufficientDriver) return "the NVIDIA driver is missing, or too old for this CUDA version";
    return cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status);
}

int device_count() {
    int count = 0;
    check(cudaGetDeviceCount(&count));
    return count;
}

std::shared_ptr<detail::device> open_device(CUstream_st* stream, int ordinal) {
    const int count = device_count();
    if (ordinal == -1) check(cudaGetDevice(&ordinal));
    if (ordinal < 0 || ordinal >= count)
        throw error(errc::no_device,
                    fmt::format("trivet::context: there is no GPU {}; the last is {}", ordinal, count - 1));
    auto gpu = std::make_shared<cuda_device>(ordinal);
    gpu->stream = stream;
    return gpu;
}

void check(int status) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // reported here, so not again by the caller's next CUDA call
    throw error(status == cudaErrorMemoryAllocation ? errc::out_of_memory : errc::device_failure,
                fmt::format("trivet: the GPU reports: {}", cudaGetErrorString(static_cast<cudaError_t>(status))));
}

}  // namespace trivet::gpu
