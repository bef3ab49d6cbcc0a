// Every access by which one running warp hands a result to another is in this file.
//
// Publish and poll: an unknown is its own ready flag. A word whose top 32 bits are set, a NaN, means "not yet", and
// a result like that is published as another NaN. Each word is one relaxed atomic access and nothing else is handed
// over with it, so no fence is needed; a longer value is several words, each its own flag. These accesses race by
// design, and compute-sanitizer's racecheck reports the ones in shared memory. A flag that stands for other data needs
// a `fence` before it is published and after it is seen.
#pragma once

#include <cstring>

#include "gpu/triangular/latency.cuh"

namespace trivet::gpu {

/// The byte that fills memory with "not yet".
inline constexpr unsigned char not_yet_byte = 0xff;

/// A T that may not have come yet.
template <class T>
struct alignas(sizeof(T) < 16 ? sizeof(T) : 16) awaited {
    using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    static constexpr word not_yet = ~word{0};
    static constexpr int last = sizeof(T) / sizeof(word) - 1;
    word words[last + 1];

    __device__ static awaited absent() {
        awaited a;
        for (word& w : a.words) w = not_yet;
        return a;
    }
    /// For a place that nobody polls.
    __device__ static awaited unchecked(T value) {
        awaited a;
        memcpy(a.words, &value, sizeof(T));
        return a;
    }
    __device__ static awaited of(T value) {
        awaited a = unchecked(value);
        for (word& w : a.words) w = top(w) == ~0U ? not_yet >> 1 : w;
        return a;
    }
    __device__ static std::uint32_t top(word w) { return static_cast<std::uint32_t>(w >> (8 * sizeof(word) - 32)); }
    /// All ones if it is pending. The maximum over several tells whether any is.
    __device__ std::uint32_t signal() const {
        std::uint32_t most = 0;
        for (const word w : words) most = max(most, top(w));
        return most;
    }
    __device__ bool pending() const { return signal() == ~0U; }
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

/// The multiprocessor's cache may answer if `Cached`.
template <bool Cached, class T>
__device__ awaited<T> load_awaited(const awaited<T>* place) {
    awaited<T> a;
#ifdef __CUDA_ARCH__
#define TRIVET_LOAD(operands, ...)                            \
    if constexpr (Cached)                                     \
        asm volatile("ld.global.ca." operands : __VA_ARGS__); \
    else                                                      \
        asm volatile("ld.relaxed.gpu.global." operands : __VA_ARGS__)
    if constexpr (sizeof(T) == 4) {
        TRIVET_LOAD("b32 %0, [%1];", "=r"(a.words[0]) : "l"(place));
    } else if constexpr (sizeof(T) == 8) {
        TRIVET_LOAD("b64 %0, [%1];", "=l"(a.words[0]) : "l"(place));
    } else {
        for (int w = 0; w < a.last; w += 2) {
            TRIVET_LOAD("v2.b64 {%0, %1}, [%2];", "=l"(a.words[w]), "=l"(a.words[w + 1]) : "l"(place->words + w));
        }
    }
#undef TRIVET_LOAD
#else
    a = *place;
#endif
    return a;
}

template <class T>
__device__ awaited<T> poll(const awaited<T>* place) {
    return load_awaited<false>(place);
}

/// A first poll, which the multiprocessor's cache may answer with a "not yet" that is out of date. The place must have
/// been cleared by an earlier launch.
template <class T>
__device__ awaited<T> peek(const awaited<T>* place) {
    return load_awaited<true>(place);
}

template <class T>
__device__ void publish(awaited<T>* place, awaited<T> a) {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(T) == 4)
        asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" ::"l"(place), "r"(a.words[0]));
    else if constexpr (sizeof(T) == 8)
        asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(place), "l"(a.words[0]));
    else
        for (int w = 0; w < a.last; w += 2)
            asm volatile("st.relaxed.gpu.global.v2.b64 [%0], {%1, %2};" ::"l"(place->words + w), "l"(a.words[w]),
                         "l"(a.words[w + 1]));
#else
    *place = a;
#endif
}

/// Orders this thread's accesses before it and after it, for the whole GPU. It costs less than __threadfence.
__device__ inline void fence() {
#ifdef __CUDA_ARCH__
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
#endif
}

/// Reads a counter that others raise after a `fence`. What they wrote before that is then visible.
__device__ inline std::int32_t acquire(const std::int32_t* counter) {
    std::int32_t count = 0;
#ifdef __CUDA_ARCH__
    asm volatile("ld.acquire.gpu.global.b32 %0, [%1];" : "=r"(count) : "l"(counter) : "memory");
#else
    count = *counter;
#endif
    return count;
}

/// Returns the count once it is at least `least`.
__device__ inline std::int32_t await_count(const std::int32_t* counter, std::int32_t least) {
    for (;;)
        if (const std::int32_t count = acquire(counter); count >= least) return count;
}

/// The number of the next block in order, from a counter that starts as "not yet" does, at -1. The block calls it, and
/// passes a barrier.
__device__ inline unsigned draw_ticket(unsigned* ticket) {
    __shared__ unsigned drawn;
    if (threadIdx.x == 0) drawn = atomicAdd(ticket, 1U) + 1;
    __syncthreads();
    return drawn;
}

/// Orders the steps of a block, in shared memory. A step is done after `Arrivals` arrivals, and what the arriving warps
/// wrote is then visible. Only the warps of the next step wait for it, and on Hopper they sleep meanwhile.
///
/// Gates are reused every `count` steps, so no warp may be that far ahead. The steps before the first are done from
/// the start.
template <unsigned Arrivals>
class step_gate {
public:
    static constexpr unsigned count = 64;
    using word = unsigned long long;

    /// The block calls it on `count` words, and then meets at a barrier.
    __device__ static void reset(word* gates) {
        for (unsigned g = threadIdx.x; g < count; g += blockDim.x) {
#if __CUDA_ARCH__ >= 900
            asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_place(gates + g).address),
                         "n"(Arrivals * warp_size)
                         : "memory");
#else
            gates[g] = 0;
#endif
        }
    }

    __device__ step_gate(shared_place<word> gates, unsigned step)
        : gate_((gates + step % count).pinned()), phase_(pinned(step / count % 2)) {}

    /// The warp calls it.
    __device__ void arrive(unsigned arrivals) const {
#if __CUDA_ARCH__ >= 900
        asm volatile("mbarrier.arrive.shared.b64 _, [%0], %1;" ::"r"(gate_.address), "r"(arrivals) : "memory");
#else
        __threadfence_block();
        __syncwarp();
        if (lane_index() == 0) atomicAdd(gate_.get(), arrivals);
#endif
    }

    /// The warp calls it.
    __device__ void await() const {
#if __CUDA_ARCH__ >= 900
        asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::"r"(
                         gate_.address),
                     "r"(phase_)
                     : "memory");
#else
        while (__any_sync(full_warp, *static_cast<volatile word*>(gate_.get()) / Arrivals % 2 == phase_)) {
        }
        __threadfence_block();
#endif
    }

private:
    shared_place<word> gate_;
    unsigned phase_;
};

}  // namespace trivet::gpu
