#include "core/instantiate.hpp"
#include "gpu/launch.cuh"
#include "gpu/validate.hpp"
#include "trivet/buffer.hpp"

namespace trivet::gpu {
namespace {

template <class IsBad>
__global__ void find_first(std::int64_t count, IsBad is_bad, unsigned long long* first) {
    std::int64_t found = core::no_fault;
#pragma unroll 4
    for (std::int64_t i = thread_index(); i < count; i += std::int64_t{gridDim.x} * blockDim.x)
        if (is_bad(i)) found = min(found, i);
    if (found != core::no_fault) atomicMin(first, static_cast<unsigned long long>(found));
}

}  // namespace

template <class IsBad>
std::int64_t first_fault(const backend& gpu, std::int64_t count, IsBad is_bad) {
    buffer<unsigned long long> first(gpu, 1);
    gpu.fill_bytes(first.data(), 0xff, first.bytes());
    const std::int64_t resident = std::int64_t{2048} * gpu.limits().multiprocessors;
    launch(gpu, find_first<IsBad>, threads_for(std::min(count, resident)), count, is_bad, first.data());
    return std::min<std::uint64_t>(detail::read_value(gpu, first.data()), core::no_fault);
}

#define INSTANTIATE(I)                                                                       \
    template std::int64_t first_fault(const backend&, std::int64_t, core::offset_is_bad<I>); \
    template std::int64_t first_fault(const backend&, std::int64_t, core::index_is_bad<I>);
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
