// Every access by which one running warp hands a result to another is in this file.
//
// Publish and poll: an unknown is its own ready flag. All bits set, a NaN, means "not yet", and a result with those
// bits is published as another NaN. Each word is one relaxed atomic access and nothing else is handed over with it,
// so no fence is needed; a 16-byte value is two words, each its own flag. These accesses race by design, and
// compute-sanitizer's racecheck reports the ones in shared memory.
#pragma once

#include <cstring>

#include "gpu/launch.cuh"

namespace trivet::gpu {

/// The byte that fills memory with "not yet".
inline constexpr unsigned char not_yet_byte = 0xff;

/// A T that may not have come yet.
template <class T>
struct alignas(sizeof(T)) awaited {
    using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    static constexpr word not_yet = ~word{0};
    static constexpr int last = sizeof(T) / sizeof(word) - 1;
    word words[last + 1];

    __device__ static awaited absent() {
        awaited a;
        for (word& w : a.words) w = not_yet;
        return a;
    }
    __device__ static awaited of(T value) {
        awaited a;
        memcpy(a.words, &value, sizeof(T));
        for (word& w : a.words) w -= w == not_yet;
        return a;
    }
    __device__ bool pending() const { return words[0] == not_yet || words[last] == not_yet; }
    __device__ T value() const {
        T result;
        memcpy(&result, words, sizeof(T));
        return result;
    }
};

template <class T>
__device__ awaited<T> poll_shared(const awaited<T>* place) {
    awaited<T> a;
    for (int w = 0; w <= a.last; ++w) a.words[w] = static_cast<const volatile awaited<T>*>(place)->words[w];
    return a;
}

template <class T>
__device__ void publish_shared(awaited<T>* place, awaited<T> a) {
    for (int w = 0; w <= a.last; ++w) static_cast<volatile awaited<T>*>(place)->words[w] = a.words[w];
}

template <class T>
__device__ awaited<T> poll(const awaited<T>* place) {
    awaited<T> a;
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(T) == 4)
        asm volatile("ld.relaxed.gpu.global.b32 %0, [%1];" : "=r"(a.words[0]) : "l"(place));
    else if constexpr (sizeof(T) == 8)
        asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(a.words[0]) : "l"(place));
    else
        asm volatile("ld.relaxed.gpu.global.v2.b64 {%0, %1}, [%2];" : "=l"(a.words[0]), "=l"(a.words[1]) : "l"(place));
#else
    a = *place;
#endif
    return a;
}

template <class T>
__device__ void publish(awaited<T>* place, awaited<T> a) {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(T) == 4)
        asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" ::"l"(place), "r"(a.words[0]));
    else if constexpr (sizeof(T) == 8)
        asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(place), "l"(a.words[0]));
    else
        asm volatile("st.relaxed.gpu.global.v2.b64 [%0], {%1, %2};" ::"l"(place), "l"(a.words[0]), "l"(a.words[1]));
#else
    *place = a;
#endif
}

/// Orders the steps of a block, in shared memory. A step is done after `Arrivals` arrivals, and what the arriving warps
/// wrote is then visible. Only the warps of the next step wait for it, and on Hopper they sleep meanwhile.
///
/// Gates are reused every `count` steps, so steps are numbered modulo twice that, and no warp may be `count` steps
/// ahead. The step before the first is done from the start.
template <unsigned Arrivals>
class step_gates {
public:
    static constexpr unsigned count = 64;

    /// The block calls it, and then meets at a barrier.
    __device__ void reset() {
        for (unsigned g = threadIdx.x; g < count; g += blockDim.x) {
#if __CUDA_ARCH__ >= 900
            asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address(g)), "r"(Arrivals) : "memory");
#else
            gates_[g] = 0;
#endif
        }
    }

    /// The warp calls it.
    __device__ void arrive(unsigned step, unsigned arrivals) {
        __syncwarp();
        if (lane_index() != 0) return;
#if __CUDA_ARCH__ >= 900
        asm volatile("mbarrier.arrive.shared.b64 _, [%0], %1;" ::"r"(address(step)), "r"(arrivals) : "memory");
#else
        __threadfence_block();
        atomicAdd(&gates_[step % count], arrivals);
#endif
    }

    /// The warp calls it.
    __device__ void await(unsigned step) {
        const unsigned phase = step / count % 2;
#if __CUDA_ARCH__ >= 900
        asm volatile(
            "{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done bra again; }" ::"r"(
                address(step)),
            "r"(phase)
            : "memory");
#else
        const volatile unsigned long long& arrived = gates_[step % count];
        while (__any_sync(full_warp, arrived / Arrivals % 2 == phase)) {
        }
        __threadfence_block();
#endif
    }

private:
#if __CUDA_ARCH__ >= 900
    __device__ unsigned address(unsigned step) {
        return static_cast<unsigned>(__cvta_generic_to_shared(&gates_[step % count]));
    }
#endif
    unsigned long long gates_[count];
};

}  // namespace trivet::gpu
