#include "runtime/gpu_card.hpp"

#include <cuda.h>
#include <cuda_runtime.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>

namespace trivet::gpu {
namespace {

constexpr int oldest_capability = 75;

std::atomic<bool> is_started = false, is_forked_child = false;

constexpr const char* after_fork =
    "CUDA cannot be used in a process that was forked after CUDA had started; start the process afresh (in Python, "
    "with multiprocessing's \"spawn\" method) or use the CPU";

[[noreturn]] void refuse(const std::string& reason) { throw unusable(reason); }

std::string dotted(int capability) { return fmt::format("{}.{}", capability / 10, capability % 10); }

std::string lacks_code(const gpu_info& gpu) {
    const std::string has = fmt::format("{} has compute capability {}", gpu.name, dotted(gpu.compute_capability));
    if (gpu.compute_capability < oldest_capability)
        return fmt::format("{}, and trivet needs {} or later; use the CPU", has, dotted(oldest_capability));
    std::vector<std::string> built;
    for (const int architecture : built_architectures()) built.push_back(dotted(architecture));
    return fmt::format("{}, and this build is for {}; build trivet again with CUDAARCHS={} in the environment", has,
                       fmt::join(built, ", "), gpu.compute_capability);
}

std::string lacks_compiler(const gpu_info& gpu) {
    return lacks_code(gpu) + ", or install a driver that can compile this build's PTX";
}

/// Machine code runs within its own generation. A later one needs the driver to compile PTX, which it can only if it is
/// as new as the toolkit.
std::string evident_problem(const gpu_info& gpu) {
    const std::vector<int> built = built_architectures();
    const auto later = std::ranges::upper_bound(built, gpu.compute_capability);
    if (later == built.begin()) return lacks_code(gpu);
    int driver_version = 0;
    check(cudaDriverGetVersion(&driver_version));
    const bool needs_ptx = later[-1] / 10 != gpu.compute_capability / 10;
    return needs_ptx && driver_version < CUDART_VERSION ? lacks_compiler(gpu) : "";
}

/// The driver's functions that the runtime lacks. Its library is not linked, since a machine may have none.
struct driver {
    decltype(&cuDeviceGet) device_at = find<decltype(cuDeviceGet)>("cuDeviceGet");
    decltype(&cuDevicePrimaryCtxRetain) retain = find<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
    decltype(&cuCtxPushCurrent) push = find<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent");
    decltype(&cuCtxPopCurrent) pop = find<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent");
    decltype(&cuPointerGetAttribute) attribute_of = find<decltype(cuPointerGetAttribute)>("cuPointerGetAttribute");

    static const driver& get() {
        static const driver functions;
        return functions;
    }

    template <class Function>
    static Function* find(const char* name) {
        void* address = nullptr;
#if CUDART_VERSION >= 12050
        check(cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault));
#else
        check(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault));
#endif
        if (!address) refuse(fmt::format("the NVIDIA driver lacks {}; update it", name));
        return reinterpret_cast<Function*>(address);
    }
};

void check_opening(const gpu_info& gpu, cudaError_t status) {
    if (status == cudaSuccess) return;
    cudaGetLastError();
    switch (status) {
        case cudaErrorNoKernelImageForDevice:
        case cudaErrorInvalidDeviceFunction:
            refuse(lacks_code(gpu));
        case cudaErrorUnsupportedPtxVersion:
        case cudaErrorJitCompilerNotFound:
        case cudaErrorJitCompilationDisabled:
            refuse(lacks_compiler(gpu));
        default:
            refuse(fmt::format("{} cannot be opened: {}", gpu.name, cudaGetErrorString(status)));
    }
}

cudaMemPool_t make_pool(const gpu_info& gpu) {
    cudaMemPoolProps wanted{};
    wanted.allocType = cudaMemAllocationTypePinned;
    wanted.location.type = cudaMemLocationTypeDevice;
    wanted.location.id = gpu.ordinal;
    cudaMemPool_t pool = nullptr;
    check(cudaMemPoolCreate(&pool, &wanted));
    // Mapping memory costs more than an analysis, so the pool keeps some; the rest goes back for other libraries.
    std::uint64_t kept = gpu.memory_bytes / 16;
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
    return pool;
}

