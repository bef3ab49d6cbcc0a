// Picking entries out of a matrix, with the work dealt out by entries: one pass marks them in a bit mask, and a scan of
// the mask's words gives each its place.
#pragma once

#include "core/row_step.hpp"
#include "gpu/launch.cuh"
#include "gpu/primitives.hpp"
#include "trivet/buffer.hpp"

namespace trivet::gpu {

struct marks {
    static constexpr int words_per_warp = 8;
    unsigned* words;
    std::int64_t* before;  ///< the marked entries in earlier words

    __device__ bool has(std::int64_t k) const { return (words[k / warp_size] >> k % warp_size & 1) != 0; }
    /// The marked entries before position k, which may be `nnz`.
    __device__ std::int64_t rank(std::int64_t k) const {
        return before[k / warp_size] + __popc(words[k / warp_size] & ((1U << k % warp_size) - 1));
    }
};

template <class I, class Wanted>
__global__ void mark_entries(core::pattern<I> a, Wanted wanted, marks marked) {
    const std::int64_t first = thread_index() / warp_size * marks::words_per_warp;
    std::int64_t row = core::row_holding(a, first * warp_size, 0, a.rows);
    for (std::int64_t word = first; word < first + marks::words_per_warp && word * warp_size <= a.nnz; ++word) {
        const std::int64_t k = word * warp_size + lane_index();
        if (k < a.nnz) row = core::next_row_holding(a, k, row);
        const unsigned mask = __ballot_sync(full_warp, k < a.nnz && wanted(row, k));
        if (lane_index() > 0) continue;
        marked.words[word] = mask;
        marked.before[word] = __popc(mask);
    }
}

class marked_entries {
public:
    /// Queues wanted(row, position), on the device, for every entry.
    template <class I, class Wanted>
    marked_entries(const backend& gpu, core::pattern<I> a, Wanted wanted)
        : words_(gpu, a.nnz / warp_size + 1), before_(gpu, words_.size()) {
        const std::int64_t warps = core::ceil_div(words_.size(), marks::words_per_warp);
        launch(gpu, mark_entries<I, Wanted>, threads_for(warps * warp_size), a, wanted, view());
        exclusive_sum(gpu, before_.data(), before_.data(), before_.size());
    }
    marks view() { return {words_.data(), before_.data()}; }

private:
    buffer<unsigned> words_;
    buffer<std::int64_t> before_;
};

}  // namespace trivet::gpu
