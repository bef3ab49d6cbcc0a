// The part of the CUDA runtime that trivet calls, on host memory. Every call finishes before it returns.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <tuple>

#include "intrinsics.hpp"

#define CUDART_VERSION 13000

enum cudaError_t {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInitializationError = 3,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorInsufficientDriver = 35,
    cudaErrorInvalidDeviceFunction = 98,
    cudaErrorNoDevice = 100,
    cudaErrorNotReady = 600,
    cudaErrorNoKernelImageForDevice = 209,
    cudaErrorJitCompilerNotFound = 221,
    cudaErrorUnsupportedPtxVersion = 222,
    cudaErrorJitCompilationDisabled = 223,
    cudaErrorNotSupported = 801,
};
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone };
enum cudaMemcpyKind { cudaMemcpyDefault = 4 };
enum { cudaMemAllocationTypePinned, cudaMemLocationTypeDevice, cudaMemPoolAttrReleaseThreshold };
enum { cudaFuncAttributeMaxDynamicSharedMemorySize, cudaLaunchAttributeProgrammaticStreamSerialization };
enum { cudaDevAttrSingleToDoublePrecisionPerfRatio, cudaEnableDefault, cudaDevAttrMemoryClockRate };

using cudaStream_t = struct CUstream_st*;
using cudaMemPool_t = struct CUmemPoolHandle_st*;

#define cudaStreamLegacy (reinterpret_cast<cudaStream_t>(1))
#define cudaStreamPerThread (reinterpret_cast<cudaStream_t>(2))

struct cudaDeviceProp {
    char name[256];
    int major, minor, multiProcessorCount, l2CacheSize, memoryPoolsSupported;
    int memoryBusWidth;
    int maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor, regsPerMultiprocessor;
    std::size_t sharedMemPerBlockOptin, sharedMemPerMultiprocessor, reservedSharedMemPerBlock, totalGlobalMem;
};
struct cudaMemPoolProps {
    int allocType;
    struct {
        int type, id;
    } location;
};
struct cudaFuncAttributes {
    std::size_t sharedSizeBytes;
    int numRegs, ptxVersion;
};
struct cudaLaunchAttribute {
    int id;
    struct {
        int programmaticStreamSerializationAllowed;
    } val;
};
struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    std::size_t dynamicSmemBytes;
    cudaStream_t stream;
    cudaLaunchAttribute* attrs;
    unsigned numAttrs;
};

namespace simulator {

inline constexpr std::size_t memory_bytes = std::size_t{8} << 30;

struct gpu {
    int capability = 90, double_slowdown = 2;
    bool has_pools = true, loads_kernels = true;
    bool has_context = false;
    cudaStream_t last_free_on = nullptr;
    /// Since a test last cleared them.
    std::atomic<std::int64_t> launches = 0, largest_grid = 0, pinned_allocations = 0;
    /// Idle in the pool, and of no use to the next allocation. Only a test adds to them.
    std::atomic<std::size_t> pooled_bytes = 0;
};

/// A test may change them before trivet first looks.
std::deque<gpu>& gpus();
int& driver_version();
/// The thread's current GPU, which gets a context.
gpu& use_gpu();

/// A call that has nothing to do here, but needs a context.
inline constexpr auto succeeds = [](auto&&...) {
    use_gpu();
    return cudaSuccess;
};

}  // namespace simulator

inline constexpr auto cudaStreamSynchronize = simulator::succeeds, cudaStreamIsCapturing = simulator::succeeds,
                      cudaDeviceSynchronize = simulator::succeeds, cudaMemPoolSetAttribute = simulator::succeeds,
                      cudaFuncSetAttribute = simulator::succeeds, cudaEventCreateWithFlags = simulator::succeeds,
                      cudaEventRecord = simulator::succeeds, cudaEventQuery = simulator::succeeds,
                      cudaEventDestroy = simulator::succeeds;
using cudaEvent_t = struct CUevent_st*;
inline constexpr unsigned cudaEventDisableTiming = 2;

cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaGetDevice(int* ordinal);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* device, int ordinal);
cudaError_t cudaDeviceGetAttribute(int* value, int attribute, int ordinal);
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version, int flags);
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel);
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* wanted);
cudaError_t cudaMalloc(void** memory, std::size_t bytes);
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream);
cudaError_t cudaMallocHost(void** memory, std::size_t bytes);
cudaError_t cudaFreeHost(void* memory);
/// Frees all pinned memory.
cudaError_t cudaDeviceReset();

inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t status) {
    return status == cudaErrorInvalidConfiguration ? "invalid configuration" : "simulated failure";
}
inline cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
    return *free = *total = simulator::memory_bytes, cudaSuccess;
}
inline cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool, cudaStream_t) {
    return pool ? cudaMalloc(memory, bytes) : cudaErrorInvalidValue;
}
inline cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, std::size_t kept) {
    reinterpret_cast<simulator::gpu*>(pool)->pooled_bytes = kept;
    return simulator::succeeds();
}
inline cudaError_t cudaFree(void* memory) { return cudaFreeAsync(memory, nullptr); }
enum cudaMemoryType { cudaMemoryTypeUnregistered = 0, cudaMemoryTypeDevice = 2 };
struct cudaPointerAttributes {
    cudaMemoryType type;
};
/// Kernels can reach all memory here, whatever this says. It knows only large allocations.
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* found, const void* memory);
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind, cudaStream_t) {
    std::memmove(to, from, bytes);
    return simulator::succeeds();
}
inline cudaError_t cudaMemsetAsync(void* to, int byte, std::size_t bytes, cudaStream_t) {
    std::memset(to, byte, bytes);
    return simulator::succeeds();
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
    if (config->blockDim.x < 1 || config->blockDim.x > 1024 || config->dynamicSmemBytes > simulator::shared_bytes)
        return cudaErrorInvalidConfiguration;
    if (config->numAttrs > 0) return cudaErrorNotSupported;  // these kernels would not wait for the one before
    simulator::gpu& gpu = simulator::use_gpu();
    ++gpu.launches;
    gpu.largest_grid = std::max<std::int64_t>(gpu.largest_grid, config->gridDim.x);
    const std::tuple<Parameters...> parameters(arguments...);
    simulator::run(config->gridDim.x, config->blockDim.x, config->dynamicSmemBytes,
                   [&] { std::apply(kernel, parameters); });
    return cudaSuccess;
}
