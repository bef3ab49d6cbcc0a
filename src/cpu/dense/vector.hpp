#pragma once

#include <algorithm>
#include <vector>

#include "core/dense/vector.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

/// Elements that take about as long as waking a thread does.
inline constexpr std::int64_t vector_grain = 1 << 15;

template <class V>
void update_vector(const backend& cpu, core::vector_update<V> update) {
    const std::int64_t size = update.y.size;
#pragma omp parallel for schedule(static) firstprivate(update) num_threads(cpu.team_for(size, vector_grain))
    for (std::int64_t i = 0; i < size; ++i) update(i);
}

/// The parts have a fixed length, so that their total does not depend on the number of threads.
template <class V>
std::vector<core::sum_of_squares> partial_squares(const backend& cpu, vector_view<const V> x) {
    std::vector<core::sum_of_squares> parts(core::ceil_div(x.size, vector_grain));
#pragma omp parallel for schedule(static) num_threads(cpu.team_for(x.size, vector_grain))
    for (std::int64_t part = 0; part < std::ssize(parts); ++part) {
        core::sum_of_squares sum{};
        for (std::int64_t i = part * vector_grain; i < std::min(x.size, (part + 1) * vector_grain); ++i) sum.add(x[i]);
        parts[part] = sum;
    }
    return parts;
}

}  // namespace trivet::cpu
