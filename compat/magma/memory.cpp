// Allocation and transfers.
#include <algorithm>
#include <cstdlib>

#include "magma/queue.hpp"

namespace trivet::compat {
namespace {

/// SIZE_MAX, which no allocator grants, if the product overflows.
std::size_t bytes_for(std::size_t count, std::size_t element_bytes) {
    return count > SIZE_MAX / element_bytes ? SIZE_MAX : std::max<std::size_t>(count * element_bytes, 1);
}

void* allocate_pinned(std::size_t count, std::size_t element_bytes) {
    void* memory = nullptr;
    insist(hipHostMalloc(&memory, bytes_for(count, element_bytes)) == hipSuccess, fault::host_memory,
           "out of pinned host memory");
    return memory;
}

template <class T, class Allocate>
magma_int_t hand_over(T** memory, Allocate allocate) {
    return magma_call([&] {
        answer(memory, nullptr);
        *memory = static_cast<T*>(allocate());
    });
}

struct transfer {
    const char* routine;
    hipMemcpyKind kind;
    bool waits;
    std::size_t element_bytes;

    void lines(int length, int count, const void* from, int from_step, void* to, int to_step,
               magma_queue_t queue) const {
        magma_void_call(routine, [&] {
            const lane on = lane_of(queue);
            check(hipMemcpy2DAsync(to, to_step * element_bytes, from, from_step * element_bytes, length * element_bytes,
                                   count, kind, on.stream()));
            if (waits) on.ctx().synchronize();
        });
    }
    void vector(int n, const void* from, int from_inc, void* to, int to_inc, magma_queue_t queue) const {
        if (all_legal(routine, {{1, n >= 0}, {3, from_inc > 0}, {5, to_inc > 0}}))
            lines(1, n, from, from_inc, to, to_inc, queue);
    }
    void matrix(int m, int n, const void* from, int from_ld, void* to, int to_ld, magma_queue_t queue) const {
        if (all_legal(routine, {{1, m >= 0}, {2, n >= 0}, {4, from_ld >= m}, {6, to_ld >= m}}))
            lines(m, n, from, from_ld, to, to_ld, queue);
    }
};

}  // namespace

void* allocate(magma_location_t location, std::size_t count, std::size_t element_bytes) {
    constexpr std::size_t host_alignment = 64;
    const std::size_t bytes = bytes_for(count, element_bytes);
    void* memory = nullptr;
    if (location == Magma_DEV)
        check(hipMalloc(&memory, bytes));
    else
        insist(posix_memalign(&memory, host_alignment, bytes) == 0, fault::host_memory, "out of host memory");
    return memory;
}

extern "C" {

#define DEFINE_MALLOC(name, T, element_bytes)                                                \
    magma_int_t name(T** memory, size_t count) {                                             \
        return hand_over(memory, [&] { return allocate(Magma_DEV, count, element_bytes); }); \
    }                                                                                        \
    magma_int_t name##_cpu(T** memory, size_t count) {                                       \
        return hand_over(memory, [&] { return allocate(Magma_CPU, count, element_bytes); }); \
    }                                                                                        \
    magma_int_t name##_pinned(T** memory, size_t count) {                                    \
        return hand_over(memory, [&] { return allocate_pinned(count, element_bytes); });     \
    }
DEFINE_MALLOC(magma_malloc, void, 1)

magma_int_t magma_free(magma_ptr memory) {
    return hipFree(memory) == hipSuccess ? MAGMA_SUCCESS : MAGMA_ERR_INVALID_PTR;
}

magma_int_t magma_free_pinned(void* memory) {
    return hipHostFree(memory) == hipSuccess ? MAGMA_SUCCESS : MAGMA_ERR_INVALID_PTR;
}

magma_int_t magma_free_cpu(void* memory) {
    std::free(memory);
    return MAGMA_SUCCESS;
}

#define DEFINE_TRANSFER(verb, suffix, T, kind, waits)                                                            \
    void verb##vector##suffix(int n, const T* from, int from_inc, T* to, int to_inc, magma_queue_t queue) {      \
        transfer{__func__, kind, waits, sizeof(T)}.vector(n, from, from_inc, to, to_inc, queue);                 \
    }                                                                                                            \
    void verb##matrix##suffix(int m, int n, const T* from, int from_ld, T* to, int to_ld, magma_queue_t queue) { \
        transfer{__func__, kind, waits, sizeof(T)}.matrix(m, n, from, from_ld, to, to_ld, queue);                \
    }
#define DEFINE_DIRECTION(verb, T, kind)    \
    DEFINE_TRANSFER(verb, , T, kind, true) \
    DEFINE_TRANSFER(verb, _async, T, kind, false)
#define DEFINE(p, T, R, norm)                                  \
    DEFINE_MALLOC(magma_##p##malloc, T, sizeof(T))             \
    DEFINE_DIRECTION(magma_##p##set, T, hipMemcpyHostToDevice) \
    DEFINE_DIRECTION(magma_##p##get, T, hipMemcpyDeviceToHost) \
    DEFINE_DIRECTION(magma_##p##copy, T, hipMemcpyDeviceToDevice)
TRIVET_MAGMA_PRECISIONS(DEFINE)

}  // extern "C"
}  // namespace trivet::compat
