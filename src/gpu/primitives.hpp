// Device-wide scans and sorts. They queue on the stream and take their scratch from its pool.
#pragma once

#include <cstdint>

#include "runtime/gpu.hpp"

namespace trivet::gpu {

/// out[i] = start + in[0] + ... + in[i - 1], for both index types. `out` may be `in`.
template <class I>
void exclusive_sum(const backend& gpu, const I* in, I* out, std::int64_t count, I start = 0);

/// Stable sort by the low `bits` bits of the keys. K and V are each std::uint32_t or std::uint64_t.
template <class K, class V>
void sort_pairs(const backend& gpu, const K* keys, K* sorted_keys, const V* values, V* sorted_values,
                std::int64_t count, int bits);

}  // namespace trivet::gpu
