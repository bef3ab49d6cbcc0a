#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string_view>

#include "hip/call.hpp"
#include "trivet/devices.hpp"

namespace trivet::compat {
namespace {

struct choice {
    bool gpu = false;
    std::string failure = {};
};

/// A failure is also printed, once, since few of the vendors' statuses could tell its cause.
choice choose_device() {
    const char* const variable = std::getenv("TRIVET_DEVICE");
    const std::string asked = variable ? variable : "";
    if (asked.empty() || asked == "auto") {
        if (gpu_available()) return {true};
        for (const gpu_info& gpu : list_devices().gpus)
            std::fprintf(stderr, "trivet: using the CPU: %s\n", gpu.problem.c_str());
        return {false};
    }
    if (asked == "cpu") return {false};
    std::string failure = "trivet: TRIVET_DEVICE is '" + asked + "'; use cpu or gpu, or unset it";
    try {
        if (asked == "gpu") return {context::gpu().is_gpu()};
    } catch (const error& e) {
        failure = std::string(e.what()) + "; TRIVET_DEVICE=gpu asks for one, so unset it to use the CPU";
    }
    std::fprintf(stderr, "%s\n", failure.c_str());
    return {false, failure};
}

std::size_t host_bytes(int pages_name) {
    const auto bytes = static_cast<std::size_t>(sysconf(pages_name)) * sysconf(_SC_PAGESIZE);
    return std::min(bytes, static_cast<std::size_t>(host_memory_bytes()));
}

#ifdef TRIVET_HAS_CUDA
cudaError_t describe(hipDeviceProp_t& out, int ordinal) {
    cudaDeviceProp gpu{};
    if (const cudaError_t status = cudaGetDeviceProperties(&gpu, ordinal)) return status;
    out = {{},
           gpu.totalGlobalMem,
           gpu.sharedMemPerBlock,
           gpu.warpSize,
           gpu.maxThreadsPerBlock,
           gpu.multiProcessorCount,
           gpu.l2CacheSize,
           gpu.major,
           gpu.minor,
           0,
           0,
           gpu.memoryBusWidth,
           gpu.managedMemory,
           {gpu.maxGridSize[0], gpu.maxGridSize[1], gpu.maxGridSize[2]}};
    std::string_view(gpu.name).copy(out.name, sizeof(out.name) - 1);
    if (const cudaError_t status = cudaDeviceGetAttribute(&out.clockRate, cudaDevAttrClockRate, ordinal)) return status;
    return cudaDeviceGetAttribute(&out.memoryClockRate, cudaDevAttrMemoryClockRate, ordinal);
}
#endif

}  // namespace

bool on_gpu() {
    static const choice& chosen = *new choice(choose_device());  // outlives the destructors of a program's globals
    if (!chosen.failure.empty()) throw error(errc::no_device, chosen.failure);
    return chosen.gpu;
}

int current_device() {
    int ordinal = 0;
    if (on_gpu()) check(hipGetDevice(&ordinal));
    return ordinal;
}

lane::lane(int device) : context_(on_gpu() ? context::gpu(nullptr, device) : context::cpu()), device_(device) {
    if (!on_gpu() && device != 0) throw error(errc::no_device, "trivet: the CPU is device 0, and there is no other");
}

extern "C" {

hipError_t hipGetDeviceCount(int* count) {
    return hip_call([&] {
        NEED_POINTER(count);
        ON_CUDA(cudaGetDeviceCount(count));
        *count = 1;
        return hipSuccess;
    });
}

hipError_t hipGetDevice(int* device) {
    return hip_call([&] {
        NEED_POINTER(device);
        ON_CUDA(cudaGetDevice(device));
        *device = 0;
        return hipSuccess;
    });
}

hipError_t hipSetDevice(int device) {
    return hip_call([&] {
        ON_CUDA(cudaSetDevice(device));
        return device == 0 ? hipSuccess : hipErrorInvalidDevice;
    });
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
    return hip_call([&] {
        NEED_POINTER(properties);
        ON_CUDA(describe(*properties, device));
        if (device != 0) return hipErrorInvalidDevice;
        const context host = lane().ctx();
        *properties = {{}, host_bytes(_SC_PHYS_PAGES), 0, 1, 1, host.threads(), 0, 0, 0, 0, 0, 0, 1, {1, 1, 1}};
        host.name().copy(properties->name, sizeof(properties->name) - 1);
        return hipSuccess;
    });
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
    return hip_call([&] {
        NEED_POINTER(value);
        hipDeviceProp_t p{};
        if (const hipError_t status = hipGetDeviceProperties(&p, device)) return status;
        const std::map<int, int> known = {
            {hipDeviceAttributeClockRate, p.clockRate},
            {hipDeviceAttributeL2CacheSize, p.l2CacheSize},
            {hipDeviceAttributeComputeCapabilityMajor, p.major},
            {hipDeviceAttributeComputeCapabilityMinor, p.minor},
            {hipDeviceAttributeManagedMemory, p.managedMemory},
            {hipDeviceAttributeMaxGridDimX, p.maxGridSize[0]},
            {hipDeviceAttributeMaxGridDimY, p.maxGridSize[1]},
            {hipDeviceAttributeMaxGridDimZ, p.maxGridSize[2]},
            {hipDeviceAttributeMaxThreadsPerBlock, p.maxThreadsPerBlock},
            {hipDeviceAttributeMemoryBusWidth, p.memoryBusWidth},
            {hipDeviceAttributeMemoryClockRate, p.memoryClockRate},
            {hipDeviceAttributeMultiprocessorCount, p.multiProcessorCount},
            {hipDeviceAttributeMaxSharedMemoryPerBlock, static_cast<int>(p.sharedMemPerBlock)},
            {hipDeviceAttributeWarpSize, p.warpSize}};
        insist(known.contains(attribute), fault::value, "attribute is not one that this runtime knows");
        *value = known.at(attribute);
        return hipSuccess;
    });
}

hipError_t hipMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
    return hip_call([&] {
        NEED_POINTER(free_bytes);
        NEED_POINTER(total_bytes);
        ON_CUDA(cudaMemGetInfo(free_bytes, total_bytes));
        *free_bytes = host_bytes(_SC_AVPHYS_PAGES);
        *total_bytes = host_bytes(_SC_PHYS_PAGES);
        return hipSuccess;
    });
}

hipError_t hipDeviceSynchronize() {
    return hip_call([] {
        ON_CUDA(cudaDeviceSynchronize());
        return hipSuccess;
    });
}

// Not cudaDeviceReset, which would pull the context from under trivet's memory pool and other libraries.
hipError_t hipDeviceReset() {
    return hip_call([] {
        const hipError_t status = hipDeviceSynchronize();
        free_all();
        return status;
    });
}

}  // extern "C"
}  // namespace trivet::compat
