// The table of a `lane_team`: open addressing with linear probing, in shared or in global memory.
#pragma once

#include "gpu/lane_team.cuh"

namespace trivet::gpu {

template <class V>
class hash_table {
public:
    static constexpr bool has_values = !std::is_same_v<V, core::no_value>;
    static constexpr std::int32_t empty = -1;

    static constexpr std::int64_t bytes(int bits) { return stride(bits) * (4 + (has_values ? sizeof(V) : 0)); }

    /// Table `number` of `count` in `memory`, with 2^bits places.
    __device__ hash_table(std::byte* memory, std::int64_t number, std::int64_t count, int bits)
        : values_(reinterpret_cast<V*>(memory) + number * stride(bits)),
          keys_(reinterpret_cast<std::int32_t*>(memory + (has_values ? count * stride(bits) * sizeof(V) : 0)) +
                number * stride(bits)),
          mask_((1U << bits) - 1),
          shift_(32 - bits) {}

    __device__ void clear(lane_team team) {
        __syncwarp();
        for (unsigned slot = team.lane(); slot <= mask_; slot += team.lanes()) {
            keys_[slot] = empty;
            if constexpr (has_values) values_[slot] = V{};
        }
        full_ = false;
        inserted_ = 0;
        __syncwarp();
    }
    /// Whether so many keys fit. If not, the table overflows.
    __device__ bool holds(std::int64_t keys) {
        full_ = keys - 1 > mask_;
        return !full_;
    }
    /// Returns the key's place or, if the table is full, a spare one.
    __device__ unsigned insert(std::int32_t key) {
        unsigned slot = home(key);
        std::int32_t found = atomicCAS(keys_ + slot, empty, key);
        for (unsigned left = full_ ? 0 : mask_; found != empty && found != key && left > 0; --left)
            found = atomicCAS(keys_ + (slot = (slot + 1) & mask_), empty, key);
        inserted_ += found == empty;
        const bool fits = found == empty || found == key;
        full_ |= !fits;
        return fits ? slot : mask_ + 1;
    }
    __device__ void add(std::int32_t key, V value) { values_[insert(key)] += value; }
    __device__ bool overflows(lane_team team) const { return team.votes(full_) != 0; }
    __device__ int size(lane_team team) const { return team.sum(inserted_); }

    /// The key is there.
    __device__ const V& value_of(std::int32_t key) const {
        unsigned slot = home(key);
        while (keys_[slot] != key) slot = (slot + 1) & mask_;
        return values_[slot];
    }

    /// Moves the entries to the front. Returns their number, or 0 if the table overflows.
    __device__ int close(lane_team team) {
        __syncwarp();
        int count = 0;
        for (unsigned slot = team.lane(); slot - team.lane() <= mask_; slot += team.lanes()) {
            const std::int32_t key = slot <= mask_ ? keys_[slot] : empty;
            V value{};
            if constexpr (has_values) value = values_[slot & mask_];
            const unsigned taken = team.votes(key != empty);
            __syncwarp();
            if (key != empty) {
                const int place = count + team.rank_in(taken);
                keys_[place] = key;
                if constexpr (has_values) values_[place] = value;
            }
            count += __popc(taken);
        }
        __syncwarp();
        return overflows(team) ? 0 : count;
    }
    __device__ std::int32_t key(int n) const { return keys_[n]; }
    __device__ V value(int n) const { return values_[n]; }

    /// The warp takes room for all its teams at once.
    __device__ std::int64_t claim(lane_team team, std::int64_t* taken, int count) const {
        int before = team.lane() == 0 ? count : 0;
        for (int step = 1; step < warp_size; step *= 2)
            if (const int below = __shfl_up_sync(full_warp, before, step); lane_index() >= step) before += below;
        unsigned long long start = 0;
        if (lane_index() == warp_size - 1)
            start = atomicAdd(reinterpret_cast<unsigned long long*>(taken), static_cast<unsigned long long>(before));
        return static_cast<std::int64_t>(shuffle(start, warp_size - 1)) + before - count;
    }

    template <class Body>
    __device__ void each_sorted(lane_team team, int count, Body body) {
        // Counting the smaller keys is quadratic, but needs no exchange.
        const int longest = max_over_lanes(count);
        const bool by_counting = longest <= 256;
        if (!by_counting) sort(team, count, longest);
        team.each(0, count, [&](int n) {
            const std::int32_t own = keys_[n];
            int rank = by_counting ? 0 : n;
#pragma unroll 4
            for (int other = 0; other < (by_counting ? count : 0); ++other) rank += keys_[other] < own;
            body(rank, own, values_[n]);
        });
    }

private:
    /// Two more than the places, so that the tables of a warp start in different banks.
    static constexpr std::int64_t stride(int bits) { return (std::int64_t{1} << bits) + 2; }
    __device__ unsigned home(std::int32_t key) const { return static_cast<unsigned>(key) * 0x9e3779b1U >> shift_; }

    /// Batcher's bitonic network (AFIPS 32, 1968), with every comparison ascending, so that any count will do.
    __device__ void sort(lane_team team, int count, int longest) {
        for (unsigned half = 1; half < unsigned(longest); half *= 2)
            for (unsigned gap = half; gap > 0; gap /= 2) {
                const unsigned flip = gap == half ? 2 * half - 1 : gap;
                team.each(0, count, [&](int low) {
                    const unsigned high = low ^ flip;
                    if (high < unsigned(low) || high >= unsigned(count) || keys_[low] < keys_[high]) return;
                    const core::keyed<V> moved{keys_[low], values_[low]};
                    keys_[low] = keys_[high];
                    values_[low] = values_[high];
                    keys_[high] = moved.key;
                    values_[high] = moved.value;
                });
                __syncwarp();
            }
    }

    V* values_;
    std::int32_t* keys_;
    unsigned mask_;
    int shift_, inserted_ = 0;
    int full_ = 0;
};

}  // namespace trivet::gpu
