// What the paths of csr2csc.cu are built on: a thread block's stable ranking of a tile of entries by one digit.
// These kernels are bound by integer instructions as soon as they branch for each entry, so they pad instead.
#pragma once

#include "core/convert/csr2csc.hpp"
#include "gpu/collectives.cuh"
#include "gpu/convert/csr2csc_sizes.hpp"

namespace trivet::gpu::transposing {

/// The path that is to run. One that finds the matrix unfit names a later one.
enum class route : int { mirror, banded, radix };

// For a kernel whose other warps may change it.
__device__ inline route current(const route* taken) { return *static_cast<const volatile route*>(taken); }
__device__ inline void switch_to(route* taken, route later) { *static_cast<volatile route*>(taken) = later; }

/// The lanes that hold the same `Bits` bits.
template <int Bits>
__device__ unsigned lanes_with(unsigned digit) {
#if defined(TRIVET_SIMULATOR) || __CUDA_ARCH__ >= 1000
    // In the PTX that nvcc 13.0 makes for Blackwell, its assembler finds no predicate registers for the ballots below.
    return __match_any_sync(full_warp, digit);
#else
    // From the same in C++, nvcc 13.0 makes seven instructions a bit instead of three.
    unsigned alike = full_warp;
#pragma unroll
    for (int bit = 0; bit < Bits; ++bit) {
        unsigned agree;
        asm volatile(
            "{ .reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
            : "=r"(agree)
            : "r"(digit & 1U << bit));
        alike &= agree;
    }
    return alike;
#endif
}

/// Counts each lane under its digit, in the order of the lanes. Returns how many came before it there.
template <int Bits>
__device__ unsigned count_in(std::uint16_t* counters, unsigned digit) {
    const unsigned alike = lanes_with<Bits>(digit);
    __syncwarp();
    const unsigned earlier = counters[digit] + __popc(alike & lanes_below());
    __syncwarp();
    if (alike >> lane_index() == 1) counters[digit] = earlier + 1;
    return earlier;
}

/// A warp holds consecutive entries of its block's tile; this is the place there of this thread's entry i.
__device__ inline int tile_entry(int i) { return (warp_index() * items + i) * warp_size + lane_index(); }
/// Whether this warp holds any of `count` entries.
__device__ inline bool warp_has_entries(int count) { return warp_index() * items * warp_size < count; }

/// Ranks `count` entries, using 2 * radix bytes for each warp at the start of shared memory. Each key comes with its
/// digit in the high half, and leaves with its rank in the low half. Keys past the count, in a warp that has entries,
/// must have the digit radix - 1. starts[q] becomes the first rank of digit `digits_each * threadIdx.x + q`.
/// Source: the warp-level multisplit of Ashkiani, Davidson, Meyer and Owens (2016), doi:10.1145/2851141.2851169.
template <int Bits>
__device__ void rank_tile(int count, int radix, unsigned (&keys)[items], int (&starts)[digits_each]) {
    // No 16-bit count overflows, so one 64-bit sum serves four digits.
    using quad = std::uint64_t __attribute__((may_alias));
    constexpr quad ones = 0x0001000100010001;
    const int quads = core::ceil_div(radix, digits_each), warps = core::ceil_div(count, items * warp_size);
    quad* all = dynamic_shared<quad>();
    auto* counters = reinterpret_cast<std::uint16_t*>(all + warp_index() * quads);
    if (warp_has_entries(count)) {
        for (int q = lane_index(); q < quads; q += warp_size) all[warp_index() * quads + q] = 0;
#pragma unroll
        for (int i = 0; i < items; ++i) keys[i] |= count_in<Bits>(counters, keys[i] >> 16);
    }
    __syncthreads();

    const int end = static_cast<int>(threadIdx.x) < quads ? warps * quads : 0;
    quad totals = 0;
#pragma unroll 4
    for (int q = static_cast<int>(threadIdx.x); q < end; q += quads) totals += all[q];
    const quad through = totals * ones;
    quad next = through - totals + sum_over_block(static_cast<int>(through >> 48)).before * ones;
#pragma unroll
    for (int q = 0; q < digits_each; ++q) starts[q] = static_cast<int>(next >> 16 * q & 0xffff);
#pragma unroll 4
    for (int q = static_cast<int>(threadIdx.x); q < end; q += quads) {
        const quad counted = all[q];
        all[q] = next;
        next += counted;
    }
    __syncthreads();
    if (!warp_has_entries(count)) return;
#pragma unroll
    for (int i = 0; i < items; ++i) keys[i] += counters[keys[i] >> 16];
}

/// A cargo whose values are `Words` words each; without `Copies`, they are the entries' positions.
template <class Word, int Words, bool Copies = true>
struct carrier {
    using word = Word;
    static constexpr int words = Words;
    const Word* from;
    Word* to;

    __device__ explicit carrier(core::cargo c)
        : from(reinterpret_cast<const Word*>(c.from)), to(reinterpret_cast<Word*>(c.to)) {}

    __device__ void read(Word (&value)[Words], std::int64_t position) const {
#pragma unroll
        for (int w = 0; w < Words; ++w) value[w] = Copies ? from[position * Words + w] : static_cast<Word>(position);
    }
    /// Starts to bring the value at `position` to shared memory, if it is wanted.
    __device__ void fetch(Word* place, std::int64_t position, bool wanted) const {
        if constexpr (!Copies) {
            if (wanted) *place = position;
        } else {
#pragma unroll
            for (int w = 0; w < Words; ++w) start_copy(place + w, from + position * Words + w, wanted);
        }
    }
};

/// Calls body(carrier), unless there is no cargo.
template <class Body>
__device__ void with_carrier(core::cargo c, Body body) {
    const bool aligned = (reinterpret_cast<std::uintptr_t>(c.from) | reinterpret_cast<std::uintptr_t>(c.to)) % 8 == 0;
    if (c.bytes == 4)
        c.from ? body(carrier<std::uint32_t, 1>(c)) : body(carrier<std::uint32_t, 1, false>(c));
    else if (c.bytes == 8 && !aligned)
        body(carrier<std::uint32_t, 2>(c));
    else if (c.bytes == 8)
        c.from ? body(carrier<std::uint64_t, 1>(c)) : body(carrier<std::uint64_t, 1, false>(c));
    else if (c.bytes == 16)
        body(carrier<std::uint64_t, 2>(c));
}

}  // namespace trivet::gpu::transposing
