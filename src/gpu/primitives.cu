// The only file that includes CUB's device-wide algorithms, which are slow to compile.
#include "gpu/primitives.hpp"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "runtime/instantiate.hpp"
#include "trivet/buffer.hpp"

namespace trivet::gpu {
namespace {

template <class Call>
void with_scratch(const backend& gpu, Call call) {
    std::size_t bytes = 0;
    check(call(nullptr, bytes));
    buffer<std::byte> scratch(gpu, static_cast<std::int64_t>(bytes) + 1);
    check(call(scratch.data(), bytes));
}

}  // namespace

template <class I>
void exclusive_sum(const backend& gpu, const I* in, I* out, std::int64_t count, I start) {
    with_scratch(gpu, [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceScan::ExclusiveScan(scratch, bytes, in, out, cuda::std::plus<>{}, start, count, gpu.stream());
    });
}

template <class K, class V>
void sort_pairs(const backend& gpu, const K* keys, K* sorted_keys, const V* values, V* sorted_values,
                std::int64_t count, int bits) {
    with_scratch(gpu, [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted_keys, values, sorted_values, count, 0, bits,
                                               gpu.stream());
    });
}

#define INSTANTIATE(I) template void exclusive_sum(const backend&, const I*, I*, std::int64_t, I);
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

#define INSTANTIATE_SORT(K, V) template void sort_pairs(const backend&, const K*, K*, const V*, V*, std::int64_t, int);
INSTANTIATE_SORT(std::uint32_t, std::uint32_t)
INSTANTIATE_SORT(std::uint32_t, std::uint64_t)
INSTANTIATE_SORT(std::uint64_t, std::uint32_t)
INSTANTIATE_SORT(std::uint64_t, std::uint64_t)

}  // namespace trivet::gpu
