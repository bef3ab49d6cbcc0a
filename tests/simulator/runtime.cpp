// The simulated machine: its GPUs, which of them have a context, and which one each thread uses.
#include <malloc.h>

#include <array>
#include <map>
#include <mutex>
#include <string_view>

#include "cuda.h"
#include "cuda_runtime.h"

namespace simulator {
namespace {

/// GPU 0 lies below those that were pushed. Trivial, so that it outlives every destructor.
thread_local constinit std::array<gpu*, 64> pushed{};
thread_local constinit std::size_t depth = 0;

struct pinned_memory {
    std::mutex mutex;
    std::map<void*, unsigned long long> ids;
    unsigned long long last_id = 0;
};
pinned_memory& pinned = *new pinned_memory;

/// Small ones are left out, lest the lock hide races from the sanitizer.
struct large_allocations {
    static constexpr std::size_t least_bytes = 1 << 20;
    std::mutex mutex;
    std::map<const char*, std::size_t, std::greater<>> bytes;
};
large_allocations& large = *new large_allocations;

gpu& current_gpu() { return depth > 0 ? *pushed[depth - 1] : gpus().front(); }

}  // namespace

std::deque<gpu>& gpus() {
    static auto& all = *new std::deque<gpu>(1);
    return all;
}

int& driver_version() {
    static int version = CUDART_VERSION;
    return version;
}

gpu& use_gpu() {
    if (!current_gpu().has_context) current_gpu().has_context = true;
    return current_gpu();
}

}  // namespace simulator

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    simulator::gpus().at(device).has_context = true;
    *context = reinterpret_cast<CUcontext>(&simulator::gpus().at(device));
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    simulator::pushed.at(simulator::depth++) = reinterpret_cast<simulator::gpu*>(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
    *context = reinterpret_cast<CUcontext>(simulator::pushed.at(--simulator::depth));
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute /*attribute*/, CUdeviceptr address) {
    const std::scoped_lock lock(simulator::pinned.mutex);
    for (const auto& [memory, id] : simulator::pinned.ids) {
        if (reinterpret_cast<CUdeviceptr>(memory) != address) continue;
        *static_cast<unsigned long long*>(value) = id;
        return CUDA_SUCCESS;
    }
    return CUDA_ERROR_INVALID_VALUE;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/, int /*flags*/) {
    const std::string_view wanted = name;
    *function = nullptr;
    if (wanted == "cuDeviceGet") *function = reinterpret_cast<void*>(cuDeviceGet);
    if (wanted == "cuDevicePrimaryCtxRetain") *function = reinterpret_cast<void*>(cuDevicePrimaryCtxRetain);
    if (wanted == "cuCtxPushCurrent") *function = reinterpret_cast<void*>(cuCtxPushCurrent);
    if (wanted == "cuCtxPopCurrent") *function = reinterpret_cast<void*>(cuCtxPopCurrent);
    if (wanted == "cuPointerGetAttribute") *function = reinterpret_cast<void*>(cuPointerGetAttribute);
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
    *version = simulator::driver_version();
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int* ordinal) {
    *ordinal = 0;
    while (&simulator::gpus()[*ordinal] != &simulator::current_gpu()) ++*ordinal;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
    *count = static_cast<int>(simulator::gpus().size());
    return cudaSuccess;
}

/// Four of an H100's multiprocessors.
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* device, int ordinal) {
    const simulator::gpu& gpu = simulator::gpus().at(ordinal);
    *device = {.name = "simulated GPU",
               .major = gpu.capability / 10,
               .minor = gpu.capability % 10,
               .multiProcessorCount = 4,
               .l2CacheSize = 50 << 20,
               .memoryPoolsSupported = gpu.has_pools,
               .memoryBusWidth = 5120,
               .maxThreadsPerMultiProcessor = 2048,
               .maxBlocksPerMultiProcessor = 32,
               .regsPerMultiprocessor = 64 << 10,
               .sharedMemPerBlockOptin = simulator::shared_bytes,
               .sharedMemPerMultiprocessor = simulator::shared_bytes + 1024,
               .reservedSharedMemPerBlock = 1024,
               .totalGlobalMem = simulator::memory_bytes};
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, int attribute, int ordinal) {
    if (attribute == cudaDevAttrMemoryClockRate) return *value = 2'619'000, cudaSuccess;
    *value = simulator::gpus().at(ordinal).double_slowdown;
    return attribute == cudaDevAttrSingleToDoublePrecisionPerfRatio ? cudaSuccess : cudaErrorInvalidValue;
}

/// A kernel's static shared memory and its registers are not modelled.
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
    *attributes = {.sharedSizeBytes = 0, .numRegs = 32, .ptxVersion = __CUDA_ARCH_LIST__ / 10};
    return simulator::use_gpu().loads_kernels ? cudaSuccess : cudaErrorNoKernelImageForDevice;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* /*wanted*/) {
    simulator::gpu& gpu = simulator::use_gpu();
    *pool = reinterpret_cast<cudaMemPool_t>(&gpu);
    return gpu.has_pools ? cudaSuccess : cudaErrorNotSupported;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
    const std::size_t room = simulator::memory_bytes - simulator::use_gpu().pooled_bytes;
    if (bytes > room || posix_memalign(memory, 256, bytes) != 0) return cudaErrorMemoryAllocation;
    std::memset(*memory, 0x7b, std::min(bytes, std::size_t{1} << 28));  // junk, as on a GPU
    if (bytes < simulator::large.least_bytes) return cudaSuccess;
    const std::scoped_lock lock(simulator::large.mutex);
    simulator::large.bytes[static_cast<char*>(*memory)] = bytes;
    return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
    if (simulator::gpu& gpu = simulator::use_gpu(); gpu.last_free_on != stream) gpu.last_free_on = stream;
    if (malloc_usable_size(memory) >= simulator::large.least_bytes) {
        const std::scoped_lock lock(simulator::large.mutex);
        simulator::large.bytes.erase(static_cast<char*>(memory));
    }
    std::free(memory);
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* found, const void* memory) {
    const std::scoped_lock lock(simulator::large.mutex);
    const auto* place = static_cast<const char*>(memory);
    const auto below = simulator::large.bytes.lower_bound(place);
    const bool inside = below != simulator::large.bytes.end() && place < below->first + below->second;
    found->type = inside ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
    if (const cudaError_t status = cudaMalloc(memory, bytes)) return status;
    ++simulator::use_gpu().pinned_allocations;
    const std::scoped_lock lock(simulator::pinned.mutex);
    simulator::pinned.ids[*memory] = ++simulator::pinned.last_id;
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void* memory) {
    const std::scoped_lock lock(simulator::pinned.mutex);
    if (simulator::pinned.ids.erase(memory) == 0) std::abort();
    return cudaFree(memory);
}

cudaError_t cudaDeviceReset() {
    const std::scoped_lock lock(simulator::pinned.mutex);
    for (const auto& [memory, id] : simulator::pinned.ids) cudaFree(memory);
    simulator::pinned.ids.clear();
    return cudaSuccess;
}
