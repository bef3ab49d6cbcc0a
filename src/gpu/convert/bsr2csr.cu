// BSR to CSR. A block row fills the same range of positions in both formats, so a warp takes a run of positions of the
// result, finds their block rows, and gathers from close by.
#include "gpu/collectives.cuh"
#include "gpu/convert/bsr2csr.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

constexpr int items = 8;

template <class V, class I>
__global__ void expand_offsets(bsr_view<const V, I> a, csr_view<V, I> out) {
    const std::int64_t row = thread_index();
    if (row > out.rows) return;
    std::int64_t offset = out.nnz;
    if (row < out.rows) {
        const I* bounds = a.offsets + row / a.block.rows;
        offset = (bounds[0] - a.base) * a.block.size() + row % a.block.rows * (bounds[1] - bounds[0]) * a.block.cols;
    }
    out.offsets[row] = offset + out.base;
}

template <class V, class I>
__global__ void expand_entries(bsr_view<const V, I> a, csr_view<V, I> out) {
    const std::int64_t first = thread_index() / warp_size * (items * warp_size);
    if (first >= out.nnz) return;
    const I last = min(first + items * warp_size, out.nnz) - 1, size = a.block.size(), width = a.block.cols;
    I positions[items], blocks[items], block_rows[items];
#pragma unroll
    for (int i = 0; i < items; ++i) {
        positions[i] = min(first + i * warp_size + lane_index(), std::int64_t{last});
        blocks[i] = positions[i] / size + a.base;
    }
    find_rows(
        a.offsets, I{0}, static_cast<I>(a.block_rows - 1), static_cast<I>(first) / size + a.base, last / size + a.base,
        [&](int i) { return blocks[i]; }, block_rows);
#pragma unroll
    for (int i = 0; i < items; ++i) {
        const I* bounds = a.offsets + block_rows[i];
        const I begin = bounds[0] - a.base, length = (bounds[1] - bounds[0]) * width, e = positions[i] - begin * size;
        const I r = e / length, p = begin + e % length / width, c = e % length % width;
        out.indices[positions[i]] = (a.indices[p] - a.base) * width + c + out.base;
        out.values[positions[i]] =
            a.values[p * size + (a.order == layout::row_major ? r * width + c : c * a.block.rows + r)];
    }
}

}  // namespace

template <class V, class I>
void expand_blocks(const backend& gpu, bsr_view<const V, I> a, csr_view<V, I> out) {
    launch(gpu, expand_offsets<V, I>, threads_for(out.rows + 1), a, out);
    launch(gpu, expand_entries<V, I>, threads_for(core::ceil_div(out.nnz, items)), a, out);
}

#define INSTANTIATE(T, I) template decltype(expand_blocks<core::native<T>, I>) expand_blocks<core::native<T>, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
