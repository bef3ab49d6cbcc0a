#include <algorithm>

#include "gpu/dense/vector.hpp"
#include "gpu/launch.cuh"
#include "runtime/instantiate.hpp"
#include "trivet/buffer.hpp"

namespace trivet::gpu {
namespace {

constexpr int norm_block = 1024;

// One sum for each block. The grid depends only on the size and the device, so every run gives the same bits.
template <class V>
__global__ void __launch_bounds__(norm_block) sum_squares(vector_view<const V> x, core::sum_of_squares* parts) {
    __shared__ core::sum_of_squares of_warp[norm_block / warp_size];
    const auto over_warp = [](core::sum_of_squares s) {
        return core::sum_of_squares{sum_over_lanes(s.small), sum_over_lanes(s.medium), sum_over_lanes(s.large)};
    };
    core::sum_of_squares sum{};
#pragma unroll 4
    for (std::int64_t i = thread_index(); i < x.size; i += std::int64_t{gridDim.x} * norm_block) sum.add(x[i]);
    sum = over_warp(sum);
    if (lane_index() == 0) of_warp[threadIdx.x / warp_size] = sum;
    __syncthreads();
    if (threadIdx.x >= warp_size) return;
    sum = over_warp(of_warp[threadIdx.x]);
    if (threadIdx.x == 0) parts[blockIdx.x] = sum;
}

}  // namespace

template <class V>
void update_vector(const backend& gpu, core::vector_update<V> update) {
    for_each(gpu, update.y.size, update);
}

template <class V>
std::vector<core::sum_of_squares> partial_squares(const backend& gpu, vector_view<const V> x) {
    buffer<core::sum_of_squares> parts(
        gpu, std::min<std::int64_t>(core::ceil_div(x.size, norm_block), 2 * gpu.limits().multiprocessors));
    launch(gpu, sum_squares<V>, {parts.size(), norm_block}, x, parts.data());
    return parts.to_host();
}

#define INSTANTIATE(T)                                                                \
    template decltype(update_vector<core::native<T>>) update_vector<core::native<T>>; \
    template decltype(partial_squares<core::native<T>>) partial_squares<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)
template decltype(update_vector<std::int32_t>) update_vector<std::int32_t>;

}  // namespace trivet::gpu
