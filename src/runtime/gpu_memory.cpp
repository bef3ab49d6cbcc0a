#include "runtime/gpu_memory.hpp"

#include <cuda_runtime.h>
#include <omp.h>

#include <algorithm>
#include <cstring>

#include "runtime/gpu_card.hpp"

namespace trivet::gpu {
namespace {

/// One slot is on the bus while the host's threads fill or empty the other.
constexpr std::size_t slot_bytes = 4 << 20, share_bytes = 256 << 10, page_bytes = 4 << 10;

bool is_pageable(const void* memory) {
    cudaPointerAttributes found{};
    check(cudaPointerGetAttributes(&found, memory));
    return found.type == cudaMemoryTypeUnregistered;
}

/// Null if no memory can be pinned. They last until the process ends, or the device is reset.
char* pinned_slots() {
    static void* slots = nullptr;
    static std::optional<std::uint64_t> id;
    if (slots && allocation_id(slots) == id) return static_cast<char*>(slots);
    if (cudaMallocHost(&slots, 2 * slot_bytes) != cudaSuccess) cudaGetLastError(), slots = nullptr;
    id = allocation_id(slots);
    return static_cast<char*>(slots);
}

void copy_on_threads(char* to, const char* from, std::size_t bytes) {
#pragma omp parallel for schedule(static)
    for (std::size_t at = 0; at < bytes; at += share_bytes)
        std::memcpy(to + at, from + at, std::min(share_bytes, bytes - at));
}

void upload(cudaStream_t stream, char* to, const char* from, std::size_t bytes, char* slots) {
    for (std::size_t at = 0; at < bytes; at += slot_bytes) {
        char* slot = slots + at % (2 * slot_bytes);
        copy_on_threads(slot, from + at, std::min(slot_bytes, bytes - at));
        check(cudaStreamSynchronize(stream));
        check(cudaMemcpyAsync(to + at, slot, std::min(slot_bytes, bytes - at), cudaMemcpyDefault, stream));
    }
    check(cudaStreamSynchronize(stream));
}

void download(cudaStream_t stream, char* to, const char* from, std::size_t bytes, char* slots) {
    const auto queue = [&](std::size_t at) {
        check(cudaMemcpyAsync(slots + at % (2 * slot_bytes), from + at, std::min(slot_bytes, bytes - at),
                              cudaMemcpyDefault, stream));
    };
    queue(0);
    // Fresh pages cost more than the copy, and a slot has too few huge ones for all the threads.
#pragma omp parallel for schedule(static)
    for (std::size_t at = 0; at < bytes; at += page_bytes) to[at] = 0;
    for (std::size_t at = 0; at < bytes; at += slot_bytes) {
        check(cudaStreamSynchronize(stream));
        if (at + slot_bytes < bytes) queue(at + slot_bytes);
        copy_on_threads(to + at, slots + at % (2 * slot_bytes), std::min(slot_bytes, bytes - at));
    }
}

}  // namespace

bool copy_staged(CUstream_st* stream, void* to, const void* from, std::size_t bytes) {
    static std::mutex in_use;
    if (bytes < slot_bytes || omp_get_max_threads() == 1 || omp_in_parallel()) return false;
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(stream, &capture));
    if (capture != cudaStreamCaptureStatusNone || is_pageable(to) == is_pageable(from)) return false;
    const std::unique_lock turn(in_use, std::try_to_lock);
    char* slots = turn ? pinned_slots() : nullptr;
    if (!slots) return false;
    // Work in the queue may still use the host's side.
    check(cudaStreamSynchronize(stream));
    (is_pageable(from) ? upload : download)(stream, static_cast<char*>(to), static_cast<const char*>(from), bytes,
                                            slots);
    return true;
}

}  // namespace trivet::gpu
