// A thread block's stable sort of one tile of entries by a digit, which both paths of csr2csc.cu are built on.
#pragma once

#include "core/csr2csc.hpp"
#include "gpu/collectives.cuh"
#include "gpu/csr2csc_sizes.hpp"

namespace trivet::gpu::transposing {

/// A `core::cargo` as `words` words of 4 or 8 bytes an entry, whichever its addresses allow.
struct cargo_words {
    const void* from;
    void* to;
    int word_bytes, words;
};

/// Each warp has a run of the tile's `count` entries, and takes 32 of them in each round. The first `Threads * items`
/// 8-byte words of shared memory serve first as the warps' counters and then for moving entries.
template <int Threads>
class tile {
public:
    static constexpr int capacity = Threads * items, shared_bytes = capacity * 8;

    __device__ explicit tile(int count)
        : count(count),
          rounds(core::ceil_div(count, Threads)),
          first(warp_index() * rounds * warp_size + lane_index()),
          mine_(min(rounds, (count - first + warp_size - 1) / warp_size)) {}

    __device__ int entry(int i) const { return first + i * warp_size; }
    __device__ bool has(int i) const { return i < mine_; }

    /// Sets ranks[i] to the place of this thread's entry i, whose digit(i) is below `radix`, and starts[q] to the first
    /// place of digit `digits_each * threadIdx.x + q`.
    /// Source: the warp-level multisplit of Ashkiani, Davidson, Meyer and Owens (2016), doi:10.1145/2851141.2851169.
    template <class Digit>
    __device__ void rank(int radix, Digit digit, unsigned (&ranks)[items], int (&starts)[digits_each]) const {
        const int quads = core::ceil_div(radix, digits_each);
        auto* all = dynamic_shared<counter_quad>();
        for (int q = lane_index(); q < quads; q += warp_size) all[warp_index() * quads + q] = 0;
        auto* counters = reinterpret_cast<std::uint16_t*>(all + warp_index() * quads);
#pragma unroll
        for (int i = 0; i < items; ++i) {
            if (i >= rounds) break;
            const unsigned d = has(i) ? digit(i) : radix - 1, alike = lanes_with(d);
            __syncwarp();
            ranks[i] = counters[d] + __popc(alike & lanes_below());
            __syncwarp();
            if (alike >> lane_index() == 1) counters[d] = ranks[i] + 1;
        }
        __syncthreads();

        // No 16-bit count overflows, so one 64-bit sum serves four digits.
        constexpr counter_quad ones = 0x0001000100010001;
        const bool scans = static_cast<int>(threadIdx.x) < quads;
        counter_quad totals = 0;
        if (scans)
            for (int w = 0; w < warps; ++w) totals += all[w * quads + threadIdx.x];
        const counter_quad through = totals * ones;
        counter_quad next = through - totals + sum_over_block(static_cast<int>(through >> 48)).before * ones;
#pragma unroll
        for (int q = 0; q < digits_each; ++q) starts[q] = static_cast<int>(next >> 16 * q & 0xffff);
        if (scans)
            for (int w = 0; w < warps; ++w) {
                const counter_quad counted = all[w * quads + threadIdx.x];
                all[w * quads + threadIdx.x] = next;
                next += counted;
            }
        __syncthreads();
#pragma unroll
        for (int i = 0; i < items; ++i)
            if (has(i)) ranks[i] += counters[digit(i)];
    }

    /// Calls store(place, word) in the order of the places, where entry i gives load(i) to the place rank(i).
    template <class Word, class Rank, class Load, class Store>
    __device__ void move(Rank rank, Load load, Store store) const {
        Word words[items];
#pragma unroll
        for (int i = 0; i < items; ++i) words[i] = has(i) ? load(i) : 0;
        Word* exchange = dynamic_shared<Word>();
        __syncthreads();
#pragma unroll
        for (int i = 0; i < items; ++i)
            if (has(i)) exchange[rank(i)] = words[i];
        __syncthreads();
#pragma unroll 4
        for (int place = static_cast<int>(threadIdx.x); place < count; place += Threads) store(place, exchange[place]);
    }

    /// Moves the cargo of each entry i from the position source(i) to destination(rank(i)).
    template <class Rank, class Source, class Destination>
    __device__ void move(cargo_words c, Rank rank, Source source, Destination destination) const {
        const auto move_words = [&]<class Word>(const Word* from, Word* to) {
            for (int w = 0; w < c.words; ++w)
                move<Word>(
                    rank,
                    [&](int i) {
                        return from ? from[std::int64_t{source(i)} * c.words + w] : static_cast<Word>(source(i));
                    },
                    [&](int place, Word word) { to[std::int64_t{destination(place)} * c.words + w] = word; });
        };
        if (c.word_bytes == 4)
            move_words(static_cast<const std::uint32_t*>(c.from), static_cast<std::uint32_t*>(c.to));
        else
            move_words(static_cast<const std::uint64_t*>(c.from), static_cast<std::uint64_t*>(c.to));
    }

    const int count, rounds, first;

private:
    using counter_quad = std::uint64_t __attribute__((may_alias));
    static constexpr int warps = Threads / warp_size;
    static_assert(warps * Threads * sizeof(counter_quad) <= shared_bytes);

    /// The lanes that hold the same digit.
    __device__ static unsigned lanes_with(unsigned digit) {
        unsigned alike = full_warp;
#ifdef TRIVET_SIMULATOR
        alike = __match_any_sync(full_warp, digit);
#else
#pragma unroll
        for (int bit = 1; bit < Threads * digits_each; bit *= 2) {
            const bool set = digit & bit;
            const unsigned lanes = __ballot_sync(full_warp, set);
            alike &= set ? lanes : ~lanes;
        }
#endif
        return alike;
    }

    const int mine_;
};

__device__ inline void prefetch(cargo_words c, std::int64_t position) {
    if (c.from) gpu::prefetch(static_cast<const char*>(c.from) + position * (c.word_bytes * c.words));
}

}  // namespace trivet::gpu::transposing
