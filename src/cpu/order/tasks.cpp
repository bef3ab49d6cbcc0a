#include "cpu/order/tasks.hpp"

#include <array>
#include <numeric>
#include <vector>

namespace trivet::cpu {
namespace {

constexpr std::int64_t items_for_a_thread = 1 << 14;

}  // namespace

void scan_counts(const backend& cpu, std::int32_t* counts, std::int32_t size) {
    const int threads = cpu.threads_for(size, 2 * items_for_a_thread);
    const auto start = [&](std::int64_t part) {
        return reinterpret_cast<std::uint32_t*>(counts) + share_start(size, part, threads);
    };
    std::vector<std::uint32_t> before(threads);
    if (threads > 1)
        for_each_part(cpu, threads, threads,
                      [&](std::int64_t part) { before[part] = std::reduce(start(part), start(part + 1)); });
    std::exclusive_scan(before.begin(), before.end(), before.begin(), 0U);
    for_each_part(cpu, threads, threads, [&](std::int64_t part) {
        std::exclusive_scan(start(part), start(part + 1), start(part), before[part]);
    });
}

/// Deals the pairs into buckets by the keys' high bits, and sorts each bucket by counting.
void sort_by_key(const backend& cpu, std::int32_t* keys, std::int32_t* values, std::int32_t* sorted_keys,
                 std::int32_t* sorted_values, std::int32_t size, std::int32_t most) {
    const auto count_and_place = [](const std::int32_t* from_keys, const std::int32_t* from_values,
                                    std::int32_t* to_keys, std::int32_t* to_values, std::int32_t count,
                                    std::int32_t first, std::int32_t span) {
        std::vector<std::int32_t> next(span);
        for (std::int32_t i = 0; i < count; ++i) ++next[from_keys[i] - first];
        std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
        for (std::int32_t i = 0; i < count; ++i) {
            const std::int32_t place = next[from_keys[i] - first]++;
            to_keys[place] = from_keys[i], to_values[place] = from_values[i];
        }
    };
    const int threads = cpu.threads_for(size, items_for_a_thread);
    if (threads == 1) return count_and_place(keys, values, sorted_keys, sorted_values, size, 0, most + 1);

    constexpr int bucket_bits = 8, buckets = 1 << bucket_bits;
    const int shift = std::max(0, static_cast<int>(std::bit_width(static_cast<std::uint32_t>(most))) - bucket_bits);
    std::vector<std::array<std::int32_t, buckets>> next(threads);
    const auto for_each_pair = [&](auto body) {
        for_each_part(cpu, threads, threads, [&](std::int64_t part) {
            std::array<std::int32_t, buckets> own = next[part];
            for (auto i = share_start(size, part, threads), end = share_start(size, part + 1, threads); i < end; ++i)
                body(i, own[keys[i] >> shift]++);
            next[part] = own;
        });
    };
    for_each_pair([](std::int64_t /*i*/, std::int32_t /*place*/) {});
    std::array<std::int32_t, buckets + 1> starts{};
    for (int bucket = 0; bucket < buckets; ++bucket) {
        std::int32_t& end = starts[bucket + 1] = starts[bucket];
        for (auto& own : next) end += std::exchange(own[bucket], end);
    }
    for_each_pair(
        [=](std::int64_t i, std::int32_t place) { sorted_keys[place] = keys[i], sorted_values[place] = values[i]; });
    for_each_part(cpu, threads, buckets, [&](std::int64_t bucket) {
        const std::int32_t start = starts[bucket], count = starts[bucket + 1] - start;
        if (std::is_sorted(sorted_keys + start, sorted_keys + start + count)) return;
        std::copy_n(sorted_keys + start, count, keys + start);
        std::copy_n(sorted_values + start, count, values + start);
        count_and_place(keys + start, values + start, sorted_keys + start, sorted_values + start, count,
                        static_cast<std::int32_t>(bucket << shift), 1 << shift);
    });
}

}  // namespace trivet::cpu
