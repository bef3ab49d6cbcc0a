#include "runtime/gpu.hpp"

#include <cuda_runtime.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <new>
#include <optional>
#include <string_view>
#include <thread>

#include "runtime/gpu_card.hpp"
#include "runtime/gpu_memory.hpp"
#include "trivet/error.hpp"

namespace trivet::gpu {
namespace {

/// A smaller card whose limits TRIVET_IMITATE_GPU imposes, for tests.
struct imitation {
    std::string_view name;
    device_limits limits;
    bool has_pools;
};

/// The T4 is a virtual one, which may lack memory pools.
constexpr std::array imitations{imitation{"t4", {40, 64 << 10, 4 << 20, 1024, 16, 64 << 10, 32}, false},
                                imitation{"rtx4090", {128, 99 << 10, 72 << 20, 1536, 24, 100 << 10, 64}, true}};

const imitation* chosen_imitation() {
    const char* name = std::getenv("TRIVET_IMITATE_GPU");
    if (!name || !*name) return nullptr;
    const auto* found = std::ranges::find(imitations, std::string_view(name), &imitation::name);
    if (found == imitations.end())
        throw error(errc::invalid_argument,
                    fmt::format("trivet::context: TRIVET_IMITATE_GPU is '{}'; use t4 or rtx4090, or unset it", name));
    return found;
}

device_limits lesser(const device_limits& a, const device_limits& b) {
    return {std::min(a.multiprocessors, b.multiprocessors),
            std::min(a.shared_bytes, b.shared_bytes),
            std::min(a.l2_bytes, b.l2_bytes),
            std::min(a.resident_threads, b.resident_threads),
            std::min(a.resident_blocks, b.resident_blocks),
            std::min(a.resident_shared_bytes, b.resident_shared_bytes),
            std::max(a.double_slowdown, b.double_slowdown)};
}

/// What a context keeps that cudaDeviceReset destroys. The pool and its memory survive that.
class resettable {
public:
    resettable() {
        check(cudaMallocHost(&mailbox, sizeof(std::int64_t)));
        id_ = allocation_id(mailbox);
    }
    resettable(const resettable&) = delete;
    resettable& operator=(const resettable&) = delete;
    ~resettable() {
        if (!forked() && is_alive())
            cudaFreeHost(mailbox);
        else if (blas)
            new (std::nothrow) std::shared_ptr(blas);  // destroying it would free what now belongs to others
    }

    /// The address alone would not tell, since a later allocation may have it.
    bool is_alive() const { return allocation_id(mailbox) == id_; }

    void* mailbox = nullptr;
    std::shared_ptr<cublasContext> blas;

private:
    std::optional<std::uint64_t> id_;
};

constexpr const char* way_out_of_memory =
    "free what other libraries have cached (torch.cuda.empty_cache(), CuPy's "
    "get_default_memory_pool().free_all_blocks(), XLA_PYTHON_CLIENT_PREALLOCATE=false for JAX), or use a smaller "
    "problem, single precision or the CPU";

class cuda_device final : public detail::device {
public:
    cuda_device(card& opened, const imitation* imitated)
        : gpu(opened),
          limits(imitated ? lesser(opened.limits, imitated->limits) : opened.limits),
          imitated_(imitated),
          pool_(imitated && !imitated->has_pools ? nullptr : opened.pool()) {
        is_gpu = true;
    }
    ~cuda_device() override {
        if (kept_) release([&] { kept_.reset(); });
    }

    /// Comes before every use of the stream. An imitation switches as if another GPU were current, to test that.
    current_card enter() {
        last_user_.store(std::this_thread::get_id(), std::memory_order_relaxed);
        return current_card(gpu, imitated_ != nullptr);
    }

    std::string name() const override {
        return imitated_ ? fmt::format("{} imitating {}", gpu.info.name, imitated_->name) : gpu.info.name;
    }
    void synchronize() override {
        const current_card here = enter();
        check(cudaStreamSynchronize(stream));
    }
    void* allocate(std::size_t bytes) override {
        const current_card here = enter();
        if (!pool_) refuse_capture();
        void* memory = nullptr;
        const auto take = [&] {
            return pool_ ? cudaMallocFromPoolAsync(&memory, bytes, pool_, stream) : cudaMalloc(&memory, bytes);
        };
        cudaError_t status = take();
        if (status == cudaErrorMemoryAllocation && pool_ && !is_capturing()) {
            // The pool's idle pieces may be too small each, and enough together.
            cudaGetLastError();
            check(cudaStreamSynchronize(stream));
            check(cudaMemPoolTrimTo(pool_, 0));
            status = take();
        }
        if (status == cudaErrorMemoryAllocation) report_out_of_memory(bytes);
        check(status);
        return memory;
    }
    void deallocate(void* memory) noexcept override {
        // cudaStreamPerThread is another stream in each thread. The legacy stream waits for them all.
        const bool elsewhere = stream == cudaStreamPerThread && last_user_.load() != std::this_thread::get_id();
        cudaStream_t after = elsewhere ? cudaStreamLegacy : stream;
        release([&] {
            if (pool_) {
                cudaFreeAsync(memory, after);
            } else {
                cudaStreamSynchronize(after);
                cudaFree(memory);
            }
        });
    }
    void copy(void* to, const void* from, std::size_t bytes) override {
        const current_card here = enter();
        if (!copy_staged(stream, to, from, bytes)) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    }
    void fill_bytes(void* to, unsigned char byte, std::size_t bytes) override {
        const current_card here = enter();
        check(cudaMemsetAsync(to, byte, bytes, stream));
    }

    resettable& kept() {
        if (!kept_ || !kept_->is_alive()) kept_.emplace();
        return *kept_;
    }

