// The kernel that runs the steps of core/step.hpp.
// Rounding: the grid depends only on the size and the device, and sums have a fixed order, so every run gives the same
//           bits.
#pragma once

#include "gpu/launch.cuh"
#include "gpu/step.hpp"

namespace trivet::gpu {

inline constexpr int step_threads = 256;

/// Leaves the block's totals in its first thread.
template <int Count>
__device__ void total_in_block(double (&sums)[Count]) {
    __shared__ double of_warp[Count][step_threads / warp_size];
    for (int s = 0; s < Count; ++s) {
        sums[s] = sum_over_lanes(sums[s]);
        if (lane_index() == 0) of_warp[s][threadIdx.x / warp_size] = sums[s];
    }
    __syncthreads();
    for (int s = 0; s < Count && threadIdx.x == 0; ++s)
        for (int w = 1; w < step_threads / warp_size; ++w) sums[s] += of_warp[s][w];
}

/// Every thread of the grid calls it. Returns true in one, which then holds the totals, and runs after all the others'
/// work. Nobody waits: the block that arrives last adds up the blocks' sums.
template <int Count>
__device__ bool total_in_grid(double (&sums)[Count], core::sum_space space) {
    static_assert(Count <= core::sum_space::most_sums);
    total_in_block(sums);
    if (gridDim.x == 1) return threadIdx.x == 0;
    bool last = false;
    if (threadIdx.x == 0) {
        for (int s = 0; s < Count; ++s) space.partials[s * gridDim.x + blockIdx.x] = sums[s];
        __threadfence();
        last = atomicInc(space.arrivals, gridDim.x - 1) == gridDim.x - 1;
        if (last) __threadfence();
    }
    if (!__syncthreads_or(last)) return false;
    for (double& sum : sums) sum = 0;
#pragma unroll 4
    for (unsigned block = threadIdx.x; block < gridDim.x; block += step_threads)
        for (int s = 0; s < Count; ++s) sums[s] += __ldcg(space.partials + s * gridDim.x + block);
    total_in_block(sums);
    return threadIdx.x == 0;
}

/// Blocks on each multiprocessor, where so many fit. A step that needs many registers says `blocks = 4`.
template <class Step>
inline constexpr int step_blocks = 8;
template <class Step>
requires requires { Step::blocks; }
inline constexpr int step_blocks<Step> = Step::blocks;

template <class Step>
__global__ void TRIVET_LAUNCH_BOUNDS(step_threads, step_blocks<Step>)
    step_kernel(std::int64_t count, Step step, core::sum_space space) {
    follow_previous_kernel();
    if (!core::prepare(step)) return;
    const unsigned stride = gridDim.x * step_threads;
    if constexpr (core::adds_up<Step>) {
        double sums[Step::sums] = {};
#pragma unroll 1
        for (std::int64_t i = thread_index(); i < count; i += stride) step(i, sums);
        if (total_in_grid(sums, space)) step.finish(sums);
    } else {
#pragma unroll 1
        for (std::int64_t i = thread_index(); i < count; i += stride) step(i);
    }
}

/// For a kernel that follows the previous one, strides over its work and may call `total_in_grid`: as many blocks as
/// are resident together, if the work needs so many, and one at least.
inline launch_shape resident_grid(std::int64_t needed, int on_each, std::size_t shared_bytes = 0) {
    return {std::clamp<std::int64_t>(needed, 1, core::sum_space::most_blocks), step_threads, shared_bytes, true,
            on_each};
}

template <class Step>
void run_step(const backend& gpu, std::int64_t count, Step step, core::sum_space space) {
    launch(gpu, step_kernel<Step>, resident_grid(core::ceil_div(count, step_threads), step_blocks<Step>), count, step,
           space);
}

#define TRIVET_GPU_STEP(...) template void run_step(const backend&, std::int64_t, core::__VA_ARGS__, core::sum_space);

}  // namespace trivet::gpu
