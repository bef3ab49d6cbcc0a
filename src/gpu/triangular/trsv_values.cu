// New values for a triangle, in one pass.
#include <algorithm>

#include "gpu/launch.cuh"
#include "gpu/triangular/trsv.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

using std::int64_t;
using std::uint32_t;

constexpr int gathers_per_thread = 4;

template <class V, class I>
__global__ void gather_values(const core::value_gather<V, I> gather) {
    // A block's entries and slots lie at the same fraction of their arrays, so the diagonal finds its lines in cache.
    const int64_t block = blockIdx.x, first = block * blockDim.x * gathers_per_thread + threadIdx.x;
    V values[gathers_per_thread];
#pragma unroll
    for (int u = 0; u < gathers_per_thread; ++u)
        if (const int64_t k = first + u * blockDim.x; k < gather.entry_count)
            values[u] = gather.entry(gather.sources[k]);
    const int64_t share = core::ceil_div(gather.diagonal_count, gridDim.x);
    for (int64_t slot = block * share + threadIdx.x; slot < min((block + 1) * share, gather.diagonal_count);
         slot += blockDim.x)
        if (const uint32_t row = gather.take_diagonal(slot); row != core::no_zero_pivot)
            atomicMin(gather.to.zero_pivot, row);
#pragma unroll
    for (int u = 0; u < gathers_per_thread; ++u)
        if (const int64_t k = first + u * blockDim.x; k < gather.entry_count) gather.to.entries[k] = values[u];
}

}  // namespace

template <class V, class I>
void take_values(const backend& gpu, const core::value_gather<V, I>& gather) {
    gpu.fill_bytes(gather.to.zero_pivot, 0xff, sizeof(uint32_t));
    const int64_t longer = std::max(gather.entry_count, gather.diagonal_count);
    launch(gpu, gather_values<V, I>, threads_for(core::ceil_div(longer, gathers_per_thread)), gather);
}

#define INSTANTIATE(T, I) template void take_values(const backend&, const core::value_gather<core::native<T>, I>&);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
