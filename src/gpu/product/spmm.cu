// A sparse matrix times a block of vectors.
// Method:   a thread takes a packet of a row, and the hardware deals out the blocks, which evens out the rows' lengths.
//           A long row that has no pieces is left to the end, when its whole block takes it.
// Rounding: the pattern fixes the order of every sum.
#include "gpu/product/spmm.hpp"

#include "gpu/step.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

constexpr int threads = 128, warps = threads / warp_size;

template <class V, class I, bool Adjacent>
__device__ void take_together(const core::multiply_block<V, I, Adjacent>& step, core::line_packet task) {
    constexpr int width = core::multiply_block<V, I, Adjacent>::width;
    __shared__ core::packet<V, width> of_warp[warps];
    const auto [begin, end, inside] = step.of.blocks_of(task.line);
    const auto share = [&](std::int64_t thread) { return begin + (end - begin) * thread / threads; };
    auto total = step.of.template sum<width, Adjacent>(share(threadIdx.x), share(threadIdx.x + 1), inside, task.column);
    for (V& part : total.of) part = sum_over_lanes(part);
    __syncthreads();
    if (lane_index() == 0) of_warp[threadIdx.x / warp_size] = total;
    __syncthreads();
    if (threadIdx.x > 0) return;
    for (int w = 1; w < warps; ++w)
        for (int c = 0; c < width; ++c) total.of[c] += of_warp[w].of[c];
    step.of.template finish_row<width, false>(total, task.line, task.column);
}

template <class V, class I, bool Adjacent>
__global__ void TRIVET_LAUNCH_BOUNDS(threads, (2 * core::multiply_block<V, I, Adjacent>::blocks))
    block_product_kernel(core::multiply_block<V, I, Adjacent> step) {
    follow_previous_kernel();
    if (!step.of.job.prepare()) return;
    const core::line_packet task = step.task_of(thread_index());
    const bool is_long = task.line < step.lines && !step.of.pieces && step.of.blocks_of(task.line).is_long();
    if (task.line < step.lines && !is_long) step(task);
    if (step.of.pieces || !__syncthreads_or(is_long)) return;

    __shared__ unsigned long_rows[warps];
    const unsigned own = __ballot_sync(full_warp, is_long);
    if (lane_index() == 0) long_rows[threadIdx.x / warp_size] = own;
    __syncthreads();
    for (int t = 0; t < threads; ++t)
        if (long_rows[t / warp_size] >> t % warp_size & 1)
            take_together(step, step.task_of(thread_index() - threadIdx.x + t));
}

}  // namespace

template <class V, class I, bool Adjacent>
void multiply_lines(const backend& gpu, const core::multiply_block<V, I, Adjacent>& step) {
    launch(gpu, block_product_kernel<V, I, Adjacent>, {core::ceil_div(step.indices(), threads), threads, 0, true},
           step);
}

#define INSTANTIATE_SCALAR(T) \
    TRIVET_GPU_STEP(make_packets<core::native<T>, core::multiply_block<core::native<T>, int, true>::width>)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)
#define INSTANTIATE(T, I)                                                                                \
    template void multiply_lines(const backend&, const core::multiply_block<core::native<T>, I, true>&); \
    template void multiply_lines(const backend&, const core::multiply_block<core::native<T>, I, false>&);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