std::deque<card> find_cards() {
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess || count == 0) {
        cudaGetLastError();
        if (status == cudaErrorInsufficientDriver)
            refuse(fmt::format("the NVIDIA driver is missing, or too old for CUDA {}", CUDART_VERSION / 1000));
        if (status == cudaErrorInitializationError)  // as when another library started it before a fork
            refuse(fmt::format("the driver did not start. The usual cause: {}", after_fork));
        refuse(cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status));
    }
    pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
    std::deque<card> found;
    for (int ordinal = 0; ordinal < count; ++ordinal) found.emplace_back(ordinal);
    is_started = true;
    return found;
}

}  // namespace

card::card(int ordinal) {
    cudaDeviceProp device{};
    check(cudaGetDeviceProperties(&device, ordinal));
    info = {.ordinal = ordinal,
            .name = device.name,
            .compute_capability = 10 * device.major + device.minor,
            .multiprocessors = device.multiProcessorCount,
            .memory_bytes = static_cast<std::int64_t>(device.totalGlobalMem),
            .problem = {}};
    info.problem = evident_problem(info);
    limits = {.multiprocessors = device.multiProcessorCount,
              .shared_bytes = static_cast<int>(device.sharedMemPerBlockOptin),
              .l2_bytes = device.l2CacheSize,
              .resident_threads = device.maxThreadsPerMultiProcessor,
              .resident_blocks = device.maxBlocksPerMultiProcessor,
              .resident_shared_bytes = static_cast<int>(device.sharedMemPerMultiprocessor),
              .double_slowdown = 0};
    check(cudaDeviceGetAttribute(&limits.double_slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal));
    int kilohertz = 0;
    check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, ordinal));
    // Two transfers a cycle. A card that shares the host's memory may give no figures.
    constexpr double least_bandwidth = 100;
    peak_bandwidth = std::max(2e-6 * kilohertz * device.memoryBusWidth / 8, least_bandwidth);
    registers = device.regsPerMultiprocessor;
    reserved_shared_bytes = static_cast<int>(device.reservedSharedMemPerBlock);
    has_pools_ = device.memoryPoolsSupported != 0;
}

CUcontext card::retained_context() const {
    CUdevice device = 0;
    CUcontext primary = nullptr;
    CUresult status = driver::get().device_at(&device, info.ordinal);
    if (status == CUDA_SUCCESS) status = driver::get().retain(&primary, device);
    check_opening(info, static_cast<cudaError_t>(status));  // the two lists of codes agree
    return primary;
}

// After cudaDeviceReset the primary context is inactive until it is retained again.
void card::push() {
    if (driver::get().push(context_) != CUDA_SUCCESS) check(driver::get().push(retained_context()));
}

void card::empty_pool() {
    if (const std::scoped_lock lock(mutex_); !pool_) return;
    const current_card here(*this);
    check(cudaDeviceSynchronize());  // memory whose release is still queued would stay
    check(cudaMemPoolTrimTo(pool_, 0));
}

void card::open() {
    if (!info.usable()) refuse(info.problem);
    const std::scoped_lock lock(mutex_);
    if (is_open_) return;
    if (!context_) context_ = retained_context();
    const current_card here(*this);
    cudaFuncAttributes attributes{};
    check_opening(info, cudaFuncGetAttributes(&attributes, probe_kernel()));
    if (has_pools_) pool_ = make_pool(info);
    is_open_ = true;
}

kernel_facts card::facts_of(const void* kernel) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = kernels_.find(kernel); known != kernels_.end()) return known->second;
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel));
    return kernels_[kernel] = {static_cast<int>(attributes.sharedSizeBytes), attributes.numRegs, attributes.ptxVersion};
}

// Going back with cudaSetDevice would make a context on the earlier GPU, which is GPU 0 in a thread that never chose.
current_card::current_card(card& gpu, bool always) {
    if (forked()) refuse(after_fork);
    int current = -1;
    cudaGetDevice(&current);
    if (current == gpu.info.ordinal && !always) return;
    gpu.push();
    switched_ = true;
}

current_card::~current_card() {
    CUcontext popped = nullptr;
    if (switched_) driver::get().pop(&popped);
}

std::deque<card>& cards() {
    if (forked()) refuse(after_fork);
    static auto& all = *new std::deque<card>(find_cards());  // outlives contexts in static storage
    return all;
}

bool started() noexcept { return is_started && !is_forked_child; }

std::optional<std::uint64_t> allocation_id(const void* memory) {
    unsigned long long id = 0;
    const auto address = reinterpret_cast<CUdeviceptr>(memory);
    if (driver::get().attribute_of(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, address) != CUDA_SUCCESS) return std::nullopt;
    return id;
}

bool forked() noexcept { return is_forked_child; }

}  // namespace trivet::gpu
