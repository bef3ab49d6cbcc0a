#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "hip/call.hpp"

namespace trivet::compat {
namespace {

enum class memory_kind { device, managed, pinned };

struct allocation {
    std::byte* start;
    std::size_t bytes;
    memory_kind kind;
    int device;
};

/// What this runtime has handed out. CUDA tells an allocation's extent only through its driver, and the host not at
/// all.
class registry {
public:
    /// Never destroyed, since a program's globals may free memory in their destructors.
    static registry& instance() {
        static registry& all = *new registry;
        return all;
    }

    void add(const allocation& made) {
        const std::scoped_lock lock(mutex_);
        live_.insert_or_assign(made.start, made);
    }
    bool remove(const void* start) {
        const std::scoped_lock lock(mutex_);
        return live_.erase(start) > 0;
    }
    std::optional<allocation> around(const void* inside) {
        const std::scoped_lock lock(mutex_);
        const auto after = live_.upper_bound(inside);
        if (after == live_.begin()) return {};
        const allocation& found = std::prev(after)->second;
        return std::less<>()(inside, found.start + found.bytes) ? std::optional(found) : std::nullopt;
    }
    std::vector<allocation> on(int device) {
        const std::scoped_lock lock(mutex_);
        std::vector<allocation> found;
        for (const auto& [start, made] : live_)
            if (made.device == device) found.push_back(made);
        return found;
    }

private:
    std::mutex mutex_;
    std::map<const void*, allocation> live_;
};

hipError_t obtain(void** memory, std::size_t bytes, [[maybe_unused]] memory_kind kind) {
    // Pinned memory is portable and mapped whatever the flags say, as all of it is under unified addressing.
    ON_CUDA(kind == memory_kind::device    ? cudaMalloc(memory, bytes)
            : kind == memory_kind::managed ? cudaMallocManaged(memory, bytes)
                                           : cudaMallocHost(memory, bytes));
    *memory = context::cpu().allocate(bytes);
    return hipSuccess;
}

hipError_t allocate(void** memory, std::size_t bytes, memory_kind kind) {
    return hip_call([&] {
        NEED_POINTER(memory);
        *memory = nullptr;
        if (bytes == 0) return hipSuccess;
        const hipError_t status = obtain(memory, bytes, kind);
        if (status == hipSuccess)
            registry::instance().add({static_cast<std::byte*>(*memory), bytes, kind, current_device()});
        return status;
    });
}

hipError_t release(void* memory, [[maybe_unused]] bool pinned) {
    return hip_call([&] {
        if (!memory) return hipSuccess;
        const bool known = registry::instance().remove(memory);
        ON_CUDA(pinned ? cudaFreeHost(memory) : cudaFree(memory));
        if (!known) return hipErrorInvalidValue;
        context::cpu().deallocate(memory);
        return hipSuccess;
    });
}

/// `height` lines of `width` bytes.
struct transfer {
    void* to;
    std::size_t to_pitch;
    const void* from;
    std::size_t from_pitch, width, height;
    hipMemcpyKind kind;

