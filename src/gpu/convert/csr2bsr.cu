// CSR to BSR, in two launches that share their code: one counts each block row's blocks, one writes them.
// Method:   a thread block takes a batch of block rows whose entries fit its registers, and finds their distinct block
//           columns with a hash table, so rows need not be sorted. It ranks those by counting or, if they are many, by
//           sorting, assembles the blocks in shared memory and streams them out. A block row too long for that is left
//           to the first thread blocks of the same launch, which mark its columns in a bitmap, a window at a time.
// Traffic:  the indices twice, the values once, and each byte of the result once.
// Rounding: duplicates are combined in storage order, so every run gives the same bits.
#include <algorithm>

#include "gpu/convert/csr2bsr.hpp"
#include "gpu/convert/csr2bsr_long.cuh"
#include "gpu/convert/csr2bsr_short.cuh"
#include "gpu/primitives.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

using namespace blocking;

/// `out` is a bsr_view to fill, or the array that takes the counts.
template <class I, class Values, class Out>
__device__ void convert(const layout_plan<I>& plan, Values values, Out out) {
    if (blockIdx.x < plan.long_blocks)
        convert_long_rows(plan, values, out);
    else
        convert_group(plan, std::int64_t{blockIdx.x - plan.long_blocks} * plan.group, values, out);
}

template <class I>
__global__ void TRIVET_LAUNCH_BOUNDS(threads, 6) count_kernel(layout_plan<I> plan, I* counts) {
    follow_previous_kernel();
    if (thread_index() == 0) counts[plan.block_rows] = 0;
    convert(plan, no_values{}, counts);
}

template <class V, class I>
__global__ void TRIVET_LAUNCH_BOUNDS(threads, sizeof(V) + sizeof(I) > 16 ? 3 : 4)
    fill_kernel(layout_plan<I> plan, source<V> values, bsr_view<V, I> out) {
    convert(plan, values, out);
}

constexpr int scan_threads = 1024, scan_items = 8;

/// The exclusive sum of a few counts, in one launch where a device-wide scan takes two.
template <class I>
__global__ void __launch_bounds__(scan_threads) scan_few(I* counts, int size, I base, std::int64_t* sum) {
    const int first = static_cast<int>(threadIdx.x) * scan_items;
    follow_previous_kernel();
    I mine[scan_items], total = 0;
#pragma unroll
    for (int i = 0; i < scan_items; ++i) total += mine[i] = first + i < size ? counts[first + i] : 0;
    const block_sums<I> sums = sum_over_block(total);
    if (threadIdx.x == 0) *sum = sums.total;
    I next = base + sums.before;
#pragma unroll
    for (int i = 0; i < scan_items; next += mine[i++])
        if (first + i < size) counts[first + i] = next;
}

template <class I>
layout_plan<I> plan_for(const backend& gpu, core::pattern<I> a, block_shape block) {
    layout_plan<I> plan{a, block, core::ceil_div(a.rows, block.rows), core::divider(block.rows),
                        core::divider(block.cols)};
    const int multiprocessors = gpu.limits().multiprocessors;
    std::int64_t long_rows = plan.block_rows;
    if (block.rows <= most_rows && block.size() <= most_block_size && a.cols / block.cols < no_key) {
        // Groups that nearly fill one batch on average, but on a small matrix two for every multiprocessor.
        const auto filling = static_cast<std::int64_t>(0.95 * capacity * plan.block_rows / a.nnz);
        const std::int64_t spread = core::ceil_div(plan.block_rows, 2 * multiprocessors);
        plan.group = std::clamp<std::int64_t>(std::min(filling, spread), 1, std::min(threads, most_rows / block.rows));
        long_rows = std::min(long_rows, a.nnz / capacity);
    }
    // An odd number, since long rows tend to recur at powers of two.
    plan.long_blocks = std::min<std::int64_t>(long_rows, 4 * multiprocessors - 1);
    return plan;
}

template <class I>
std::int64_t thread_blocks(const layout_plan<I>& plan) {
    return plan.long_blocks + (plan.group > 0 ? core::ceil_div(plan.block_rows, plan.group) : 0);
}

}  // namespace

template <class I>
std::int64_t block_offsets(const backend& gpu, core::pattern<I> a, block_shape block, I* offsets, int base) {
    const std::int64_t size = core::ceil_div(a.rows, block.rows) + 1;
    if (a.nnz == 0) {
        gpu.fill_bytes(offsets, 0, size * sizeof(I));
    } else {
        const layout_plan<I> plan = plan_for(gpu, a, block);
        launch(gpu, count_kernel<I>, {thread_blocks(plan), threads, count_bytes}, plan, offsets);
    }
    if (size > scan_threads * scan_items) {
        exclusive_sum<I>(gpu, offsets, offsets, size, base);
        for_each(gpu, 1, [=, sum = gpu.mailbox()] __device__(std::int64_t) { *sum = offsets[size - 1] - base; });
    } else {
        const auto scanners = static_cast<int>(core::round_up(core::ceil_div(size, scan_items), warp_size));
        launch(gpu, scan_few<I>, {1, scanners, 0, true}, offsets, static_cast<int>(size), I(base), gpu.mailbox());
    }
    gpu.synchronize();
    return *gpu.mailbox();
}

template <class V, class I>
void fill_blocks(const backend& gpu, csr_view<const V, I> a, bsr_view<V, I> out, duplicates rule) {
    const layout_plan<I> plan = plan_for(gpu, core::pattern_of(a), out.block);
    const bool by_rows = out.order == layout::row_major;
    const source<V> values{a.values, rule, by_rows ? out.block.cols : 1, by_rows ? 1 : out.block.rows};
    launch(gpu, fill_kernel<V, I>, {thread_blocks(plan), threads, fill_bytes}, plan, values, out);
}

#define INSTANTIATE_COUNT(I) template decltype(block_offsets<I>) block_offsets<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE_COUNT)
#define INSTANTIATE(T, I) template decltype(fill_blocks<core::native<T>, I>) fill_blocks<core::native<T>, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
