#include "runtime/gpu_memory.hpp"

#include <cuda_runtime.h>
#include <omp.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <thread>

#include "runtime/gpu_card.hpp"

namespace trivet::gpu {
namespace {

/// A copy passes in chunks through a ring of slots. The host's threads fill or empty them piece by piece, while the bus
/// works on others.
constexpr int slots = 8;
/// Each chunk takes some 40 microseconds of CUDA's calls, and nothing overlaps the first and the last.
constexpr std::size_t fewest_chunks = 4, least_slot_bytes = 256 << 10, most_slot_bytes = 4 << 20;
constexpr std::size_t least_bytes = fewest_chunks * least_slot_bytes, pieces_of_slot = 16, page_bytes = 4 << 10;

bool is_pageable(const void* memory) {
    cudaPointerAttributes found{};
    check(cudaPointerGetAttributes(&found, memory));
    return found.type == cudaMemoryTypeUnregistered;
}

/// Null if no memory can be pinned. It lasts until the process ends, or the device is reset.
char* pinned_ring() {
    static void* ring = nullptr;
    static std::optional<std::uint64_t> id;
    if (ring && allocation_id(ring) == id) return static_cast<char*>(ring);
    if (cudaMallocHost(&ring, slots * most_slot_bytes) != cudaSuccess) cudaGetLastError(), ring = nullptr;
    id = allocation_id(ring);
    return static_cast<char*>(ring);
}

class staged_copy {
public:
    staged_copy(cudaStream_t stream, char* to, const char* from, std::size_t bytes, char* ring)
        : stream_(stream), to_(to), from_(from), ring_(ring), bytes_(bytes), uploads_(is_pageable(from)) {}
    staged_copy(const staged_copy&) = delete;
    staged_copy& operator=(const staged_copy&) = delete;
    ~staged_copy() {
        for (cudaEvent_t event : crossed_)
            if (event) cudaEventDestroy(event);
    }

    /// The calling thread also tends the bus, and is the only one that calls CUDA.
    void run() {
        for (cudaEvent_t& event : crossed_) check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
        if (!uploads_) tend_bus();
#pragma omp parallel
        {
            // Fresh pages cost more than the copy, and the ring spans too few huge ones for all the threads.
            const std::size_t touched = uploads_ ? 0 : bytes_;
#pragma omp for schedule(static)
            for (std::size_t at = 0; at < touched; at += page_bytes) to_[at] = 0;
            const bool tends = omp_get_thread_num() == 0, copies = !tends || omp_get_num_threads() <= 2;
            for (int idle = 0; status_ == cudaSuccess && (next_piece_ < bytes_ || (tends && done_ < chunks_));) {
                const bool has_work = tends && tend_bus();
                idle = (copies && copy_piece()) || has_work ? 0 : std::min(idle + 1, spins);
                if (idle > 0) idle < spins ? spare_the_core() : std::this_thread::yield();
            }
        }
        check(status_);
    }

private:
    /// After so many, the thread that the others wait for may well be off its core.
    static constexpr int spins = 2048;

    /// Another thread may share it.
    static void spare_the_core() {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }

    std::size_t length_of(std::size_t chunk) const { return std::min(slot_bytes_, bytes_ - chunk * slot_bytes_); }
    /// What the threads have copied through a chunk's slot, once they are through with that chunk.
    std::size_t copied_after(std::size_t chunk) const { return chunk / slots * slot_bytes_ + length_of(chunk); }

    bool copy_piece() {
        std::size_t at = next_piece_;
        const std::size_t chunk = at / slot_bytes_;
        if (at >= bytes_ || chunk >= done_ + (uploads_ ? slots : 0)) return false;
        if (!next_piece_.compare_exchange_weak(at, at + piece_bytes_)) return true;
        char* const place = ring_ + at % (slots * slot_bytes_);
        const std::size_t length = std::min(piece_bytes_, bytes_ - at);
        uploads_ ? std::memcpy(place, from_ + at, length) : std::memcpy(to_ + at, place, length);
        copied_[chunk % slots] += length;
        return true;
    }

    /// Queues the chunks whose slots are ready, and counts one that has crossed. Returns whether there were any.
    bool tend_bus() {
        const std::size_t before = queued_ + done_;
        const auto note = [&](cudaError_t status) {
            if (status != cudaSuccess) status_ = status;
        };
        for (; queued_ < std::min(chunks_, done_ + slots); ++queued_) {
            const std::size_t slot = queued_ % slots, at = queued_ * slot_bytes_;
            if (copied_[slot] < (uploads_ ? copied_after(queued_) : queued_ / slots * slot_bytes_)) break;
            char* const place = ring_ + slot * slot_bytes_;
            note(cudaMemcpyAsync(uploads_ ? to_ + at : place, uploads_ ? place : from_ + at, length_of(queued_),
                                 cudaMemcpyDefault, stream_));
            note(cudaEventRecord(crossed_[slot], stream_));
        }
        const cudaError_t oldest = done_ < queued_ ? cudaEventQuery(crossed_[done_ % slots]) : cudaErrorNotReady;
        oldest == cudaErrorNotReady ? void(cudaGetLastError()) : note(oldest);
        if (oldest == cudaSuccess) ++done_;
        return queued_ + done_ > before;
    }

    cudaStream_t stream_;
    char* to_;
    const char* from_;
    char* ring_;
    const std::size_t bytes_, slot_bytes_ = std::min(std::bit_floor(bytes_ / fewest_chunks), most_slot_bytes);
    const std::size_t piece_bytes_ = slot_bytes_ / pieces_of_slot, chunks_ = (bytes_ + slot_bytes_ - 1) / slot_bytes_;
    const bool uploads_;
    std::array<cudaEvent_t, slots> crossed_{};
    std::size_t queued_ = 0;
    alignas(64) std::atomic<std::size_t> next_piece_ = 0;
    alignas(64) std::atomic<std::size_t> done_ = 0;
    std::atomic<cudaError_t> status_ = cudaSuccess;
    alignas(64) std::array<std::atomic<std::size_t>, slots> copied_{};
};

}  // namespace

bool copy_staged(CUstream_st* stream, void* to, const void* from, std::size_t bytes) {
    static std::mutex in_use;
    if (bytes < least_bytes || omp_get_max_threads() == 1 || omp_in_parallel()) return false;
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(stream, &capture));
    if (capture != cudaStreamCaptureStatusNone || is_pageable(to) == is_pageable(from)) return false;
    const std::unique_lock turn(in_use, std::try_to_lock);
    char* ring = turn ? pinned_ring() : nullptr;
    if (!ring) return false;
    // Work in the queue may still use the host's side.
    check(cudaStreamSynchronize(stream));
    staged_copy(stream, static_cast<char*>(to), static_cast<const char*>(from), bytes, ring).run();
    return true;
}

}  // namespace trivet::gpu