    bool contiguous() const { return height == 1 || (to_pitch == width && from_pitch == width); }
    void* to_line(std::size_t line) const { return static_cast<std::byte*>(to) + line * to_pitch; }
    const void* from_line(std::size_t line) const { return static_cast<const std::byte*>(from) + line * from_pitch; }
};

#ifdef TRIVET_HAS_CUDA
/// Queued on `stream` if there is one, else with cudaMemcpy's waiting.
cudaError_t cuda_copy(const transfer& t, std::optional<hipStream_t> stream) {
    const auto kind = static_cast<cudaMemcpyKind>(t.kind);
    const auto queue = reinterpret_cast<cudaStream_t>(stream.value_or(nullptr));
    const auto copy_line = [&](std::size_t line, std::size_t bytes) {
        return stream ? cudaMemcpyAsync(t.to_line(line), t.from_line(line), bytes, kind, queue)
                      : cudaMemcpy(t.to_line(line), t.from_line(line), bytes, kind);
    };
    if (t.contiguous()) return copy_line(0, t.width * t.height);
    if (t.to_pitch <= INT32_MAX && t.from_pitch <= INT32_MAX)  // cudaDeviceProp::memPitch
        return stream ? cudaMemcpy2DAsync(t.to, t.to_pitch, t.from, t.from_pitch, t.width, t.height, kind, queue)
                      : cudaMemcpy2D(t.to, t.to_pitch, t.from, t.from_pitch, t.width, t.height, kind);
    for (std::size_t line = 0; line < t.height; ++line)
        if (const cudaError_t status = copy_line(line, t.width)) return status;
    return cudaSuccess;
}
#endif

hipError_t copy(const transfer& t, [[maybe_unused]] std::optional<hipStream_t> stream) {
    return hip_call([&] {
        if (t.kind < hipMemcpyHostToHost || t.kind > hipMemcpyDefault) return hipErrorInvalidMemcpyDirection;
        if (t.width == 0 || t.height == 0) return hipSuccess;
        insist(t.to && t.from, fault::pointer, "a side of the copy is a null pointer");
        insist(t.width <= t.to_pitch && t.width <= t.from_pitch, fault::size, "the width of the copy exceeds a pitch");
        ON_CUDA(cuda_copy(t, stream));
        const std::size_t lines = t.contiguous() ? 1 : t.height;
        for (std::size_t line = 0; line < lines; ++line)
            std::memmove(t.to_line(line), t.from_line(line), t.width * (t.height / lines));
        return hipSuccess;
    });
}

}  // namespace

std::optional<std::size_t> bytes_from(const void* inside) {
    const auto found = registry::instance().around(inside);
    if (!found) return {};
    return found->start + found->bytes - static_cast<const std::byte*>(inside);
}

void free_all() {
    for (const allocation& made : registry::instance().on(current_device()))
        release(made.start, made.kind == memory_kind::pinned);
}

extern "C" {

hipError_t hipMalloc(void** memory, size_t bytes) { return allocate(memory, bytes, memory_kind::device); }
hipError_t hipMallocManaged(void** memory, size_t bytes, unsigned /*flags*/) {
    return allocate(memory, bytes, memory_kind::managed);
}
hipError_t hipHostMalloc(void** memory, size_t bytes, unsigned /*flags*/) {
    return allocate(memory, bytes, memory_kind::pinned);
}
hipError_t hipFree(void* memory) { return release(memory, false); }
hipError_t hipHostFree(void* memory) { return release(memory, true); }

hipError_t hipMemGetAddressRange(hipDeviceptr_t* base, size_t* bytes, hipDeviceptr_t inside) {
    return hip_call([&] {
        const auto found = registry::instance().around(inside);
        if (!found) return hipErrorInvalidDevicePointer;
        if (base) *base = found->start;
        if (bytes) *bytes = found->bytes;
        return hipSuccess;
    });
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
    return copy({to, bytes, from, bytes, bytes, 1, kind}, std::nullopt);
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
    return copy({to, bytes, from, bytes, bytes, 1, kind}, stream);
}

hipError_t hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       hipMemcpyKind kind) {
    return copy({to, to_pitch, from, from_pitch, width, height, kind}, std::nullopt);
}

hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                            hipMemcpyKind kind, hipStream_t stream) {
    return copy({to, to_pitch, from, from_pitch, width, height, kind}, stream);
}

hipError_t hipMemsetAsync(void* to, int byte, size_t bytes, [[maybe_unused]] hipStream_t stream) {
    return hip_call([&] {
        if (bytes == 0) return hipSuccess;
        NEED_POINTER(to);
        ON_CUDA(cudaMemsetAsync(to, byte, bytes, reinterpret_cast<cudaStream_t>(stream)));
        std::memset(to, byte, bytes);
        return hipSuccess;
    });
}

// Waits, since the memory may be managed or pinned, and read by the host next.
hipError_t hipMemset(void* to, int byte, size_t bytes) {
    const hipError_t status = hipMemsetAsync(to, byte, bytes, nullptr);
    return status == hipSuccess ? hipStreamSynchronize(nullptr) : status;
}

}  // extern "C"
}  // namespace trivet::compat
