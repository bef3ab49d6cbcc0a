#include "gpu/offsets.hpp"

#include "gpu/collectives.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

constexpr int most_threads = 1024;

template <class I>
__global__ void __launch_bounds__(most_threads) scan_lengths(I* offsets, int rows, core::length_totals* totals) {
    __shared__ std::int32_t longest_of_all;
    if (threadIdx.x == 0) longest_of_all = 0;
    follow_previous_kernel();
    const int share = core::ceil_div(rows, static_cast<int>(blockDim.x));
    const int first = min(static_cast<int>(threadIdx.x) * share, rows), end = min(first + share, rows);
    std::int64_t own = 0;
    std::int32_t longest = 0;
    for (int row = first; row < end; ++row)
        own += offsets[row], longest = max(longest, static_cast<std::int32_t>(offsets[row]));
    auto [before, total] = sum_over_block(own);
    longest = max_over_lanes(longest);
    if (lane_index() == 0) atomicMax(&longest_of_all, longest);
    for (int row = first; row < end; ++row) {
        const I length = offsets[row];
        offsets[row] = static_cast<I>(before);
        before += length;
    }
    __syncthreads();
    if (threadIdx.x > 0) return;
    offsets[rows] = static_cast<I>(total);
    *totals = {static_cast<double>(total), longest_of_all};
}

}  // namespace

template <class I>
void scan_few_lengths(const backend& gpu, I* offsets, std::int64_t rows, core::length_totals* totals) {
    const auto threads = static_cast<int>(std::min<std::int64_t>(core::round_up(rows + 1, warp_size), most_threads));
    launch(gpu, scan_lengths<I>, {1, threads, 0, true}, offsets, static_cast<int>(rows), totals);
}

#define INSTANTIATE(I) template decltype(scan_few_lengths<I>) scan_few_lengths<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
