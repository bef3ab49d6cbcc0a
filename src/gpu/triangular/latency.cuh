// Ways to take work off a kernel's critical path.
#pragma once

#include "gpu/launch.cuh"

namespace trivet::gpu {

__device__ inline void prefetch_to_l1([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
#endif
}

__device__ inline void prefetch_to_l2([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// Starts a copy of 4, 8 or 16 bytes from global memory.
template <class T>
__device__ void copy_to_shared(T* to, const T* from) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(to))),
                 "l"(from), "n"(sizeof(T))
                 : "memory");
#else
    *to = *from;
#endif
}

/// Makes a group of the thread's copies since the last.
__device__ inline void end_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all the thread's groups but the Latest.
template <int Latest>
__device__ void await_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(Latest) : "memory");
#endif
}

/// `value`, computed here: the compiler would otherwise move the work to its first use, past a wait.
template <class T>
__device__ T pinned(T value) {
#ifdef __CUDA_ARCH__
    if constexpr (core::is_complex<T>)
        value = {pinned(value.re), pinned(value.im)};
    else if constexpr (std::is_same_v<T, double>)
        asm volatile("" : "+d"(value));
    else if constexpr (std::is_same_v<T, float>)
        asm volatile("" : "+f"(value));
    else
        asm volatile("" : "+r"(value));
#endif
    return value;
}

/// A pointer to shared memory as the hardware takes it. With a plain pointer, the compiler finds the block's base
/// again at each use, by a slow instruction.
template <class T>
struct shared_place {
    shared_place() = default;
#ifdef __CUDA_ARCH__
    std::uint32_t address;
    __device__ explicit shared_place(T* p) : address(static_cast<std::uint32_t>(__cvta_generic_to_shared(p))) {}
    /// T is an array of `words`: one of 4 or 8 bytes, or pairs of 8.
    __device__ T load() const {
        T t;
        if constexpr (sizeof(T) == 4) asm volatile("ld.shared.b32 %0, [%1];" : "=r"(t.words[0]) : "r"(address));
        if constexpr (sizeof(T) == 8) asm volatile("ld.shared.b64 %0, [%1];" : "=l"(t.words[0]) : "r"(address));
        if constexpr (sizeof(T) > 8)
            for (unsigned w = 0; w < sizeof(T) / 8; w += 2)
                asm volatile("ld.shared.v2.b64 {%0, %1}, [%2];"
                             : "=l"(t.words[w]), "=l"(t.words[w + 1])
                             : "r"(address + 8 * w));
        return t;
    }
    __device__ void store(T t) const {
        if constexpr (sizeof(T) == 4) asm volatile("st.shared.b32 [%0], %1;" ::"r"(address), "r"(t.words[0]));
        if constexpr (sizeof(T) == 8) asm volatile("st.shared.b64 [%0], %1;" ::"r"(address), "l"(t.words[0]));
        if constexpr (sizeof(T) > 8)
            for (unsigned w = 0; w < sizeof(T) / 8; w += 2)
                asm volatile("st.shared.v2.b64 [%0], {%1, %2};" ::"r"(address + 8 * w), "l"(t.words[w]),
                             "l"(t.words[w + 1]));
    }
    /// Only for code before Hopper, since nvcc 13.0 may never finish compiling loads through it.
    __device__ T* get() const { return static_cast<T*>(__cvta_shared_to_generic(address)); }
#else
    std::uintptr_t address;
    __device__ explicit shared_place(T* p) : address(reinterpret_cast<std::uintptr_t>(p)) {}
    __device__ T* get() const { return reinterpret_cast<T*>(address); }
    __device__ T load() const { return *get(); }
    __device__ void store(T value) const { *get() = value; }
#endif

    __device__ friend shared_place operator+(shared_place p, std::uint32_t count) {
        p.address += count * std::uint32_t{sizeof(T)};
        return p;
    }
    __device__ shared_place pinned() const {
        shared_place p;
        p.address = gpu::pinned(address);
        return p;
    }
};

}  // namespace trivet::gpu
