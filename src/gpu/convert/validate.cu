#include "gpu/convert/validate.hpp"
#include "gpu/launch.cuh"
#include "runtime/instantiate.hpp"
#include "trivet/buffer.hpp"

namespace trivet::gpu {
namespace {

template <class IsBad>
__device__ void find_first(core::check<IsBad> c, unsigned long long* first) {
    std::int64_t found = core::no_fault;
#pragma unroll 4
    for (std::int64_t i = thread_index(); i < c.count; i += std::int64_t{gridDim.x} * blockDim.x)
        if (c.is_bad(i)) found = min(found, i);
    if (found != core::no_fault) atomicMin(first, static_cast<unsigned long long>(found));
}

template <class A, class B>
__global__ void find_both(core::check<A> a, core::check<B> b, unsigned long long* firsts) {
    find_first(a, firsts);
    find_first(b, firsts + 1);
}

}  // namespace

template <class A, class B>
std::array<std::int64_t, 2> first_faults(const backend& gpu, core::check<A> a, core::check<B> b) {
    buffer<unsigned long long> firsts(gpu, 2);
    gpu.fill_bytes(firsts.data(), 0xff, firsts.bytes());
    launch_shape shape = threads_for(std::max(a.count, b.count));
    shape.on_each = gpu.limits().resident_blocks;
    launch(gpu, find_both<A, B>, shape, a, b, firsts.data());
    const std::vector<unsigned long long> found = firsts.to_host();
    const auto row = [&](int k) -> std::int64_t { return std::min<std::uint64_t>(found[k], core::no_fault); };
    return {row(0), row(1)};
}

#define INSTANTIATE(I)                                                                                     \
    template std::array<std::int64_t, 2> first_faults(const backend&, core::check<core::offset_is_bad<I>>, \
                                                      core::check<core::index_is_bad<I>>);                 \
    template std::array<std::int64_t, 2> first_faults(const backend&, core::check<core::index_is_bad<I>>,  \
                                                      core::check<core::index_is_bad<I>>);
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
