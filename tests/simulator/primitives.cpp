#include "gpu/primitives.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace trivet::gpu {

template <class I>
void exclusive_sum(const backend& /*gpu*/, const I* in, I* out, std::int64_t count, I start) {
    std::exclusive_scan(in, in + count, out, start);
}

template <class K, class V>
void sort_pairs(const backend& /*gpu*/, const K* keys, K* sorted_keys, const V* values, V* sorted_values,
                std::int64_t count, int bits) {
    const K mask = bits < static_cast<int>(8 * sizeof(K)) ? (K{1} << bits) - 1 : ~K{0};
    std::vector<std::int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::int64_t i) { return keys[i] & mask; });
    for (std::int64_t i = 0; i < count; ++i) sorted_keys[i] = keys[order[i]], sorted_values[i] = values[order[i]];
}

template void exclusive_sum(const backend&, const std::int32_t*, std::int32_t*, std::int64_t, std::int32_t);
template void exclusive_sum(const backend&, const std::int64_t*, std::int64_t*, std::int64_t, std::int64_t);

#define INSTANTIATE_SORT(K, V) template void sort_pairs(const backend&, const K*, K*, const V*, V*, std::int64_t, int);
INSTANTIATE_SORT(std::uint32_t, std::uint32_t)
INSTANTIATE_SORT(std::uint32_t, std::uint64_t)
INSTANTIATE_SORT(std::uint64_t, std::uint32_t)
INSTANTIATE_SORT(std::uint64_t, std::uint64_t)

}  // namespace trivet::gpu
