#include "cpu/order/tasks.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <exception>
#include <numeric>
#include <thread>
#include <vector>

namespace trivet::cpu {
namespace {

constexpr std::int64_t items_for_a_thread = 1 << 14;

struct cancelled : std::exception {};

}  // namespace

void run_crews(const backend& cpu, int threads, std::int64_t draws, const std::function<void()>& report,
               const std::function<void(std::int64_t, one_thread_crew&)>& body) {
    using clock = std::chrono::steady_clock;
    constexpr std::chrono::milliseconds interval(100);
    const std::thread::id caller = std::this_thread::get_id();
    clock::time_point due = clock::now() + interval;
    std::atomic<std::int64_t> next = 0, done = 0;
    std::atomic<bool> stopped = false;
    std::exception_ptr thrown;
    for_each_part(cpu, threads, threads, [&](std::int64_t /*thread*/) {
        const bool reports = std::this_thread::get_id() == caller;
        one_thread_crew crew{[&] {
            if (stopped.load(std::memory_order_relaxed)) throw cancelled();
            if (reports && clock::now() >= due) report(), due = clock::now() + interval;
        }};
        try {
            for (std::int64_t draw = 0; (draw = next++) < draws; ++done) crew.pause(), body(draw, crew);
            while (reports && done < draws) crew.pause(), std::this_thread::yield();
        } catch (...) {
            if (!stopped.exchange(true)) thrown = std::current_exception();
        }
    });
    if (thrown) std::rethrow_exception(thrown);
}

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
