// A team of core/team.hpp, as 2^bits neighbouring lanes. The whole warp takes part in every exchange.
#pragma once

#include "core/team.hpp"
#include "gpu/launch.cuh"

namespace trivet::gpu {

class lane_team {
public:
    /// A team that is not `active` has no row, and only keeps step with the others.
    __device__ lane_team(int bits, bool active)
        : lanes_(1 << bits), lane_(lane_index() & (lanes_ - 1)), active_(active) {}

    __device__ bool leads() const { return active_ && lane_ == 0; }
    __device__ int lanes() const { return lanes_; }
    __device__ int lane() const { return lane_; }
    __device__ void sync() const { __syncwarp(); }

    template <class V>
    __device__ V sum(V value) const {
        return sum_over_lanes(value, lanes_);
    }
    template <class V>
    __device__ V max(V value) const {
        for (int step = lanes_ / 2; step > 0; step /= 2) {
            const V other = shuffle_xor(value, step);
            value = other > value ? other : value;
        }
        return value;
    }
    /// A bit for each lane of the team in which `flag` holds.
    __device__ unsigned votes(bool flag) const {
        return __ballot_sync(full_warp, flag) >> (lane_index() - lane_) & full_warp >> (warp_size - lanes_);
    }
    /// How many of the lanes before this one have their bit in `votes`.
    __device__ int rank_in(unsigned votes) const { return __popc(votes & ((1U << lane_) - 1)); }

    template <class I, class Body>
    __device__ void each(I begin, I end, Body body) const {
        using count = std::make_unsigned_t<I>;  // so that the last stride cannot overflow
#pragma unroll 2
        for (count k = count(begin) + lane_; active_ && k < count(end); k += lanes_) body(static_cast<I>(k));
    }
    template <class Test, class Store>
    __device__ int keep(int begin, int end, Test test, Store store) const {
        const int length = active_ ? end - begin : 0, longest = max_over_lanes(length);
        int count = 0;
        for (int n = lane_; n - lane_ < longest; n += lanes_) {
            const bool kept = n < length && test(begin + n);
            const unsigned all = votes(kept);
            if (kept) store(count + rank_in(all), begin + n);
            count += __popc(all);
        }
        return count;
    }

    /// The lanes fetch a range each, and then go through those together. Instructions bound it, so loading ahead gains
    /// nothing.
    template <int Stride = 1, class I, class Fetch, class Load, class Visit>
    __device__ void each_pair(I begin, I end, Fetch fetch, Load load, Visit visit) const {
        using range = decltype(fetch(begin));
        const I length = active_ ? end - begin : 0, longest = max_over_lanes(length);
        for (I done = 0; done < longest; done += lanes_) {
            const range own = done + lane_ < length ? fetch(begin + done + lane_) : range{};
            const int turns = longest - done < lanes_ ? static_cast<int>(longest - done) : lanes_;
#pragma unroll 1
            for (int turn = 0, owner = lane_index() - lane_; turn < turns; ++turn, ++owner) {
                const I last = shuffle(own.end, owner);
                auto weight = own.weight;
                if constexpr (!std::is_empty_v<decltype(weight)>) weight = shuffle(own.weight, owner);
#pragma unroll 1
                for (I p = shuffle(own.begin, owner) + lane_ * Stride; p < last; p += lanes_ * Stride)
                    visit(weight, load(p));
                __syncwarp();
            }
        }
    }

private:
    int lanes_, lane_;
    bool active_;
};

}  // namespace trivet::gpu