    card& gpu;
    const device_limits limits;

private:
    /// Runs `free` on this GPU. One that is out of reach, after a fork or as the process ends, needs nothing freed.
    template <class Free>
    void release(Free free) const noexcept {
        try {
            const current_card here(gpu, imitated_ != nullptr);
            free();
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        }
    }

    bool is_capturing() const {
        cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
        check(cudaStreamIsCapturing(stream, &capture));
        return capture != cudaStreamCaptureStatusNone;
    }

    void refuse_capture() const {
        if (!is_capturing()) return;
        throw error(errc::invalid_argument,
                    fmt::format("trivet: this call takes scratch, which in a CUDA graph needs memory pools, and {} has "
                                "none; make the call outside the graph",
                                name()));
    }

    [[noreturn]] void report_out_of_memory(std::size_t bytes) const {
        cudaGetLastError();
        if (pool_) cudaMemPoolTrimTo(pool_, 0);
        std::size_t free = 0, total = 0;
        cudaMemGetInfo(&free, &total);
        throw error(errc::out_of_memory,
                    fmt::format("trivet: out of GPU memory: {} MiB were asked for, and {} has {} of {} MiB free; {}",
                                bytes >> 20, gpu.info.name, free >> 20, total >> 20, way_out_of_memory));
    }

    const imitation* imitated_;
    cudaMemPool_t pool_;
    std::optional<resettable> kept_;
    std::atomic<std::thread::id> last_user_;
};

/// How many blocks one multiprocessor holds, by the rules of cuda_occupancy.h.
int resident_blocks(const cuda_device& on, const kernel_facts& kernel, int threads, int shared_bytes) {
    constexpr int warp = 32, schedulers = 4, register_unit = 8, shared_unit = 128;
    const auto units = [](int count, int unit) { return std::max(1, (count + unit - 1) / unit); };
    const int warps_in_registers =
        on.gpu.registers / schedulers / (warp * register_unit * units(kernel.registers, register_unit)) * schedulers;
    const int warps = std::min(on.limits.resident_threads / warp, warps_in_registers);
    const int shared = shared_unit * units(shared_bytes + on.gpu.reserved_shared_bytes, shared_unit);
    return std::min(
        {on.limits.resident_blocks, warps / units(threads, warp), on.limits.resident_shared_bytes / shared});
}

}  // namespace

backend::backend(const context& ctx) : context(ctx), here_(static_cast<cuda_device&>(device()).enter()) {}

const device_limits& backend::limits() const { return static_cast<cuda_device&>(device()).limits; }
std::shared_ptr<cublasContext>& backend::blas_handle() const { return static_cast<cuda_device&>(device()).kept().blas; }

launch_shape backend::fit(const void* kernel, launch_shape wanted) const {
    auto& on = static_cast<cuda_device&>(device());
    const kernel_facts facts = on.gpu.facts_of(kernel);
    const std::size_t shared = wanted.shared_bytes + facts.shared_bytes;
    if (shared > static_cast<std::size_t>(on.limits.shared_bytes))
        throw error(errc::device_failure,
                    fmt::format("trivet: a kernel asks for {} bytes of shared memory, and {} allows {}; use the CPU",
                                shared, name(), on.limits.shared_bytes));
    if (shared > 48 << 10)  // always the card's ceiling, so that one thread cannot undercut another's launch
        check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   on.gpu.limits.shared_bytes - facts.shared_bytes));
    if (wanted.on_each > 0) {
        const int resident = resident_blocks(on, facts, wanted.threads, static_cast<int>(shared));
        const std::int64_t on_each = std::clamp(resident, 1, wanted.on_each);
        wanted.blocks = std::min(wanted.blocks, on_each * on.limits.multiprocessors);
    }
    if (wanted.blocks > INT32_MAX) check(cudaErrorInvalidConfiguration);
    // Code for an earlier architecture does not wait for the kernel before it, whatever card runs it.
    wanted.overlaps = wanted.overlaps && facts.architecture >= 90;
    return wanted;
}

std::int64_t* backend::mailbox() const {
    return static_cast<std::int64_t*>(static_cast<cuda_device&>(device()).kept().mailbox);
}

std::int64_t memory_bytes(const backend& gpu) {
    struct opened : context {
        using context::device;
    };
    return static_cast<cuda_device&>(opened{gpu}.device()).gpu.info.memory_bytes;
}

std::shared_ptr<detail::device> open_device(CUstream_st* stream, int ordinal) {
    std::deque<card>& all = cards();
    if (ordinal == -1) check(cudaGetDevice(&ordinal));
    if (ordinal < 0 || ordinal >= std::ssize(all))
        throw error(errc::no_device,
                    fmt::format("trivet::context: there is no GPU {}; the last is {}", ordinal, all.size() - 1));
    all[ordinal].open();
    auto gpu = std::make_shared<cuda_device>(all[ordinal], chosen_imitation());
    gpu->stream = stream;
    return gpu;
}

const card& card_of(const context& ctx) {
    struct with_device : context {
        using context::device;
    };
    return static_cast<cuda_device&>(with_device{ctx}.device()).gpu;
}

void wait_for_card(const context& ctx) noexcept {
    try {
        const backend here(ctx);
        cudaDeviceSynchronize();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next call that can fail reports it
    }
}

void check(int status) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // reported here, so not again by the caller's next CUDA call
    if (status == cudaErrorMemoryAllocation)
        throw error(errc::out_of_memory, fmt::format("trivet: out of GPU memory; {}", way_out_of_memory));
    throw error(errc::device_failure,
                fmt::format("trivet: the GPU reports: {}", cudaGetErrorString(static_cast<cudaError_t>(status))));
}

}  // namespace trivet::gpu
