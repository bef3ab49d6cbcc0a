// The part of the CUDA runtime that trivet calls, on host memory. Every call finishes before it returns.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "intrinsics.hpp"

enum cudaError_t {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorInsufficientDriver = 35,
    cudaErrorNoDevice = 100,
};
enum cudaMemcpyKind { cudaMemcpyDefault = 4 };
enum { cudaMemAllocationTypePinned, cudaMemLocationTypeDevice, cudaMemPoolAttrReleaseThreshold };
enum { cudaFuncAttributeMaxDynamicSharedMemorySize };

using cudaStream_t = struct CUstream_st*;
using cudaMemPool_t = void*;

struct cudaDeviceProp {
    char name[256];
    int multiProcessorCount, l2CacheSize;
    std::size_t sharedMemPerBlockOptin, totalGlobalMem;
};
struct cudaMemPoolProps {
    int allocType;
    struct {
        int type, id;
    } location;
};
struct cudaFuncAttributes {
    std::size_t sharedSizeBytes;
    int maxDynamicSharedSizeBytes;
};
struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    std::size_t dynamicSmemBytes;
    cudaStream_t stream;
};

namespace simulator {
inline constexpr std::size_t memory_bytes = std::size_t{8} << 30;

/// A call that has nothing to do here.
inline constexpr auto succeeds = [](auto&&...) { return cudaSuccess; };
}  // namespace simulator

inline constexpr auto cudaSetDevice = simulator::succeeds, cudaGetLastError = simulator::succeeds,
                      cudaStreamSynchronize = simulator::succeeds, cudaMemPoolCreate = simulator::succeeds,
                      cudaMemPoolSetAttribute = simulator::succeeds, cudaMemPoolTrimTo = simulator::succeeds,
                      cudaFuncGetAttributes = simulator::succeeds, cudaFuncSetAttribute = simulator::succeeds;

inline const char* cudaGetErrorString(cudaError_t status) {
    return status == cudaErrorInvalidConfiguration ? "invalid configuration" : "simulated failure";
}
inline cudaError_t cudaGetDevice(int* ordinal) { return *ordinal = 0, cudaSuccess; }
inline cudaError_t cudaGetDeviceCount(int* count) { return *count = 1, cudaSuccess; }
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* device, int /*ordinal*/) {
    *device = {"simulated GPU", 4, 50 << 20, simulator::shared_bytes, simulator::memory_bytes};
    return cudaSuccess;
}
inline cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
    return *free = *total = simulator::memory_bytes, cudaSuccess;
}
inline cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t, cudaStream_t) {
    if (bytes > simulator::memory_bytes || posix_memalign(memory, 256, bytes) != 0) return cudaErrorMemoryAllocation;
    std::memset(*memory, 0x7b, std::min(bytes, std::size_t{1} << 28));  // junk, as on a GPU
    return cudaSuccess;
}
inline cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
    return *memory = std::malloc(bytes), cudaSuccess;
}
inline cudaError_t cudaFreeHost(void* memory) { return std::free(memory), cudaSuccess; }
inline cudaError_t cudaFreeAsync(void* memory, cudaStream_t) { return std::free(memory), cudaSuccess; }
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind, cudaStream_t) {
    return std::memmove(to, from, bytes), cudaSuccess;
}
inline cudaError_t cudaMemsetAsync(void* to, int byte, std::size_t bytes, cudaStream_t) {
    return std::memset(to, byte, bytes), cudaSuccess;
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
    if (config->blockDim.x < 1 || config->blockDim.x > 1024 || config->dynamicSmemBytes > simulator::shared_bytes)
        return cudaErrorInvalidConfiguration;
    const std::tuple<Parameters...> parameters(arguments...);
    simulator::run(config->gridDim.x, config->blockDim.x, config->dynamicSmemBytes,
                   [&] { std::apply(kernel, parameters); });
    return cudaSuccess;
}
