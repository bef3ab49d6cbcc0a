// The GPU's counterparts of cpu/order/tasks.hpp. They queue on the stream.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>

#include "gpu/primitives.hpp"
#include "gpu/step.hpp"

namespace trivet::gpu {

template <class Step>
void run_uneven_step(const backend& gpu, std::int64_t count, std::int64_t /*work*/, const Step& step) {
    run_step(gpu, count, step, {});
}

/// dissection_steps.cu instantiates it.
template <class Task>
void run_tasks(const backend& gpu, std::int64_t count, std::int32_t largest, const Task& task,
               const std::function<void()>& report);

inline void scan_counts(const backend& gpu, std::int32_t* counts, std::int32_t size) {
    exclusive_sum(gpu, counts, counts, size);
}

inline void sort_by_key(const backend& gpu, std::int32_t* keys, std::int32_t* values, std::int32_t* sorted_keys,
                        std::int32_t* sorted_values, std::int32_t size, std::int32_t most) {
    const auto bits_of = [](std::int32_t* numbers) { return reinterpret_cast<std::uint32_t*>(numbers); };
    sort_pairs(gpu, bits_of(keys), bits_of(sorted_keys), bits_of(values), bits_of(sorted_values), size,
               static_cast<int>(std::bit_width(static_cast<std::uint32_t>(most))));
}

}  // namespace trivet::gpu
